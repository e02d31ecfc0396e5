package native

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"agentkit/bridges/clib"
	"agentkit/dataflow/node"
	"agentkit/internal/secret"
	"agentkit/nodes/internal/filled"
)

// safePatience is how long the safe call waits for another to return. After that the
// node fails, and the supervisor has the safe call made in a new process.
const safePatience = 500 * time.Millisecond

// library is the node's C library, from init to close.
type library struct {
	*plan
	loaded clib.Library
	// alive ends with the node, or before it if the device is lost.
	alive context.Context
	lose  context.CancelCauseFunc
}

func (lib *library) open(ctx context.Context) (err error) {
	lib.alive, lib.lose = context.WithCancelCause(ctx)
	if dir := node.SimDir(ctx); dir != "" {
		lib.loaded, err = clib.Simulate(filepath.Join(dir, "native", node.ID(ctx)))
	} else {
		lib.loaded, err = lib.load(ctx)
	}
	if err != nil || lib.init == nil {
		return err
	}
	_, err = lib.call(lib.init, nil)
	if node.ClassOf(err) == node.Business || errors.Is(err, clib.ErrNoHandle) {
		err = node.Errorf(node.Transient, "%w", err) // the device may yet be plugged in
	}
	if err != nil {
		return errors.Join(err, lib.loaded.Close())
	}
	return nil
}

func (lib *library) load(ctx context.Context) (clib.Library, error) {
	for _, f := range lib.all {
		if err := f.FillText(func(text string) (string, error) { return secret.Parse(text).Fill(filled.Secrets(ctx)) }); err != nil {
			return nil, err
		}
	}
	return clib.Load(clib.Options{Path: lib.Library, Functions: lib.all, Init: lib.init, IntHandle: lib.Handle == "int"})
}

func (lib *library) call(f *clib.Function, params any) (map[string]any, error) {
	result, err := lib.loaded.Call(f, params)
	return result, lib.classify(err)
}

func (lib *library) classify(err error) error {
	if _, wrong := errors.AsType[clib.ParamError](err); wrong {
		return node.Errorf(node.Invalid, "%w", err)
	}
	failed, refused := errors.AsType[clib.StatusError](err)
	switch {
	case err == nil:
		return nil
	case !refused:
		return node.Errorf(node.Unknown, "%w", err)
	}
	if meaning := lib.Errors[fmt.Sprint(failed.Status)]; meaning != "" {
		err = fmt.Errorf("%w: %s", err, meaning)
	}
	if slices.Contains(lib.Lost, failed.Status) {
		lib.lose(fmt.Errorf("the device is lost: %w", err))
	}
	return node.Errorf(node.Business, "%w", err)
}

func (lib *library) makeSafe() error {
	return lib.classify(lib.loaded.Interrupt(lib.safe, safePatience))
}

// watch fails the node when the library ends or the device is lost.
func (lib *library) watch(ctx context.Context) error {
	if err := lib.loaded.Watch(lib.alive); err != nil || ctx.Err() != nil {
		return err
	}
	return context.Cause(lib.alive)
}

// Close calls the close function, unless the library has ended.
func (lib *library) Close() (err error) {
	if lib.close != nil && !lib.loaded.Ended() {
		_, err = lib.call(lib.close, nil)
	}
	return errors.Join(err, lib.loaded.Close())
}
