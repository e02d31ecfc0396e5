package node

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
)

type runtimeKey struct{}

func runtimeOf(ctx context.Context) *runtime {
	r, ok := ctx.Value(runtimeKey{}).(*runtime)
	if !ok {
		panic("node: the context does not come from an Opener or a handler")
	}
	return r
}

// ID returns the node's id in the dataflow file.
func ID(ctx context.Context) string { return runtimeOf(ctx).id }

// SimDir returns the folder of the simulated board under --sim, and "" on real hardware.
func SimDir(ctx context.Context) string { return runtimeOf(ctx).launch.GetSimDir() }

// StateDir returns a private folder for what the node remembers across restarts.
// The node makes it when it first needs it.
func StateDir(ctx context.Context) string { return runtimeOf(ctx).launch.GetStateDir() }

// Protected returns the absolute paths that no action may write: the dataflow
// file and its lock, the skills folder and the state folder.
func Protected(ctx context.Context) []string {
	return slices.Clone(runtimeOf(ctx).launch.GetProtectedPaths())
}

// Secret returns a secret that the node's config names as {{secret.NAME}}.
// The config itself arrives as written.
func Secret(ctx context.Context, name string) (string, error) {
	secret, ok := runtimeOf(ctx).launch.GetSecrets()[name]
	if !ok {
		return "", fmt.Errorf("secret %q was not given to this node; name it in the node's config as {{secret.%s}}", name, name)
	}
	return secret, nil
}

// Log returns the node's logger. It never blocks, and holds back a message that
// keeps coming: after a burst of 10, one passes every 5 seconds.
func Log(ctx context.Context) *slog.Logger { return runtimeOf(ctx).log }

// Go runs work in a goroutine of its own, from when the node may send until its
// context ends with the node. An error fails the node. A node with no inputs and no
// actions finishes when all such work has returned. Call it from the [Opener].
func Go(ctx context.Context, work func(ctx context.Context) error) {
	r := runtimeOf(ctx)
	r.checkOpening("Go")
	r.work = append(r.work, work)
}

// OnFinish sets a last handler, for when the node's inputs have closed or, if it
// has none, the flow stops. Outputs still work in it. Call it from the [Opener].
func OnFinish(ctx context.Context, handle func(ctx context.Context) error) {
	r := runtimeOf(ctx)
	r.checkOpening("OnFinish")
	r.finish = handle
}

func (r *runtime) checkOpening(function string) {
	if r.opened.Load() {
		panic("node: " + function + " must be called from the Opener")
	}
}

// Stopping returns a channel that is closed when the flow begins to stop. The
// node's inputs then close in order, and it has finish_grace_secs to work them off.
func Stopping(ctx context.Context) <-chan struct{} { return runtimeOf(ctx).stopping.Done() }
