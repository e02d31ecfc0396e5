package planner

import (
	"context"
	"fmt"
	"time"

	"agentkit/bridges/llm"
	"agentkit/dataflow/node"
)

// maxCalls is how many calls of one reply are run.
const maxCalls = 16

// A task is one think, act, observe loop. It belongs to one goroutine.
type task struct {
	config   Config
	model    llm.Model
	deadline time.Time

	instructions string
	// ending names the tool that ends the task well.
	ending  string
	box     *toolbox
	history history
	steps   steps
	watch   watch

	// What is known of the model's server, which a task learns by its refusals.
	byJSON, noSchema bool

	taken int
	usage usage
}

// An outcome is what came of one call, or of a reply that had none.
type outcome struct {
	// head and advice are the planner's own words, and body is data.
	head, body, advice string
	// step is set if an action was called.
	step    string
	picture *llm.Image
	failed  bool
	// effect and whole, the result as it came, are for the watch.
	effect effect
	whole  string
	// done ends the task well, and stop ends it with that error.
	done bool
	stop error
}

// mistake is the outcome of a call that was not made.
func mistake(format string, args ...any) outcome {
	return outcome{failed: true, head: fmt.Sprintf(format, args...)}
}

func (p *planner) begin(ctx context.Context, c Config) (*task, catalog, error) {
	if p.unusable != nil {
		return nil, catalog{}, p.unusable
	}
	listed, err := readCatalog(ctx)
	return &task{config: c, model: p.model, deadline: time.Now().Add(c.MaxTime), byJSON: c.Tools == "json"}, listed, err
}

// run returns nil once a tool has ended the task well.
func (t *task) run(ctx context.Context) error {
	t.box.arrange(t.config.MaxPrompt)
	for {
		if err := t.mayGoOn(ctx); err != nil {
			return err
		} else if spent := t.usage.Input + t.usage.Output; spent >= t.config.MaxTokens {
			return node.Errorf(node.Business, "stopped after %d tokens: the planner's max_tokens is %d", spent, t.config.MaxTokens)
		}
		turn, err := t.think(ctx)
		if err != nil {
			return err
		}
		if done, err := t.act(ctx, turn); done || err != nil {
			return err
		}
		t.history.add(turn)
	}
}

func (t *task) mayGoOn(ctx context.Context) error {
	switch {
	case ctx.Err() != nil:
		return node.Errorf(node.Fatal, "the task was interrupted: %v", context.Cause(ctx))
	case !time.Now().Before(t.deadline):
		return node.Errorf(node.Business, "out of time: the planner's max_time is %v", t.config.MaxTime)
	case t.taken >= t.config.MaxSteps:
		return node.Errorf(node.Business, "stopped after %d steps: that is the planner's max_steps", t.taken)
	}
	return nil
}

// act runs a reply's calls in order, up to the first that fails, and fills in their results.
func (t *task) act(ctx context.Context, turn *turn) (done bool, _ error) {
	if len(turn.calls) == 0 {
		t.taken++
		o := t.callless(turn)
		err := t.review(ctx, llm.Call{}, &o)
		turn.complaint = o.text(0)
		return false, err
	}
	// One reply's results together take a third of the prompt at most.
	room, failed := t.config.MaxPrompt/3, false
	for i, call := range turn.calls {
		o := mistake("not run, since an earlier call failed")
		if !failed {
			if err := t.mayGoOn(ctx); err != nil {
				return false, err
			}
			t.taken++
			if o = t.dispatch(ctx, call); o.done || o.stop != nil {
				return o.done, o.stop
			} else if err := t.review(ctx, call, &o); err != nil {
				return false, err
			}
			failed = o.failed
		}
		text := t.present(ctx, o, min(t.pageSize(), max(room-minShown*(len(turn.calls)-i-1), minShown)))
		room -= cost(text)
		turn.record(call, o, text)
	}
	return false, nil
}

// review lets the watch add its advice to an outcome, or stop the task. It also shows
// the owner what failed without reaching the gate.
func (t *task) review(ctx context.Context, call llm.Call, o *outcome) error {
	if o.failed && o.step == "" {
		_ = node.Note(ctx, o.summary(maxReason), 0) // a lost run shows at the next request
	}
	advice, err := t.watch.see(call, *o)
	if advice != "" {
		o.advice = joinLines(o.advice, advice)
	}
	return err
}

func (t *task) dispatch(ctx context.Context, call llm.Call) outcome {
	tool := t.box.lookup(call.Name)
	if tool == nil {
		return mistake("there is no tool %q%s", escape(clip(call.Name, 80)), t.box.hint(call.Name))
	}
	args, ok := decodeArgs(call.Args)
	switch {
	case !ok:
		return mistake("the arguments of %s are not one JSON object", tool.Name)
	case tool.run != nil:
		return tool.run(ctx, args)
	}
	return t.perform(ctx, tool, args)
}

func (t *task) callless(turn *turn) outcome {
	switch {
	case turn.fault != "":
		return mistake("nothing was done: %s", turn.fault)
	case t.byJSON:
		return mistake(`nothing was done: reply with one JSON object, %s. To end the task, use the tool %s or give_up`, replyForm, t.ending)
	}
	return mistake("nothing was done: words alone have no effect. Call a tool. To end the task, call %s or give_up", t.ending)
}
