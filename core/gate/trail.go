package gate

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"agentkit/core/catalog"
)

// The most calls, and bytes of their results, that one trail holds.
const (
	maxTrail     = 10_000
	maxTrailSize = 32 << 20
)

// Trail holds the calls that a model chose during one action, so that the core can
// judge its work without taking its word. It is safe for concurrent use.
type Trail struct {
	// Ask, if not nil, takes the model's own questions in the owner's place. It never approves anything.
	Ask func(ctx context.Context, question string, choices []string) (answer string, err error)

	mu      sync.Mutex
	entries []Entry
	size    int
	// finding is the word on the first judged entries.
	finding any
	judged  int
}

// Entry is one such call. Nothing in it holds a secret's value.
type Entry struct {
	Step, Action string
	Params       any
	// Secrets names those that Params really uses.
	Secrets []string
	// Result is nil after an error, or where the trail had no room for it.
	Result json.RawMessage
	Err    *catalog.Error
	// Changes is set for an action that is no read, or that led to one which is not.
	Changes bool
}

// Entries returns the calls so far, oldest first.
func (t *Trail) Entries() []Entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.entries)
}

// Judge records a finding on the first n entries.
func (t *Trail) Judge(n int, finding any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.judged, t.finding = n, finding
}

// Finding returns what Judge last recorded, or nil if a change has been tried since.
func (t *Trail) Finding() any {
	t.mu.Lock()
	defer t.mu.Unlock()
	if slices.ContainsFunc(t.entries[t.judged:], func(e Entry) bool { return e.Changes }) {
		return nil
	}
	return t.finding
}

// admit refuses a call that the trail could not hold, or tell from another.
func (t *Trail) admit(step string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.entries) >= maxTrail {
		return catalog.Errorf(catalog.Fatal, "the task has made %d calls, which is the limit", maxTrail)
	}
	if step != "" && slices.ContainsFunc(t.entries, func(e Entry) bool { return e.Step == step }) {
		return catalog.Errorf(catalog.Invalid, "the task already has a step %q", step)
	}
	return nil
}

func (t *Trail) add(e Entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.size+len(e.Result) > maxTrailSize {
		e.Result = nil
	}
	t.size += len(e.Result)
	t.entries = append(t.entries, e)
}

// TaskOf returns the trail of the model whose call is being served, or nil, and its
// run, whose results are masked as the model's own are.
func TaskOf(ctx context.Context) (*Trail, Runner) {
	if here := scopeOf(ctx); here != nil && here.outer != nil && here.outer.trail != nil {
		return here.outer.trail, masked{here.run}
	}
	return nil, nil
}

type masked struct{ *run }

func (m masked) Call(ctx context.Context, request Request) (json.RawMessage, error) {
	result, err := m.run.Call(ctx, request)
	return m.gate.Secrets.MaskJSON(result), err
}
