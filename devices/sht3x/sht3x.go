// Package sht3x measures with Sensirion's SHT30, SHT31 and SHT35 over I2C.
//
// It keeps no state, so a chip may be reset or replugged between measurements.
// The heater and the alerts are not supported.
package sht3x

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"agentkit/devices/i2c"
)

const (
	// measureOnce asks for high repeatability without clock stretching, which a Pi gets wrong.
	measureOnce  = "\x24\x00"
	stopPeriodic = "\x30\x93"

	measureTime = 16 * time.Millisecond
)

// Measure takes about 20 ms, and returns relative humidity in percent.
func Measure(conn i2c.Conn) (celsius, humidity float64, err error) {
	answer, err := convert(conn)
	if err != nil && conn.Transfer([]byte(stopPeriodic), nil) == nil {
		// Another program left it measuring by itself, and then it takes no other command.
		time.Sleep(measureTime)
		answer, err = convert(conn)
	}
	if err != nil {
		return 0, 0, err
	}
	if crc8(answer[0:2]) != answer[2] || crc8(answer[3:5]) != answer[5] {
		return 0, 0, errors.New("its answer has a bad CRC: the wires are noisy or too long, or it is not an SHT3x")
	}
	fraction := func(word []byte) float64 { return float64(binary.BigEndian.Uint16(word)) / 0xffff }
	celsius, humidity = 175*fraction(answer[0:])-45, 100*fraction(answer[3:])
	if celsius < -40 || celsius > 125 {
		return 0, 0, fmt.Errorf("%.0f C is outside the -40 to 125 C that it can measure: it is faulty", celsius)
	}
	return celsius, humidity, nil
}

func convert(conn i2c.Conn) ([]byte, error) {
	if err := conn.Transfer([]byte(measureOnce), nil); err != nil {
		return nil, err
	}
	time.Sleep(measureTime)
	answer := make([]byte, 6)
	return answer, conn.Transfer(nil, answer)
}

// crc8 is x^8 + x^5 + x^4 + 1, highest bit first, starting from all ones.
func crc8(data []byte) byte {
	crc := byte(0xff)
	for _, b := range data {
		crc ^= b
		for range 8 {
			crc = crc<<1 ^ (crc>>7)*0x31
		}
	}
	return crc
}
