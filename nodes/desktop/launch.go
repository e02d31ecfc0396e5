package desktop

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"agentkit/bridges/desktop"
	"agentkit/dataflow/node"
	"agentkit/internal/suggest"
	"agentkit/nodes/internal/screen"
)

// launchTime is that of the call, and leaves room for a large program on a small board.
const launchTime = 2 * time.Minute

type launchParams struct {
	App     string        `json:"app" required:"true" doc:"A name from the node's apps"`
	Timeout time.Duration `json:"timeout" default:"30s" doc:"How long to wait for its window"`
}

type launchResult struct {
	Window window `json:"window" doc:"The program's window, as it came"`
	screen.Result
}

// declareLaunch names the apps in the summary, where a model reads them.
func (a *actions) declareLaunch(d *node.Decl) {
	summary := "Starts one of the node's apps, and waits for its window."
	if len(a.apps) > 0 {
		summary = "Starts an app, and waits for its window. The apps: " + strings.Join(a.appNames(), ", ") + "."
	}
	screen.Offer(d, a.actor, "launch", node.Act, a.launch, summary).Timeout(launchTime)
}

func (a *actions) appNames() []string { return slices.Sorted(maps.Keys(a.apps)) }

func (a *actions) launch(ctx context.Context, p launchParams) (r launchResult, err error) {
	command, listed := a.apps[p.App]
	if len(a.apps) == 0 {
		return r, node.Errorf(node.Denied, "this node may start nothing; list programs in its config, as in apps: {editor: [mousepad]}")
	} else if !listed {
		return r, node.Errorf(node.Denied, "%.100q is not among this node's apps%s", p.App, suggest.Hint(p.App, a.appNames()))
	}
	var note string
	r.Result, err = a.actor.Act(ctx, func(ctx context.Context) error {
		w, said, err := a.launcher.Launch(ctx, p.App, command, p.Timeout)
		if _, none := errors.AsType[desktop.NoWindow](err); none {
			return node.Errorf(node.Business, "%w", err)
		}
		r.Window, note = windowOf(w), said
		return err
	})
	if note != "" {
		r.Notes = append(r.Notes, note)
	}
	return r, err
}
