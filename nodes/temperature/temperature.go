// Package temperature is the node kind that reads a thermometer.
package temperature

import (
	"cmp"
	"context"
	"errors"
	"io"

	"agentkit/dataflow/node"
	"agentkit/devices/i2c"
	"agentkit/devices/sim"
	"agentkit/devices/thermometer"
	pb "agentkit/proto/agentkit/v1"
)

type config struct {
	Driver  string      `json:"driver" enum:"ds18b20,hwmon,thermal,bme280,bmp280,sht3x" default:"ds18b20" doc:"The kernel interface or I2C chip to read. bme280 and sht3x add the output humidity (%), bme280 and bmp280 the output pressure (Pa)"`
	Device  string      `json:"device" doc:"Which one, if there are several: a 1-Wire id, an hwmon chip or a thermal zone"`
	Bus     *int        `json:"bus" min:"0" doc:"The bus of an I2C chip, as in /dev/i2c-1; by default 1"`
	Address i2c.Address `json:"address" doc:"The address of an I2C chip; by default 0x76, or 0x44 for sht3x"`
}

// Kind declares the node.
var Kind = node.Define("temperature", "Reads a thermometer.", func(d *node.Decl, c config) node.Opener {
	tick := node.Input[node.Tick](d, "tick", "Takes a reading at each message.")
	reading := node.Output[*pb.Temperature](d, "reading", "Each good reading. A false one is logged and not sent.")
	chip, isChip := thermometer.FindChip(c.Driver)
	var humidity, pressure *node.Out[float64]
	if chip.Humidity {
		humidity = node.Output[float64](d, "humidity", "The relative humidity of each reading, in percent.")
	}
	if chip.Pressure {
		pressure = node.Output[float64](d, "pressure", "The air pressure of each reading, in pascals.")
	}
	var probe thermometer.Probe
	open := func() (thermometer.Probe, error) { return thermometer.Open(c.Driver, c.Device) }
	if isChip {
		at := place(d, c, chip)
		open = func() (thermometer.Probe, error) { return chip.Open(at) }
		declareRead(d, &probe, func(r thermometer.Reading) thermometer.Reading { return r })
	} else {
		declareRead(d, &probe, celsius)
	}
	if !isChip && (c.Bus != nil || c.Address != 0) {
		d.Reject("driver", errors.New("only the drivers bme280, bmp280 and sht3x take bus and address"))
	}

	return func(ctx context.Context) (_ io.Closer, err error) {
		tick.On(func(ctx context.Context, _ node.Tick) error {
			r, err := probe.Read(ctx)
			if err != nil {
				return err
			}
			return cmp.Or(reading.Send(ctx, celsius(r)), send(ctx, humidity, r.Humidity), send(ctx, pressure, r.Pressure))
		})
		if dir := node.SimDir(ctx); dir != "" {
			probe, err = sim.Board(dir).Thermometer(node.ID(ctx), chip)
		} else {
			probe, err = open()
		}
		return nil, err
	}
})

func place(d *node.Decl, c config, chip thermometer.Chip) i2c.Target {
	address, err := c.Address.Among(chip.Addresses)
	if err != nil {
		d.Reject("address", err)
	}
	if c.Device != "" {
		d.Reject("device", errors.New("an I2C chip is chosen by bus and address"))
	}
	at := i2c.Target{Bus: *cmp.Or(c.Bus, new(1)), Address: address}
	d.Claim(at.String())
	return at
}

// declareRead declares the action with the result that suits the driver.
func declareRead[R any](d *node.Decl, probe *thermometer.Probe, result func(thermometer.Reading) R) {
	node.Action[node.None, R](d, "read", node.Read, "Takes one reading.").Serve(func(ctx context.Context, _ node.None) (R, error) {
		r, err := (*probe).Read(ctx)
		return result(r), err
	})
}

func celsius(r thermometer.Reading) *pb.Temperature { return &pb.Temperature{Celsius: r.Celsius} }

func send(ctx context.Context, out *node.Out[float64], value *float64) error {
	if value == nil {
		return nil
	}
	return out.Send(ctx, *value)
}
