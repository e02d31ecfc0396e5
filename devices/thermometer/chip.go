package thermometer

import (
	"context"
	"math"

	"agentkit/devices/bmx280"
	"agentkit/devices/i2c"
	"agentkit/devices/sht3x"
)

// Chip is a model of thermometer that is driven from here, over I2C.
type Chip struct {
	// Addresses are those that the chip can be wired to, the usual one first.
	Addresses []i2c.Address
	// Humidity and Pressure say what its readings hold.
	Humidity, Pressure bool

	measure func(i2c.Conn) (Reading, error)
}

// FindChip returns the chip of the drivers "bme280", "bmp280" and "sht3x".
func FindChip(driver string) (chip Chip, found bool) {
	switch driver {
	case "bme280":
		return boschChip(true), true
	case "bmp280":
		return boschChip(false), true
	case "sht3x":
		return Chip{Addresses: []i2c.Address{0x44, 0x45}, Humidity: true, measure: func(conn i2c.Conn) (Reading, error) {
			celsius, humidity, err := sht3x.Measure(conn)
			return Reading{Celsius: hundredths(celsius), Humidity: new(hundredths(humidity))}, err
		}}, true
	}
	return Chip{}, false
}

func boschChip(humidity bool) Chip {
	return Chip{Addresses: []i2c.Address{0x76, 0x77}, Humidity: humidity, Pressure: true, measure: func(conn i2c.Conn) (Reading, error) {
		air, err := bmx280.Measure(conn, humidity)
		reading := Reading{Celsius: hundredths(air.Celsius), Pressure: new(math.Round(air.Pascals))}
		if humidity {
			reading.Humidity = new(hundredths(air.Humidity))
		}
		return reading, err
	}}
}

// hundredths drops the digits that are only noise. Adding 0 turns -0 into 0.
func hundredths(v float64) float64 { return math.Round(v*100)/100 + 0 }

// Open checks that the bus can be used. The chip may be absent: Read fails until it is there.
func (c Chip) Open(at i2c.Target) (Probe, error) {
	if err := at.Check(); err != nil {
		return nil, err
	}
	return probe(func(ctx context.Context) (Reading, error) { return i2c.Hold(ctx, at, c.measure) }), nil
}
