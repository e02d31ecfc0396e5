package browser

import (
	"context"
	"time"

	"agentkit/bridges/browser"
	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/screen"
)

// recordWait is how long a call waits for a step.
const recordWait = 10 * time.Second

type recordParams struct {
	Recording string `json:"recording" doc:"The recording to go on with (default: start one)"`
	Skip      int    `json:"skip" min:"0" doc:"How many of its steps the caller already has"`
	Stop      bool   `json:"stop" doc:"End it"`
}

type recordResult struct {
	Recording string          `json:"recording"`
	Steps     []browser.Step  `json:"steps"`
	Ended     bool            `json:"ended" doc:"Set when no more steps will come"`
	Outcome   *uitree.Locator `json:"outcome,omitempty" doc:"At the end, a target for a lasting text that the last gesture brought"`
}

func (a *actions) declareRecord(d *node.Decl) {
	// It is no read, since it watches a person. With skip, a call whose result was lost can be made again.
	screen.Offer(d, a.actor, "record", node.Act, a.record,
		"Watches a person work the visible browser, and gives the steps that would repeat it.").Repeatable().Concurrent()
}

func (a *actions) record(ctx context.Context, p recordParams) (result recordResult, err error) {
	r, wait := a.browser.Recording(), recordWait
	switch {
	case p.Recording == "" && (p.Stop || p.Skip > 0):
		return result, node.Errorf(node.Invalid, "recording: skip and stop need the one that the first call gave")
	case p.Recording == "":
		if r, err = a.browser.Record(ctx, targetOf); err != nil {
			return result, screen.Classify(err)
		}
		wait = 0
	case r == nil || r.ID != p.Recording:
		return result, node.Errorf(node.Business, "that recording is gone: another was started, or the node was")
	case p.Stop:
		r.Stop()
	}
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)/2)
	}
	steps, ending := r.Steps(ctx, p.Skip, wait)
	result = recordResult{Recording: r.ID, Steps: append([]browser.Step{}, steps...), Ended: ending != nil}
	if ending != nil {
		result.Outcome = outcomeOf(*ending)
	}
	return result, nil
}

func targetOf(tree *uitree.Tree, id uitree.ID) any {
	locator := tree.Locate(id)
	if found, err := tree.One(locator, nil); err != nil || found.ID != id {
		return nil
	}
	return screen.Target{Locator: locator, Alternatives: tree.Alternatives(id, locator)}
}
