// Package desktop is the node kind that sees and works the programs of a Linux desktop.
package desktop

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime"

	"agentkit/bridges/desktop"
	"agentkit/bridges/desktop/virtual"
	"agentkit/bridges/desktop/x11"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/screen"
)

// Kind declares the node.
var Kind = node.Define("desktop", "Sees and works the programs of a Linux desktop, or of a virtual display.", func(d *node.Decl, c config) node.Opener {
	size := c.declare(d)
	a := &actions{actor: screen.Declare(d, c.Config), apps: c.Apps}
	if !c.ReadOnly {
		a.declareLaunch(d)
		screen.Offer(d, a.actor, "focus", node.Act, a.focus, "Brings a window to the front, and gives it the keyboard.").Repeatable()
		screen.Offer(d, a.actor, "maximize", node.Act, a.maximize, "Makes a window fill the screen.").Repeatable()
		screen.Offer(d, a.actor, "close", node.Act, a.closeWindow, "Asks a window to close, and says whether it did.")
	}
	screen.Offer(d, a.actor, "windows", node.Read, a.windows, "Lists the windows, from front to back.")
	screen.Offer(d, a.actor, "info", node.Read, a.info, "Says which display this is, and what cannot be done on it.")

	return func(ctx context.Context) (io.Closer, error) {
		if err := supported(runtime.GOOS); err != nil {
			return nil, err
		}
		if err := a.open(ctx, c, size); err != nil {
			return nil, errors.Join(err, a.Close())
		}
		a.actor.Serve(ctx, a.screen)
		return a, nil
	}
})

// actions serves what a desktop offers beyond every screen's actions.
type actions struct {
	actor *screen.Actor
	apps  map[string]command
	// env is the whole environment of a program on the desktop.
	env []string
	// virtual is nil on a desktop that is not the node's own.
	virtual  *virtual.Display
	screen   *desktop.Screen
	launcher *desktop.Launcher
	haltKey  *x11.Hotkey
}

func (a *actions) open(ctx context.Context, c config, size virtual.Options) error {
	nextID, err := screen.IDs(ctx)
	if err != nil {
		return err
	}
	if c.Display == virtualDisplay {
		if a.virtual, err = virtual.Start(ctx, size); err != nil {
			return err
		}
		a.env = append(os.Environ(), a.virtual.Env()...)
		node.Go(ctx, a.virtual.Wait) // a restart of the node brings a new display
	} else if a.env, err = sessionEnv(os.Environ(), c.Display); err != nil {
		return err
	}
	if err := a.armHaltKey(ctx, c); err != nil {
		return err
	}
	if a.screen, err = desktop.Open(ctx, desktop.Options{Env: a.env, NextID: nextID}); err != nil {
		return err
	}
	a.launcher = a.screen.Launcher(a.virtual != nil)
	for _, lack := range a.lacks() {
		node.Log(ctx).Warn("this desktop cannot do everything", "cannot", lack)
	}
	return nil
}

// Close leaves the programs on the user's own desktop running, since they may hold unsaved work.
func (a *actions) Close() (err error) {
	if a.haltKey != nil {
		defer func() { _ = a.haltKey.Close() }()
	}
	if a.screen != nil {
		defer a.launcher.Close()
		err = a.screen.Close()
	}
	if a.virtual != nil {
		err = errors.Join(err, a.virtual.Close())
	}
	return err
}
