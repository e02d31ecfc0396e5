package thermometer

import "context"

// Reading is one measurement. What the sensor does not measure is nil.
type Reading struct {
	Celsius  float64  `json:"celsius" doc:"Degrees Celsius"`
	Humidity *float64 `json:"humidity,omitempty" doc:"Relative humidity in percent, from a bme280 or sht3x"`
	Pressure *float64 `json:"pressure,omitempty" doc:"Air pressure in pascals, from a bme280 or bmp280"`
}

// Probe is one thermometer. It holds nothing open, and is safe for concurrent use.
type Probe interface {
	// Read takes one reading. After an error, a later Read may succeed.
	Read(ctx context.Context) (Reading, error)
}

type probe func(context.Context) (Reading, error)

func (p probe) Read(ctx context.Context) (Reading, error) { return p(ctx) }

// Open finds a thermometer that the kernel drives. The driver is "ds18b20", "hwmon"
// or "thermal". An empty device means the only one there is or, among thermal zones,
// the first of the CPU's; any other choice is an error that lists the candidates.
//
// A 1-Wire bus opens even if its sensor has not appeared, since the kernel can
// take ten seconds to find one. Read fails until it has.
func Open(driver, device string) (Probe, error) {
	return open("/sys", driver, device)
}

// Sensor is what to give [Open] for one thermometer.
type Sensor struct{ Driver, Device string }

// List returns the thermometers that the kernel drives. It takes no reading.
func List() []Sensor { return list("/sys") }
