//go:build linux || darwin

package main

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"

	"agentkit/bridges/clib/wire"
)

// fenceSize bytes of fenceByte follow each buffer, to show a write past its end.
const fenceSize, fenceByte = 64, 0xa5

type library struct {
	symbols map[string]uintptr
	bound   map[binding]reflect.Value
	// kept is the memory that the library may still point to.
	kept [][]byte
	// flush is the C library's fflush, or nil.
	flush func(stream uintptr) int32
}

// binding is one signature of a symbol.
type binding struct {
	symbol    string
	signature reflect.Type
}

func load(open wire.Open) (*library, error) {
	if open.Version != wire.Version || open.Arch != runtime.GOARCH {
		return nil, fmt.Errorf("agentkit-native (protocol %d, %s) does not match agentkit (protocol %d, %s); build both from one checkout",
			wire.Version, runtime.GOARCH, open.Version, open.Arch)
	}
	crashLikeC()
	handle, err := purego.Dlopen(open.Library, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return nil, fmt.Errorf("cannot load the library: %w; give its path, built for %s, and name the folders of the libraries that it needs in LD_LIBRARY_PATH under env",
			err, runtime.GOARCH)
	}
	lib := &library{symbols: map[string]uintptr{}, bound: map[binding]reflect.Value{}}
	for _, name := range open.Symbols {
		if lib.symbols[name], err = purego.Dlsym(handle, name); err != nil || lib.symbols[name] == 0 {
			return nil, fmt.Errorf("%s has no symbol %q; list its symbols with `nm -D`, and declare a C++ function extern \"C\"", open.Library, name)
		}
	}
	if fflush, err := purego.Dlsym(purego.RTLD_DEFAULT, "fflush"); err == nil {
		purego.RegisterFunc(&lib.flush, fflush)
	}
	return lib, nil
}

// crashLikeC lets a fault end the process by its signal, and leave a core file where
// that is allowed. Go's handlers would print stacks that say nothing about the library.
func crashLikeC() {
	var setHandler func(signal int32, handler uintptr) uintptr
	purego.RegisterLibFunc(&setHandler, purego.RTLD_DEFAULT, "signal")
	for _, fault := range []syscall.Signal{syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGILL, syscall.SIGFPE, syscall.SIGABRT, syscall.SIGTRAP} {
		setHandler(int32(fault), 0) // SIG_DFL
	}
}

func (lib *library) call(call wire.Call) (wire.Reply, error) {
	args, memory := make([]reflect.Value, len(call.Args)), make([][]byte, len(call.Args))
	for i, arg := range call.Args {
		if arg.Class == wire.Memory {
			memory[i] = append(bytes.Clone(arg.Data), bytes.Repeat([]byte{fenceByte}, fenceSize)...)
		}
		args[i] = toGo(arg, memory[i])
	}
	results := lib.bind(call, args).Call(args)
	if lib.flush != nil {
		lib.flush(0) // or what the library prints would wait in a buffer, and be lost at the exit
	}

	reply := wire.Reply{Out: make([][]byte, len(args))}
	if len(results) > 0 {
		reply.Result = fromGo(results[0])
	}
	for i, arg := range call.Args {
		if memory[i] != nil && bytes.Count(memory[i][len(arg.Data):], []byte{fenceByte}) != fenceSize {
			return wire.Reply{}, fmt.Errorf("%s wrote past the %d bytes of argument %d; check its type and size", call.Symbol, len(arg.Data), i+1)
		}
		if arg.Out {
			reply.Out[i] = memory[i][:len(arg.Data)]
		}
	}
	if call.Keep {
		lib.kept = append(lib.kept, memory...)
	}
	return reply, nil
}

// bind returns a Go function that calls a symbol.
func (lib *library) bind(call wire.Call, args []reflect.Value) reflect.Value {
	var in, out []reflect.Type
	for _, arg := range args {
		in = append(in, arg.Type())
	}
	if call.Returns != wire.Void {
		out = append(out, toGo(wire.Value{Class: call.Returns}, nil).Type())
	}
	key := binding{call.Symbol, reflect.FuncOf(in, out, false)}
	if _, ok := lib.bound[key]; !ok {
		function := reflect.New(key.signature)
		purego.RegisterFunc(function.Interface(), lib.symbols[call.Symbol])
		lib.bound[key] = function.Elem()
	}
	return lib.bound[key]
}

func toGo(v wire.Value, memory []byte) reflect.Value {
	switch v.Class {
	case wire.Int32:
		return reflect.ValueOf(int32(v.Bits))
	case wire.Uint32:
		return reflect.ValueOf(uint32(v.Bits))
	case wire.Int64:
		return reflect.ValueOf(int64(v.Bits))
	case wire.Float:
		return reflect.ValueOf(float32(math.Float64frombits(v.Bits)))
	case wire.Double:
		return reflect.ValueOf(math.Float64frombits(v.Bits))
	case wire.Memory:
		return reflect.ValueOf(unsafe.Pointer(unsafe.SliceData(memory)))
	}
	return reflect.ValueOf(uintptr(v.Bits))
}

func fromGo(v reflect.Value) wire.Value {
	switch {
	case v.CanInt():
		return wire.Value{Bits: uint64(v.Int())}
	case v.CanUint():
		return wire.Value{Bits: v.Uint()}
	case v.CanFloat():
		return wire.Value{Bits: math.Float64bits(v.Float())}
	}
	var text []byte
	for at := v.UnsafePointer(); at != nil && *(*byte)(at) != 0 && len(text) < wire.MaxData; at = unsafe.Add(at, 1) {
		text = append(text, *(*byte)(at))
	}
	return wire.Value{Data: text}
}
