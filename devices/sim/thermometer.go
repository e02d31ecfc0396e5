package sim

import (
	"context"
	"math"

	"agentkit/devices/thermometer"
)

var (
	temperature = quantity{name: "a temperature", unit: "degrees Celsius there, such as 21.5", lowest: -273.15, highest: math.MaxFloat64, middle: 30, swing: 4, steps: 10}
	humidity    = quantity{name: "a humidity", unit: "a percentage there, such as 55", highest: 100, middle: 55, swing: -10, steps: 10}
	pressure    = quantity{name: "a pressure", unit: "pascals there, such as 101325", highest: math.MaxFloat64, middle: 101325, swing: 50, steps: 1}
)

// probe is a thermometer whose values are files. What it does not measure is nil.
type probe struct{ celsius, humidity, pressure *gauge }

// Thermometer returns a probe that reads degrees Celsius from
// temperature/NODE_ID. While that file is absent, the value drifts between 26
// and 34 every 10 seconds, starting near 27 and rising. If the chip measures them,
// humidity/NODE_ID and pressure/NODE_ID work alike.
func (b Board) Thermometer(nodeID string, chip thermometer.Chip) (thermometer.Probe, error) {
	var p probe
	var err error
	p.celsius, err = b.gauge("temperature", nodeID, temperature)
	if err == nil && chip.Humidity {
		p.humidity, err = b.gauge("humidity", nodeID, humidity)
	}
	if err == nil && chip.Pressure {
		p.pressure, err = b.gauge("pressure", nodeID, pressure)
	}
	return p, err
}

func (p probe) Read(ctx context.Context) (r thermometer.Reading, err error) {
	r.Celsius, err = p.celsius.read(ctx)
	if err == nil && p.humidity != nil {
		r.Humidity = new(float64)
		*r.Humidity, err = p.humidity.read(ctx)
	}
	if err == nil && p.pressure != nil {
		r.Pressure = new(float64)
		*r.Pressure, err = p.pressure.read(ctx)
	}
	return r, err
}
