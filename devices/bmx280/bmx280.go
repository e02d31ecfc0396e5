// Package bmx280 measures with Bosch's BME280 and BMP280 over I2C.
//
// It keeps no state. Each measurement identifies the chip, reads its calibration and
// sets it up, so a chip may be reset, replugged or swapped between two. In between the
// chip sleeps, and does not warm itself.
package bmx280

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"agentkit/devices/i2c"
)

const (
	regCalibration         = 0x88
	regID                  = 0xd0
	regHumidityCalibration = 0xe1
	regHumidityControl     = 0xf2
	regStatus              = 0xf3
	regControl             = 0xf4
	regConfig              = 0xf5
	regData                = 0xf7

	idBMP180 = 0x55
	idBMP280 = 0x58
	idBME280 = 0x60
	idBME680 = 0x61

	fourSamples = 0b011
	sampling    = fourSamples<<5 | fourSamples<<2
	modeBits    = 0b11
	modeForced  = 0b01
	measuring   = 1 << 3

	// The data registers hold these after a reset, and for what was not measured.
	skipped         = 0x80000
	skippedHumidity = 0x8000

	// measureTime is the longest that four samples of all three take.
	measureTime = 30 * time.Millisecond
	tries       = 3
)

var errSkipped = errors.New("it holds its power-on values, so it was reset or skipped the measurement: check its power wire")

// Air is one measurement.
type Air struct {
	Celsius, Pascals float64
	// Humidity is relative, in percent.
	Humidity float64
}

// Measure takes about 40 ms. With humidity, the chip must be a BME280.
func Measure(conn i2c.Conn, humidity bool) (Air, error) {
	c := chip{conn, humidity}
	if err := c.identify(); err != nil {
		return Air{}, err
	}
	// A true sample can equal the power-on value, but its noise soon moves it on.
	raw, err := c.sample()
	for try := 1; try < tries && errors.Is(err, errSkipped); try++ {
		raw, err = c.sample()
	}
	if err != nil {
		return Air{}, err
	}
	trim, err := c.calibration()
	if err != nil {
		return Air{}, err
	}
	air := trim.compensate(raw)
	// Written so that NaN, from a calibration of zeros, fails too.
	if inRange := air.Celsius >= -40 && air.Celsius <= 85 && air.Pascals >= 30000 && air.Pascals <= 110000; !inRange {
		return Air{}, errors.New("its result is outside the -40 to 85 C and 300 to 1100 hPa that it can measure: it is faulty, or its data is garbage")
	}
	return air, nil
}

type chip struct {
	conn     i2c.Conn
	humidity bool
}

func (c chip) identify() error {
	var id [1]byte
	if err := c.conn.Transfer([]byte{regID}, id[:]); err != nil {
		return err
	}
	// Early BMP280s have the two ids below today's.
	switch isBMP280 := id[0] > idBMP180 && id[0] <= idBMP280; {
	case isBMP280 && c.humidity:
		return errors.New("this is a BMP280, which is often sold as a BME280 and measures no humidity: use driver bmp280")
	case isBMP280, id[0] == idBME280:
		return nil
	case id[0] == idBMP180, id[0] == idBME680:
		return fmt.Errorf("its id %#02x is that of a BMP180 or BME680: load the kernel's driver for it, and use the kind iio", id[0])
	}
	return fmt.Errorf("its id is %#02x, which is no BME280's or BMP280's: another chip has this address, or the wires are noisy", id[0])
}

// sample is what the converter gave.
type sample struct{ temperature, pressure, humidity float64 }

func (c chip) sample() (sample, error) {
	if err := c.convert(); err != nil {
		return sample{}, err
	}
	length := 6
	if c.humidity {
		length = 8
	}
	data, err := c.readTwice(regData, length)
	if err != nil {
		return sample{}, err
	}
	twentyBits := func(b []byte) float64 { return float64(int(b[0])<<12 | int(b[1])<<4 | int(b[2])>>4) }
	raw := sample{pressure: twentyBits(data), temperature: twentyBits(data[3:])}
	if c.humidity {
		raw.humidity = float64(int(data[6])<<8 | int(data[7]))
	}
	if raw.temperature == skipped || raw.pressure == skipped || raw.humidity == skippedHumidity {
		return sample{}, errSkipped
	}
	return raw, nil
}

// convert has the chip measure once, with its filter off.
func (c chip) convert() error {
	// It may ignore its config unless it sleeps, and takes up the humidity's
	// control only when the other is written.
	writes := [][]byte{{regControl, 0}, {regConfig, 0}, {regControl, sampling | modeForced}}
	if c.humidity {
		writes = slices.Insert(writes, 2, []byte{regHumidityControl, fourSamples})
	}
	for _, write := range writes {
		if err := c.conn.Transfer(write, nil); err != nil {
			return err
		}
	}
	for range tries {
		time.Sleep(measureTime)
		var state [2]byte
		if err := c.conn.Transfer([]byte{regStatus}, state[:]); err != nil {
			return err
		}
		if status, control := state[0], state[1]; control&^modeBits != sampling {
			return errSkipped
		} else if status&measuring == 0 {
			return nil
		}
	}
	return errors.New("it never finished measuring: switch its power off and on")
}

// readTwice stands in for the checksum that these chips lack.
func (c chip) readTwice(register byte, length int) ([]byte, error) {
	first, second := make([]byte, length), make([]byte, length)
	for _, data := range [][]byte{first, second} {
		if err := c.conn.Transfer([]byte{register}, data); err != nil {
			return nil, err
		}
	}
	switch {
	case !bytes.Equal(first, second):
		return nil, errors.New("two reads of the same registers differ, so the wires are noisy or too long")
	case bytes.Count(first, []byte{0}) == length, bytes.Count(first, []byte{0xff}) == length:
		return nil, errors.New("its registers read as all zeros or all ones: check its wires")
	}
	return first, nil
}
