// Package ads1115 measures voltages with Texas Instruments' ADS1115 over I2C.
//
// It keeps no state: each measurement sets the chip up and makes one conversion.
// The comparator and continuous conversion are not supported.
package ads1115

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"agentkit/devices/i2c"
)

const (
	regConversion = 0
	regConfig     = 1

	// idle starts a conversion when written, and reads as 0 during one.
	idle       = 1 << 15
	singleShot = 1 << 8
	// noComparator also sets the latch bit, which then does nothing. It makes every
	// config differ from the one at power-on, so that a reset shows.
	noComparator = 0b111

	// The slowest conversion takes 125 ms, on a clock that may be a tenth slow.
	pollInterval = 2 * time.Millisecond
	maxPolls     = 100
)

// The config register holds an index into each of these.
var (
	channels = [...]Channel{"0-1", "0-3", "1-3", "2-3", "0", "1", "2", "3"}
	ranges   = [...]float64{6.144, 4.096, 2.048, 1.024, 0.512, 0.256}
	rates    = [...]int{8, 16, 32, 64, 128, 250, 475, 860}
)

// Addresses returns those of a chip whose ADDR pin is tied to GND, VDD, SDA and SCL.
func Addresses() []i2c.Address { return []i2c.Address{0x48, 0x49, 0x4a, 0x4b} }

// Input is what to measure, and how.
type Input struct {
	Channel Channel
	// Range is the full scale in volts.
	Range float64
	// Rate is in conversions a second.
	Rate int
}

// Measure returns volts. Nothing else may use the chip meanwhile: see [i2c.Hold].
func (in Input) Measure(conn i2c.Conn) (float64, error) {
	channel, gain, rate := slices.Index(channels[:], in.Channel), slices.Index(ranges[:], in.Range), slices.Index(rates[:], in.Rate)
	if min(channel, gain, rate) < 0 {
		return 0, fmt.Errorf("an ADS1115 has no channel %q with range %g and rate %d", in.Channel, in.Range, in.Rate)
	}
	config := uint16(channel<<12 | gain<<9 | singleShot | rate<<5 | noComparator)

	// A conversion that a killed process began would swallow the start, and pass for this one.
	if err := configure(conn, config, 0); err != nil {
		return 0, err
	}
	if err := configure(conn, config|idle, time.Second/time.Duration(in.Rate)); err != nil {
		return 0, err
	}
	// The chip has no checksum, so the result is read twice, and the config after it.
	var words [3]uint16
	for i, register := range []byte{regConversion, regConversion, regConfig} {
		var err error
		if words[i], err = read(conn, register); err != nil {
			return 0, err
		}
	}
	switch code := int16(words[0]); {
	case words[2] != config|idle:
		return 0, errConfig
	case words[0] != words[1]:
		return 0, errors.New("two reads of the same result differ, so the wires are noisy or too long")
	case code == math.MaxInt16, code == math.MinInt16:
		return 0, fmt.Errorf("channel %s is at or beyond the range of %g V: raise range, or divide the voltage", in.Channel, in.Range)
	default:
		return math.Round(float64(code)*in.Range/(1<<15)*1e6) / 1e6, nil
	}
}

var errConfig = errors.New("it did not keep its settings: it was reset, another program uses it, the wires are noisy, or it is not an ADS1115")

// configure writes the config, and waits until no conversion runs.
func configure(conn i2c.Conn, config uint16, expected time.Duration) error {
	if err := conn.Transfer(binary.BigEndian.AppendUint16([]byte{regConfig}, config), nil); err != nil {
		return err
	}
	time.Sleep(expected)
	for range maxPolls {
		switch now, err := read(conn, regConfig); {
		case err != nil:
			return err
		case now|idle != config|idle:
			return errConfig
		case now&idle != 0:
			return nil
		}
		time.Sleep(pollInterval)
	}
	return errors.New("it never finished converting: switch its power off and on")
}

func read(conn i2c.Conn, register byte) (uint16, error) {
	var word [2]byte
	err := conn.Transfer([]byte{register}, word[:])
	return binary.BigEndian.Uint16(word[:]), err
}
