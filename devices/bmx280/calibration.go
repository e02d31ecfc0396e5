package bmx280

import "encoding/binary"

// calibration holds the factory's constants, numbered from 1 as in the data sheet.
type calibration struct {
	t [4]float64
	p [10]float64
	h [7]float64
}

func (c chip) calibration() (calibration, error) {
	var trim calibration
	main, err := c.readTwice(regCalibration, 26)
	if err != nil {
		return trim, err
	}
	// Of each series, only the first word has no sign.
	words := func(into []float64, data []byte) {
		for i := range into {
			word := binary.LittleEndian.Uint16(data[2*i:])
			if into[i] = float64(int16(word)); i == 0 {
				into[i] = float64(word)
			}
		}
	}
	words(trim.t[1:], main)
	words(trim.p[1:], main[6:])
	if !c.humidity {
		return trim, nil
	}
	more, err := c.readTwice(regHumidityCalibration, 7)
	if err != nil {
		return trim, err
	}
	// The fourth and fifth have twelve bits and a sign, and share a byte.
	trim.h = [7]float64{
		1: float64(main[25]),
		2: float64(int16(binary.LittleEndian.Uint16(more))),
		3: float64(more[2]),
		4: float64(int(int8(more[3]))<<4 | int(more[4]&0x0f)),
		5: float64(int(int8(more[5]))<<4 | int(more[4]>>4)),
		6: float64(int8(more[6])),
	}
	return trim, nil
}

// compensate applies the data sheet's polynomials.
func (c calibration) compensate(raw sample) Air {
	x := raw.temperature/0x1p17 - c.t[1]/0x1p13
	fine := x * (8*c.t[2] + x*c.t[3])
	return Air{Celsius: fine / 5120, Pascals: c.pascals(raw.pressure, fine), Humidity: c.humidity(raw.humidity, fine)}
}

func (c calibration) pascals(raw, fine float64) float64 {
	x := fine/2 - 64000
	offset := c.p[4]*16 + x*(c.p[5]/0x1p13+x*c.p[6]/0x1p29)
	sensitivity := c.p[1] * (1 + x*(c.p[2]+x*c.p[3]/0x1p19)/0x1p34)
	linear := (0x1p20 - raw - offset) * 6250 / sensitivity
	return linear + (c.p[7]+linear*(c.p[8]/0x1p15+linear*c.p[9]/0x1p31))/16
}

// humidity agrees with the fixed-point formula. The floating-point one in Bosch's own
// driver multiplies by slope once more, which shows only if the third constant is not 0.
func (c calibration) humidity(raw, fine float64) float64 {
	x := fine - 76800
	offset := c.h[4]*64 + x*c.h[5]/0x1p14
	slope := 1 + x*c.h[3]/0x1p26
	linear := (raw - offset) * c.h[2] / 0x1p16 * (1 + x*slope*c.h[6]/0x1p26)
	return min(max(linear*(1-linear*c.h[1]/0x1p19), 0), 100)
}
