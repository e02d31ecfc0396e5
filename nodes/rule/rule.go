// Package rule is the node kind that turns conditions on its inputs into on and off.
package rule

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"agentkit/dataflow/node"
	"agentkit/internal/expr"
	"agentkit/nodes/internal/latest"
)

type config struct {
	When  string        `json:"when" required:"true" doc:"The state turns true when this holds"`
	Until string        `json:"until" doc:"The state turns false when this holds (default: as soon as when does not)"`
	For   time.Duration `json:"for" doc:"How long when must hold without a break before the state turns true"`
}

// Kind declares the node.
var Kind = node.Define("rule", "Turns conditions on its inputs into true and false.", func(d *node.Decl, c config) node.Opener {
	r := &rule{config: c, inputs: latest.Declare(d)}
	r.out = node.Output[bool](d, "state", "The state, after every evaluation. It starts false.")
	r.when = r.inputs.Compile("when", c.When, expr.CompileCondition)
	if c.Until != "" {
		r.until = r.inputs.Compile("until", c.Until, expr.CompileCondition)
	}

	return func(ctx context.Context) (io.Closer, error) {
		r.due = time.NewTimer(0)
		r.due.Stop()
		r.inputs.Watch(r.evaluate)
		node.Go(ctx, r.evaluateWhenDue)
		return nil, nil
	}
})

// rule is guarded by the lock of its inputs.
type rule struct {
	config
	inputs      *latest.Inputs
	out         *node.Out[bool]
	when, until *expr.Program

	state bool
	// since is when the condition began to hold, and due fires when it has held for long enough.
	since time.Time
	due   *time.Timer
}

func (r *rule) evaluate(ctx context.Context) error {
	values, known := r.inputs.Values()
	var on, off bool
	var err error
	if known {
		on, off, err = r.test(values)
	}
	if !on {
		r.since = time.Time{}
		r.due.Stop()
	} else if r.since.IsZero() {
		r.since = time.Now()
		if r.For > 0 && !r.state {
			r.due.Reset(r.For)
		}
	}
	if !known || err != nil {
		return err
	}
	if state := !off && (r.state || on && time.Since(r.since) >= r.For); state != r.state {
		r.state = state
		node.Log(ctx).Info(fmt.Sprint(state), "inputs", brief(values))
	}
	return r.out.Send(ctx, r.state)
}

// test lets until win where both conditions hold, so that the state cannot flutter.
func (r *rule) test(values map[string]any) (on, off bool, err error) {
	if on, err = r.when.Test(values); err != nil {
		return false, false, fmt.Errorf("when: %w", err)
	}
	if r.until == nil {
		return on, !on, nil
	}
	if off, err = r.until.Test(values); err != nil {
		return false, false, fmt.Errorf("until: %w", err)
	}
	return on && !off, off, nil
}

// evaluateWhenDue serves an input that speaks only when it changes, such as a door switch.
func (r *rule) evaluateWhenDue(ctx context.Context) error {
	for {
		select {
		case <-r.due.C:
		case <-ctx.Done():
			return nil
		}
		r.inputs.Lock()
		err := r.evaluate(ctx)
		r.inputs.Unlock()
		if err != nil && ctx.Err() == nil {
			node.Log(ctx).Error(err.Error())
		}
	}
}

// brief gives the inputs for a log line, unless they would swamp it.
func brief(values map[string]any) any {
	const limit = 200
	text, err := json.Marshal(values)
	if err != nil || len(text) > limit {
		return "…"
	}
	return json.RawMessage(text)
}
