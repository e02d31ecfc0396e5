package library

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"agentkit/core/gate"
	"agentkit/core/skill"
	"agentkit/core/trigger"
	"agentkit/dataflow/logs"
)

// runner starts triggered runs, at most one at a time for each skill.
type runner struct {
	config  Config
	notices notices
	ctx     context.Context
	cancel  context.CancelFunc
	wait    sync.WaitGroup

	mu     sync.Mutex
	skills map[string]*skill.Skill
	// latest holds each skill's last triggered run, and active counts those in progress.
	latest map[string]*run
	active int
	armed  bool
	// told is the last thing said to Config.Armed.
	told *bool
}

// run is one triggered run.
type run struct {
	ended bool
	// causes lists the skills whose events led to this run, the earliest first.
	causes []string
	// ids holds its own id and those of the last skills that it ran, if it was
	// started by core/events.
	ids []string
}

func newRunner(config Config) *runner {
	ctx, cancel := context.WithCancel(context.Background())
	return &runner{
		config: config, ctx: ctx, cancel: cancel, latest: map[string]*run{},
		notices: notices{write: config.Log, recent: map[topic]*notice{}},
	}
}

// use sets the versions that later runs take.
func (r *runner) use(skills map[string]*skill.Skill) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.skills = skills
	for id, last := range r.latest {
		if last.ended && skills[id] == nil {
			delete(r.latest, id)
		}
	}
}

func (r *runner) arm(armed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.armed = armed
	r.tell()
}

// tell counts a run in progress as armed, or removing the last trigger would end
// the flow under it. The caller holds mu.
func (r *runner) tell() {
	if armed := r.armed || r.active > 0; r.told == nil || *r.told != armed {
		r.told = &armed
		r.config.Armed(armed)
	}
}

// start begins a run without waiting for it, and reports whether it did.
func (r *runner) start(id, triggerType string, event any) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.skills[id]
	if s == nil || s.Trigger.Type != triggerType || r.ctx.Err() != nil {
		return false
	}
	current := &run{}
	if s.Trigger.Source == trigger.CoreEvents {
		if current.causes = r.causes(event); r.loops(id, current.causes) {
			return false
		}
	}
	if last := r.latest[id]; last != nil && !last.ended {
		r.skipped(id)
		return false
	}
	r.latest[id] = current
	r.active++
	r.wait.Go(func() {
		r.perform(current, s, event)
		r.mu.Lock()
		defer r.mu.Unlock()
		current.ended = true
		r.active--
		r.tell()
	})
	return true
}

func (r *runner) skipped(id string) {
	r.notices.log(logs.Warn, id, "was skipped", "its last run has not ended")
}

// perform runs a skill, and logs what the gate does not.
func (r *runner) perform(current *run, s *skill.Skill, event any) {
	defer func() {
		if reason := recover(); reason != nil {
			r.notices.log(logs.Error, s.ID, "panicked", fmt.Sprintf("%v\n%s", reason, debug.Stack()))
		}
	}()
	start := skill.Start{Trigger: s.Trigger.Type, Caller: gate.Caller{Name: "skill", Trusted: true}, Event: event}
	if s.Trigger.Source == trigger.CoreEvents {
		start.Progress = r.follow(current)
	}
	result, err := r.config.Run(r.ctx, s, start)
	switch {
	case err != nil && r.ctx.Err() != nil:
	case errors.Is(err, skill.ErrBusy):
		r.skipped(s.ID)
	case err != nil:
		r.notices.log(logs.Error, s.ID, "could not run", err.Error())
	case start.Progress == nil: // The gate logs the verdict of a run that nobody follows.
	case result.Verdict == gate.Pass:
		r.config.Log(logs.Info, fmt.Sprintf("skill %s: pass (run %s)", s.ID, result.Run))
	default:
		r.config.Log(logs.Warn, fmt.Sprintf("skill %s: %s (run %s): %s", s.ID, result.Verdict, result.Run, result.Reason))
	}
}

// close cancels the runs in progress and waits for them.
func (r *runner) close() {
	r.mu.Lock()
	r.cancel()
	r.mu.Unlock()
	r.wait.Wait()
	r.arm(false)
}
