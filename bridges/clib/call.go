package clib

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"agentkit/bridges/clib/wire"
	"agentkit/internal/schema"
)

// ParamError says that a call was not made, since its parameters are wrong.
type ParamError struct{ error }

// StatusError says that a function was called, and reported a failure.
type StatusError struct {
	Symbol string
	Status int32
}

func (e StatusError) Error() string { return fmt.Sprintf("%s returned %d", e.Symbol, e.Status) }

// handle is what the init function gave.
type handle struct {
	// isInt is set if it is an int, like a file descriptor, and not a pointer.
	isInt bool
	bits  uint64
}

func (h *handle) ctype() ctype {
	if h.isInt {
		return ctype{reflect.TypeFor[int32]()}
	}
	return ctype{reflect.TypeFor[uintptr]()}
}

// take keeps a new handle, unless it is NULL or negative.
func (h *handle) take(symbol string, bits uint64) error {
	if h.bits = bits; h.isInt && int32(bits) < 0 {
		return StatusError{symbol, int32(bits)}
	} else if !h.isInt && bits == 0 {
		return fmt.Errorf("%s %w", symbol, ErrNoHandle)
	}
	return nil
}

// prepare checks a call's parameters, and lays its arguments out.
func (f *Function) prepare(params any, h *handle) (wire.Call, error) {
	checked, problems := schema.Check(f.Params, params)
	if len(problems) > 0 {
		return wire.Call{}, ParamError{problems[0]}
	}
	call := wire.Call{Symbol: f.Symbol, Args: make([]wire.Value, len(f.Args)), Returns: f.returnClass(h)}
	given := func(i int) any {
		if f.Args[i].isParam() {
			return checked.(map[string]any)[f.Args[i].Name]
		}
		return f.fixed[i]
	}
	var err error
	for i, a := range f.Args {
		if a.isBuffer() {
			if call.Args[i], err = a.buffer(given(i), f.isMeasured(a)); err != nil {
				return call, ParamError{fmt.Errorf("%s: %w", a.label(i), err)}
			}
		}
	}
	for i, a := range f.Args {
		if a.isBuffer() {
			continue
		}
		v := given(i)
		if at := f.argNamed(a.LengthOf); at >= 0 {
			v = f.Args[at].length(call.Args[at].Data)
		}
		if call.Args[i], err = a.scalar(v, h); err != nil {
			return call, ParamError{fmt.Errorf("%s: %w", a.label(i), err)}
		}
	}
	return call, nil
}

func (f *Function) isMeasured(buffer Arg) bool {
	return buffer.Name != "" && slices.ContainsFunc(f.Args, func(a Arg) bool { return a.LengthOf == buffer.Name })
}

func (a Arg) label(i int) string {
	if a.Name == "" {
		return fmt.Sprintf("argument %d", i+1)
	}
	return a.Name
}

// buffer lays out a string or bytes. measured says whether the function is told their length.
func (a Arg) buffer(given any, measured bool) (wire.Value, error) {
	text, _ := given.(string)
	data := []byte(text)
	if a.Type == typeBytes {
		data, _ = base64.StdEncoding.DecodeString(text) // the schema has checked it
	}
	switch {
	case a.Out:
		data = make([]byte, a.Size)
	case len(data) > a.limit():
		return wire.Value{}, fmt.Errorf("%d bytes are over the limit of %d", len(data), a.limit())
	case a.Type == typeBytes:
		if !measured && len(data) < a.Size { // the function would read past them
			return wire.Value{}, fmt.Errorf("needs %d bytes, but has %d", a.Size, len(data))
		}
	case slices.Contains(data, 0):
		return wire.Value{}, fmt.Errorf("a C string cannot hold %q", "\x00")
	default:
		data = append(data, 0)
	}
	return wire.Value{Class: wire.Memory, Data: data, Out: a.Out}, nil
}

// length leaves out the NUL that ends a string which the function reads.
func (a Arg) length(data []byte) int {
	if a.Type == typeString && !a.Out {
		return len(data) - 1
	}
	return len(data)
}

// scalar lays out any argument but a buffer. given is nil for one that is only written.
func (a Arg) scalar(given any, h *handle) (wire.Value, error) {
	t, _ := scalarType(a.Type)
	var bits uint64
	switch {
	case a.Type == typeNull:
		return wire.Value{Class: wire.Word}, nil
	case a.Type == typeHandle:
		t, bits = h.ctype(), h.bits
	case given == nil:
	case !t.fits(given):
		return wire.Value{}, fmt.Errorf("%v does not fit the type %s", given, a.Type)
	default:
		bits = t.bits(given)
	}
	if a.Out {
		return wire.Value{Class: wire.Memory, Data: t.store(bits), Out: true}, nil
	}
	return wire.Value{Class: t.class(), Bits: bits}, nil
}

func (f *Function) returnClass(h *handle) wire.Class {
	switch f.Returns {
	case typeVoid:
		return wire.Void
	case typeStatus, typeCount:
		return wire.Int32
	case typeString:
		return wire.Memory
	case typeHandle:
		return h.ctype().class()
	}
	t, _ := scalarType(f.Returns)
	return t.class()
}

// checkStatus returns an error if what the function returned means a failure.
func (f *Function) checkStatus(status int32) error {
	ok := f.OK
	if len(ok) == 0 {
		ok = []int32{0}
	}
	if f.Returns == typeStatus && !slices.Contains(ok, status) || f.Returns == typeCount && status < 0 {
		return StatusError{f.Symbol, status}
	}
	return nil
}

// finish reads a call's result out of its reply.
func (f *Function) finish(reply wire.Reply, h *handle) (map[string]any, error) {
	returned := reply.Result.Bits
	err := f.checkStatus(int32(returned))
	result := map[string]any{}
	switch t, isScalar := scalarType(f.Returns); {
	case isScalar:
		result[returnedField] = t.view(returned)
	case f.Returns == typeString:
		result[returnedField] = cString(reply.Result.Data)
	case f.Returns == typeCount:
		result[returnedField] = int32(returned)
	case f.Returns == typeHandle:
		err = h.take(f.Symbol, returned)
	}
	for i, a := range f.Args {
		switch t, _ := scalarType(a.Type); {
		case err != nil:
			return nil, err
		case a.Out && a.Type == typeHandle:
			err = h.take(f.Symbol, h.ctype().load(reply.Out[i]))
		case a.Out && a.isBuffer():
			result[a.Name], err = f.written(i, reply)
		case a.Out && a.Name != "":
			result[a.Name] = t.view(t.load(reply.Out[i]))
		}
	}
	return result, err
}

// written returns the view of as much of an out buffer as the function says that it wrote.
func (f *Function) written(i int, reply wire.Reply) (any, error) {
	a, data := f.Args[i], reply.Out[i]
	length := uint64(len(data))
	if f.Returns == typeCount && slices.IndexFunc(f.Args, func(a Arg) bool { return a.Out && a.isBuffer() }) == i {
		length = reply.Result.Bits
	}
	for j, other := range f.Args {
		if t, _ := scalarType(other.Type); other.Out && other.LengthOf == a.Name {
			length = t.load(reply.Out[j])
		}
	}
	switch {
	case length > uint64(len(data)):
		return nil, fmt.Errorf("%s has %d bytes for %s, whose size is %d", f.Symbol, length, a.Name, len(data))
	case a.Type == typeString:
		return cString(data[:length]), nil
	}
	return base64.StdEncoding.EncodeToString(data[:length]), nil
}

func cString(data []byte) string {
	text, _, _ := bytes.Cut(data, []byte{0})
	return strings.ToValidUTF8(string(text), "\uFFFD")
}
