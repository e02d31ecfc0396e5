package library

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"agentkit/core/gate"
	"agentkit/core/skill"
	"agentkit/internal/value"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const patience = 20 * time.Second

// rig is a library whose sources and runs are played by the test.
type rig struct {
	*Library
	t       *testing.T
	dir     string
	started chan started
	armed   atomic.Bool

	mu       sync.Mutex
	lines    []string
	handlers []handler
}

type handler struct {
	ctx    context.Context
	source string
	handle func(value.Value)
}

// started is a run in progress. It ends by calling the function that end is sent.
type started struct {
	skill.Start
	ctx   context.Context
	skill *skill.Skill
	end   chan func() error
}

func newRig(t *testing.T) *rig {
	return &rig{t: t, dir: filepath.Join(t.TempDir(), "skills"), started: make(chan started, 100)}
}

func (r *rig) open(triggers bool) {
	r.Library = Open(Config{
		Dir: r.dir, StateFile: filepath.Join(r.t.TempDir(), "triggers.json"), Triggers: triggers,
		Known: func() skill.Known { return skill.Known{Unchecked: []string{"led"}} },
		Run:   r.run, Watch: r.watch, Armed: r.armed.Store,
		Log: func(_, message string) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.lines = append(r.lines, message)
		},
	})
	r.t.Cleanup(r.Close)
}

func (r *rig) run(ctx context.Context, s *skill.Skill, start skill.Start) (skill.Result, error) {
	run := started{Start: start, ctx: ctx, skill: s, end: make(chan func() error)}
	r.started <- run
	select {
	case end := <-run.end:
		return skill.Result{Verdict: gate.Pass}, end()
	case <-ctx.Done():
		return skill.Result{Verdict: gate.Fail}, nil
	}
}

func (r *rig) watch(ctx context.Context, source string, handle func(value.Value)) error {
	if source == "gone/out" {
		return os.ErrNotExist
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.handlers = append(r.handlers, handler{ctx, source, handle})
	return nil
}

// send delivers a message, and checks how many triggered runs are then in progress.
func (r *rig) send(source, message string, active int) {
	r.t.Helper()
	r.mu.Lock()
	handlers := slices.Clone(r.handlers)
	r.mu.Unlock()
	for _, h := range handlers {
		if h.source == source && h.ctx.Err() == nil {
			h.handle(value.FromJSON([]byte(message)))
		}
	}
	if got := r.active(); got != active {
		r.t.Fatalf("after %s on %s, %d runs are in progress; want %d", message, source, got, active)
	}
}

func (r *rig) active() int {
	runner := r.triggers.runner
	runner.mu.Lock()
	defer runner.mu.Unlock()
	return runner.active
}

func (r *rig) next() started {
	r.t.Helper()
	select {
	case run := <-r.started:
		return run
	case <-time.After(patience):
		r.t.Fatal("no run started")
		return started{}
	}
}

func (r *rig) finish(run started, end func() error) {
	r.t.Helper()
	before := r.active()
	run.end <- end
	r.eventually("the run to end", func() bool { return r.active() < before })
}

func pass() error { return nil }

func (r *rig) eventually(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("waited in vain for %s; the log is:\n%s", what, r.log())
		}
	}
}

func (r *rig) log() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.lines, "\n")
}

func (r *rig) awaitLog(text string) {
	r.t.Helper()
	r.eventually(text, func() bool { return strings.Contains(r.log(), text) })
}

func (r *rig) loggedOnce(text string) {
	r.t.Helper()
	if strings.Count(r.log(), text) != 1 {
		r.t.Errorf("want %q once in the log:\n%s", text, r.log())
	}
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) write(name, text string) {
	r.t.Helper()
	r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
	r.must(os.WriteFile(r.path(name), []byte(text), 0o600))
}

func skillText(id, name, trigger string) string {
	return fmt.Sprintf("skill_id: %s\nname: %s\ntrigger: {%s}\nworkflow: [{step_id: light, action: led.set}]\n", id, name, trigger)
}
