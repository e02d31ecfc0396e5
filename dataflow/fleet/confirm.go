package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentkit/dataflow/graph"
	"agentkit/internal/suggest"
)

const (
	// haltWait outlasts the killing of an actuator that does not answer, and its safe start.
	haltWait   = 12 * time.Second
	resumeWait = silence
	// stopWait follows the supervisor's own wait for the other machines' nodes.
	stopWait = 15 * time.Second
	// gatherWait is how long after its start a hub expects the boards that are up to find it.
	gatherWait = 2 * time.Second
)

// Outcome says which machines an order has left out.
type Outcome struct {
	Unreachable []string `json:"unreachable,omitempty"`
	// StillHalted names the machines that stay halted after a resume.
	StillHalted []string `json:"still_halted,omitempty"`
}

// Mention returns `machine "a"` or `machines "a", "b"`.
func Mention(machines []string) string {
	list := `"` + strings.Join(machines, `", "`) + `"`
	if len(machines) == 1 {
		return "machine " + list
	}
	return "machines " + list
}

// concerned returns, sorted, the machines that have nodes in the flow, are in touch, or may still run other nodes.
func (h *Hub) concerned() []string {
	joined := h.link.Joined()
	h.mu.Lock()
	defer h.mu.Unlock()
	names := slices.DeleteFunc(joined, func(name string) bool { return h.ledger.Running[name] == "" })
	for name, m := range h.machines {
		if !m.part.empty || m.session != nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// confirm waits until each machine is done or out of touch, and returns the latter. The
// error is for those that are late, or done with a problem. done is called under the lock.
func (h *Hub) confirm(ctx context.Context, limit time.Duration, names []string, done func(*machine) (ok bool, problem string)) (missed []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	joined, problems := h.link.Joined(), map[string]string{}
	pending := func(name string) bool {
		if _, over := problems[name]; over {
			return false
		}
		m := h.machines[name]
		if m.inTouch() {
			ok, problem := done(m)
			if ok {
				problems[name] = problem
			}
			return !ok
		}
		arriving := m != nil && m.session != nil || time.Since(h.started) < gatherWait && slices.Contains(joined, name)
		return arriving && (m == nil || m.refusal == "")
	}
	var late []string
	h.await(ctx, func() bool {
		late = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !pending(name) })
		return len(late) == 0
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, name := range names {
		switch problem, over := problems[name]; {
		case problem != "":
			err = errors.Join(err, fmt.Errorf("machine %q: %s", name, problem))
		case over:
		case slices.Contains(late, name) && h.machines[name].inTouch():
			err = errors.Join(err, fmt.Errorf("machine %q is in reach, but is not done after %s; see `agentkit status` there", name, limit))
		default:
			missed = append(missed, name)
		}
	}
	return missed, err
}

// Halt passes on a halt of the supervisor. It never blocks, and may be called under the supervisor's lock.
func (h *Hub) Halt() {
	h.update(func() {
		h.ledger.Halts++
		wake(h.unsaved)
	})
}

// ConfirmHalt returns when every machine is safe or out of reach. Its error names those that may not be safe.
func (h *Hub) ConfirmHalt(ctx context.Context) (Outcome, error) {
	h.mu.Lock()
	halts := h.ledger.Halts
	h.mu.Unlock()
	missed, err := h.confirm(ctx, haltWait, h.concerned(), func(m *machine) (bool, string) {
		// A board that has heard of this halt, and is not halted, has had the resume too.
		return m.news.Halts >= halts && m.news.Halts <= h.ledger.Halts && (m.news.Confirmed || !m.news.Halted), m.news.HaltError
	})
	if len(missed) > 0 {
		err = errors.Join(err, fmt.Errorf("NOT CONFIRMED on %s, out of reach, so cut the power there if it is urgent; "+
			"all else is halted, and the halt takes hold there on reconnect", Mention(missed)))
	}
	return Outcome{Unreachable: missed}, err
}

// ConfirmResume passes on a resume of the supervisor, and waits a little for the machines
// to take it. A halt that was given on a machine itself stands.
func (h *Hub) ConfirmResume(ctx context.Context) Outcome {
	h.update(func() {})
	names := h.concerned()
	// One that is late is as good as out of reach: it refuses commands until it has caught up.
	missed, _ := h.confirm(ctx, resumeWait, names, func(m *machine) (bool, string) {
		return m.session.followed.Halts == h.ledger.Halts && !m.session.followed.Halted, ""
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	return Outcome{Unreachable: missed, StillHalted: slices.DeleteFunc(names, func(name string) bool {
		return h.machines[name] == nil || h.machines[name].news.OwnHalt == ""
	})}
}

// Lift ends the halt that was given on a machine itself, but not one that is given there meanwhile.
func (h *Hub) Lift(ctx context.Context, name string) error {
	known := h.concerned()
	if !slices.Contains(known, name) {
		hint := suggest.Hint(name, known)
		if name == graph.Local {
			hint = "; that is the hub's own, whose halt is the flow's, so leave out --machine"
		}
		return fmt.Errorf("%w %q%s", ErrNoMachine, name, hint)
	}
	var token string
	h.mu.Lock()
	if m := h.machines[name]; m != nil {
		token = m.news.OwnHalt
	}
	h.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, 2*resumeWait)
	defer cancel()
	if err := h.Ask(ctx, name, methodLift, token, nil); err != nil {
		return err
	}
	h.await(ctx, func() bool {
		m := h.machines[name]
		return !m.inTouch() || token == "" || m.session.followed.OwnHalt != token
	})
	return nil
}

func (h *Hub) confirmStop() (Outcome, error) {
	missed, err := h.confirm(h.alive, stopWait, h.concerned(), func(m *machine) (bool, string) {
		return m.news.Stopped == h.run, m.news.StopError
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	if missed = slices.DeleteFunc(missed, func(name string) bool { return h.ledger.Running[name] == "" }); len(missed) > 0 {
		err = errors.Join(err, fmt.Errorf("NOT STOPPED on %s, out of reach, where local loops go on; "+
			"run `agentkit stop` there, or start and stop the flow again once it is in reach", Mention(missed)))
	}
	return Outcome{Unreachable: missed}, err
}
