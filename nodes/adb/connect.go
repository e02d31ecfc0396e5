package adb

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"agentkit/bridges/android/adb"
	"agentkit/bridges/android/link"
	"agentkit/bridges/android/simphone"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/files"
)

// connection is the way to the node's phone.
type connection struct {
	link link.Link
	// simulated is set under --sim, and remote when the adb server is used.
	simulated *simphone.Phone
	remote    *adb.Link
	// protected holds what no action may touch.
	protected []string
}

// local reports whether the phone's files are the node's own.
func (c connection) local() bool { return c.simulated == nil && c.remote == nil }

// connect sends nothing, so that the node starts without its phone.
func (a *actions) connect(ctx context.Context, c config) error {
	state, err := filepath.Abs(node.StateDir(ctx))
	if err != nil {
		return err
	}
	a.protected = append(slices.Clone(node.Protected(ctx)), state)
	a.folder = files.Place(a.folder, state, a.protected)

	switch sim := node.SimDir(ctx); {
	case sim != "":
		world := filepath.Join(sim, "phone")
		if err := os.MkdirAll(world, 0o700); err != nil {
			return err
		}
		a.simulated = simphone.New(simphone.Options{Portal: simphone.NewPortal, World: filepath.Join(world, node.ID(ctx))})
		a.link = a.simulated
	case c.Local != nil && *c.Local, c.Local == nil && c.Serial == "" && c.Server == "" && link.OnPhone():
		a.link = link.Local()
	default:
		server, err := adb.NewServer(adb.Options{Address: c.Server})
		if err != nil {
			return node.Errorf(node.Invalid, "server: %w", err)
		}
		a.remote = server.Link(c.Serial)
		a.link = a.remote
	}
	return nil
}
