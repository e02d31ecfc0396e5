package clib

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"agentkit/bridges/clib/wire"
)

// loadTimeout bounds loading a library, whose constructors may talk to hardware.
const loadTimeout = 20 * time.Second

// ErrNoHandle is wrapped by the error of an init function that gave a null pointer.
var ErrNoHandle = errors.New("gave no handle")

// Library is a loaded C library, or a simulated one. Its methods are safe for concurrent use.
type Library interface {
	// Call calls a function, when no other is running. It fails with a [ParamError], a
	// [StatusError], or else an error after which it is not known what the function did.
	Call(f *Function, params any) (map[string]any, error)
	// Interrupt is Call for a function that cannot wait. If another is still running
	// after patience, it ends the library instead.
	Interrupt(f *Function, patience time.Duration) error
	// Watch returns when the library has ended, with the reason, or with nil when ctx has.
	Watch(ctx context.Context) error
	// Ended reports whether the library has crashed, hung or been closed.
	Ended() bool
	Close() error
}

// Options say what to load.
type Options struct {
	// Path is a file, or a name for the system's loader to find.
	Path string
	// Functions are all that will be called.
	Functions []*Function
	// Init is the one among them that may give a handle, or nil. The pointers that it is passed stay valid.
	Init *Function
	// IntHandle says that the handle is an int, and not a pointer.
	IntHandle bool
}

type loaded struct {
	process *process
	init    *Function
	// turn is full while a function runs. It guards handle.
	turn   chan struct{}
	handle handle
}

// Load loads a library in a process of its own, and checks that it has all the functions.
func Load(o Options) (Library, error) {
	p, err := startProcess()
	if err != nil {
		return nil, err
	}
	lib := &loaded{process: p, init: o.Init, turn: make(chan struct{}, 1), handle: handle{isInt: o.IntHandle}}
	open := wire.Open{Version: wire.Version, Arch: runtime.GOARCH, Library: o.Path}
	if _, err := os.Stat(o.Path); err == nil && filepath.Base(o.Path) == o.Path {
		open.Library = "./" + o.Path // the loader does not look here for a bare name
	}
	for _, f := range o.Functions {
		open.Symbols = append(open.Symbols, f.Symbol)
	}
	if _, err := p.ask("loading", open, loadTimeout); err != nil {
		return nil, errors.Join(err, lib.Close())
	}
	return lib, nil
}

func (lib *loaded) Call(f *Function, params any) (map[string]any, error) {
	lib.turn <- struct{}{}
	return lib.callInTurn(f, params)
}

func (lib *loaded) Interrupt(f *Function, patience time.Duration) error {
	select {
	case lib.turn <- struct{}{}:
		_, err := lib.callInTurn(f, nil)
		return err
	case <-time.After(patience):
		lib.process.kill(fmt.Errorf("the library was ended in mid-call, since %s could not wait longer than %s", f.Symbol, patience))
		return lib.process.failure()
	}
}

func (lib *loaded) callInTurn(f *Function, params any) (map[string]any, error) {
	defer func() { <-lib.turn }()
	call, err := f.prepare(params, &lib.handle)
	if err != nil {
		return nil, err
	}
	if err := lib.process.failure(); err != nil {
		return nil, err
	}
	call.Keep = f == lib.init
	reply, err := lib.process.ask(f.Symbol, call, f.Timeout)
	if err != nil {
		return nil, err
	}
	return f.finish(reply, &lib.handle)
}

func (lib *loaded) Watch(ctx context.Context) error {
	select {
	case <-lib.process.exited:
		return lib.process.failure()
	case <-ctx.Done():
		return nil
	}
}

func (lib *loaded) Ended() bool { return lib.process.failure() != nil }

func (lib *loaded) Close() error {
	lib.process.kill(errors.New("the library is closed"))
	defer lib.process.closePipes()
	select {
	case <-lib.process.exited:
		return nil
	case <-time.After(time.Second):
		return errors.New("the library's process does not end; it may be stuck in a kernel driver")
	}
}
