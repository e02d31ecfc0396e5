package thermometer

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
)

// scratchpad is a DS18B20's memory: two bytes of temperature in sixteenths of
// a degree, low byte first, and then the bytes named below.
type scratchpad [9]byte

const (
	configByte = 4
	remainByte = 6
	crcByte    = 8
)

const (
	// A sensor starts at 85 C with 0x0c in remainByte. A conversion that
	// really finds 85 C leaves 0x10 there.
	powerOnRaw    = 0x0550
	powerOnRemain = 0x0c
	// brownOutRaw, 127.94 C, is left by a conversion that ran out of power.
	brownOutRaw = 0x07ff

	coldestDS18B20 = -55
	hottestDS18B20 = 125
)

// parseScratchpad reads the first line of w1_slave:
//
//	72 01 4b 46 7f ff 0e 10 57 : crc=57 YES
//	72 01 4b 46 7f ff 0e 10 57 t=23125
//
// The second is no use. Its bytes are those of the last read with a good CRC,
// and its t= is worked out even from a bad one.
func parseScratchpad(text string) (scratchpad, error) {
	if text == "" {
		// Some kernels keep a bad scratchpad to themselves.
		return scratchpad{}, errors.New("it gave no valid answer, so it is disconnected or its data had a bad CRC: " + wiringAdvice)
	}
	dump, _, whole := strings.Cut(text, " : crc=")
	raw, err := hex.DecodeString(strings.ReplaceAll(dump, " ", ""))
	if !whole || err != nil || len(raw) != len(scratchpad{}) {
		return scratchpad{}, fmt.Errorf("the kernel's answer is not a scratchpad: %.48q", text)
	}
	return scratchpad(raw), nil
}

// celsius returns the temperature, or the reason why the bytes are not one.
func (s scratchpad) celsius() (float64, error) {
	raw := int16(binary.LittleEndian.Uint16(s[:]))
	switch {
	case s == scratchpad{}:
		// Nine zeros carry a valid CRC.
		return 0, errors.New("it read as all zeros, so the data wire is held low: " + wiringAdvice)
	case bytes.Count(s[:], []byte{0xff}) == len(s):
		return 0, errors.New("it read as all ones, so the sensor is disconnected: " + wiringAdvice)
	case crc8(s[:crcByte]) != s[crcByte]:
		return 0, fmt.Errorf("bad CRC in % x, so the wire is noisy or too long: %s", s[:], wiringAdvice)
	case raw == powerOnRaw && s[remainByte] == powerOnRemain:
		return 0, errors.New("it holds its power-on value of 85 C, so it was reset before it could measure: check its power wire")
	case raw == brownOutRaw:
		return 0, errors.New("it had too little power to finish measuring: connect its VDD pin to 3.3 V")
	}
	celsius := scale(raw, s[configByte])
	if celsius < coldestDS18B20 || celsius > hottestDS18B20 {
		return 0, fmt.Errorf("%g C is out of range for a sensor that measures %d to %d C", celsius, coldestDS18B20, hottestDS18B20)
	}
	return celsius, nil
}

// scale converts at the resolution that the configuration byte selects.
func scale(raw int16, config byte) float64 {
	if config&0x80 != 0 {
		// The compatible GX20MH01 keeps a 13th and 14th bit in this byte.
		return float64(int(raw)<<2|int(config&3)) / 64
	}
	undefinedBits := 3 - config>>5
	return float64(raw>>undefinedBits<<undefinedBits) / 16
}

// crc8 is the 1-Wire CRC, x^8 + x^5 + x^4 + 1, lowest bit first.
func crc8(data []byte) byte {
	var crc byte
	for _, b := range data {
		crc ^= b
		for range 8 {
			crc = crc>>1 ^ (crc&1)*0x8c
		}
	}
	return crc
}
