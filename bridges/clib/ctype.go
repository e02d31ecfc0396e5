package clib

import (
	"encoding/binary"
	"math"
	"reflect"
	"strconv"

	"agentkit/bridges/clib/wire"
)

// The types that are not numbers.
const (
	typeString = "string"
	typeBytes  = "bytes"
	typeHandle = "handle"
	typeNull   = "nullptr"
	typeVoid   = "void"
	typeStatus = "status"
	typeCount  = "count"
)

// ctype is a C type of fixed size, as the Go type that matches it.
type ctype struct{ reflect.Type }

// scalarType returns false for a name that is not that of a number or a bool.
func scalarType(name string) (ctype, bool) {
	example, ok := map[string]any{
		"bool": false, "float": float32(0), "double": float64(0),
		"int8": int8(0), "int16": int16(0), "int32": int32(0), "int64": int64(0), "int": int32(0), "long": int(0),
		"uint8": uint8(0), "uint16": uint16(0), "uint32": uint32(0), "uint64": uint64(0), "uint": uint32(0), "ulong": uint(0), "size": uint(0),
	}[name]
	return ctype{reflect.TypeOf(example)}, ok
}

func (t ctype) signed() bool  { return reflect.Zero(t.Type).CanInt() }
func (t ctype) integer() bool { return t.signed() || reflect.Zero(t.Type).CanUint() }

func (t ctype) class() wire.Class {
	switch {
	case t.Kind() == reflect.Float32:
		return wire.Float
	case t.Kind() == reflect.Float64:
		return wire.Double
	case t.Size() == 8:
		return wire.Int64
	case t.signed():
		return wire.Int32
	}
	return wire.Uint32
}

// bits returns a checked value as [wire.Value] holds it.
func (t ctype) bits(checked any) uint64 {
	switch v := reflect.ValueOf(checked); {
	case v.Kind() == reflect.Bool:
		if v.Bool() {
			return 1
		}
		return 0
	case !t.integer():
		return math.Float64bits(v.Convert(reflect.TypeFor[float64]()).Float())
	case v.CanInt():
		return uint64(v.Int())
	default:
		return v.Convert(reflect.TypeFor[uint64]()).Uint()
	}
}

// view returns the JSON view of bits. C leaves those beyond a type's width undefined.
func (t ctype) view(bits uint64) any {
	spare, x := 64-8*t.Size(), math.Float64frombits(bits)
	switch {
	case t.Kind() == reflect.Bool:
		return byte(bits) != 0
	case t.signed():
		return int64(bits) << spare >> spare
	case t.integer():
		return bits << spare >> spare
	case math.IsNaN(x) || math.IsInf(x, 0):
		return nil
	}
	shortest, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', -1, t.Bits()), 64) // so that a float's 0.1 stays 0.1
	return shortest
}

// store lays bits out in memory. Every target is little-endian.
func (t ctype) store(bits uint64) []byte {
	if t.Kind() == reflect.Float32 {
		bits = uint64(math.Float32bits(float32(math.Float64frombits(bits))))
	}
	return binary.LittleEndian.AppendUint64(nil, bits)[:t.Size()]
}

// load undoes store.
func (t ctype) load(memory []byte) uint64 {
	var wide [8]byte
	copy(wide[:], memory)
	bits := binary.LittleEndian.Uint64(wide[:])
	if t.Kind() == reflect.Float32 {
		return math.Float64bits(float64(math.Float32frombits(uint32(bits))))
	}
	return bits
}
