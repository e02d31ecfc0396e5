package modbus

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// Point is one value in a device. A node's config embeds it.
type Point struct {
	Name      string  `json:"-"`
	Unit      byte    `json:"-"`
	Table     string  `json:"table" required:"true" enum:"coil,discrete,holding,input" doc:"Coils and discrete inputs are bits; holding and input registers are numbers"`
	Address   uint16  `json:"address" required:"true" doc:"Counted from 0, as on the wire: a manual's 40001 is holding 0"`
	Type      string  `json:"type" default:"uint16" enum:"uint16,int16,uint32,int32,float32,uint64,int64,float64" doc:"How registers hold the number"`
	WordOrder string  `json:"word_order" default:"high_first" enum:"high_first,low_first" doc:"Which end of a longer number is in the first register"`
	Scale     float64 `json:"scale" default:"1" doc:"The value is what the registers hold, times scale, plus offset"`
	Offset    float64 `json:"offset" doc:"Added after scale"`
}

// IsBit reports whether the point is a coil or a discrete input.
func (p Point) IsBit() bool { return p.Table == "coil" || p.Table == "discrete" }

// Writable reports whether the protocol can write the point.
func (p Point) Writable() bool { return p.Table == "coil" || p.Table == "holding" }

// Count is how many addresses the point takes.
func (p Point) Count() int {
	switch p.Type {
	case "uint32", "int32", "float32":
		return 2
	case "uint64", "int64", "float64":
		return 4
	}
	return 1
}

// Check finds what the tags cannot say.
func (p Point) Check() error {
	switch {
	case p.IsBit() && (p.Type != "uint16" || p.WordOrder != "high_first" || p.Scale != 1 || p.Offset != 0):
		return errors.New("a bit has no type, word_order, scale or offset")
	case p.Scale == 0:
		return errors.New("scale cannot be 0")
	case p.Count() == 1 && p.WordOrder != "high_first":
		return errors.New("word_order needs a type of 32 or 64 bits")
	case int(p.Address)+p.Count() > 1<<16:
		return fmt.Errorf("a %s at %d runs past the last address, 65535", p.Type, p.Address)
	}
	return nil
}

// Nearest returns what the point holds once value is written, or why it cannot be.
func (p Point) Nearest(value float64) (float64, error) {
	data, err := p.encode(value)
	if err != nil {
		return 0, err
	}
	return p.decode(data)
}

// swapWords turns big-endian bytes into the point's word order, and back.
func (p Point) swapWords(data []byte) []byte {
	if p.WordOrder != "low_first" {
		return data
	}
	words := slices.Collect(slices.Chunk(data, 2))
	slices.Reverse(words)
	return slices.Concat(words...)
}

// decode takes two bytes for each of the point's addresses.
func (p Point) decode(data []byte) (float64, error) {
	var bits uint64
	for _, b := range p.swapWords(data) {
		bits = bits<<8 | uint64(b)
	}
	raw := float64(bits)
	switch p.Type {
	case "int16", "int32", "int64":
		unused := 64 - 16*p.Count()
		raw = float64(int64(bits<<unused) >> unused)
	case "float32":
		raw = shortest(math.Float32frombits(uint32(bits)))
	case "float64":
		raw = math.Float64frombits(bits)
	}
	value := raw
	if p.Scale != 1 || p.Offset != 0 {
		// The sum is only as exact as the larger of its terms.
		scaled := raw * p.Scale
		value = roundLike(scaled+p.Offset, max(math.Abs(scaled), math.Abs(p.Offset)))
	}
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, fmt.Errorf("the registers hold % x, which as a %s is not a number; the device may have no reading, or type or word_order is wrong", data, p.Type)
	}
	return value, nil
}

// shortest gives 21.1 for the float32 nearest to it, and not 21.100000381469727.
func shortest(v float32) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(float64(v), 'g', -1, 32), 64)
	return short
}

// roundLike keeps the decimal places of v that are among the first 15 digits of size,
// so that 3 times 0.1 is 0.3.
func roundLike(v, size float64) float64 {
	if size == 0 || math.IsNaN(size) || size >= 1e15 {
		return v
	}
	places := 14 - int(math.Floor(math.Log10(size)))
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'f', places, 64), 64)
	return rounded + 0 // and not -0
}

// encode rounds to the nearest whole number where the type needs one, and never wraps around.
func (p Point) encode(value float64) ([]byte, error) {
	raw := (value - p.Offset) / p.Scale
	width := 16 * p.Count()
	var bits uint64
	low, high := 0.0, math.Ldexp(1, width)
	switch p.Type {
	case "float32":
		low, high, bits = -math.MaxFloat32, math.MaxFloat32, uint64(math.Float32bits(float32(raw)))
	case "float64":
		low, high, bits = -math.MaxFloat64, math.MaxFloat64, math.Float64bits(raw)
	case "int16", "int32", "int64":
		raw = math.Round(raw)
		low, high, bits = -high/2, high/2, uint64(int64(raw))
	default:
		raw = math.Round(raw)
		bits = uint64(raw)
	}
	if fits := raw >= low && raw < high; !fits {
		a, b := low*p.Scale+p.Offset, (high-1)*p.Scale+p.Offset
		return nil, fmt.Errorf("%v is outside %.10g to %.10g, which is what this %s holds", value, min(a, b), max(a, b), p.Type)
	}
	return p.swapWords(binary.BigEndian.AppendUint64(nil, bits)[8-width/8:]), nil
}
