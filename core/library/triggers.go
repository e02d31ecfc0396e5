package library

import (
	"context"
	"fmt"
	"time"

	"agentkit/core/skill"
	"agentkit/core/trigger"
	"agentkit/dataflow/logs"
	"agentkit/internal/value"
)

// triggers keeps the schedules and subscriptions in step with the skills in use.
// The library's lock guards it.
type triggers struct {
	config    Config
	runner    *runner
	scheduler *trigger.Scheduler
	listeners map[string]*listener
}

// listener is the subscription of one event trigger.
type listener struct {
	// trigger is the description of the trigger that it serves.
	trigger string
	stop    context.CancelFunc
	// problem says why it does not listen.
	problem string
}

func newTriggers(config Config) *triggers {
	r := newRunner(config)
	return &triggers{config: config, runner: r, scheduler: trigger.NewScheduler(trigger.SchedulerConfig{
		StateFile: config.StateFile,
		Now:       time.Now,
		Fire:      func(id string) { r.start(id, trigger.Schedule, nil) },
		Log:       config.Log,
	})}
}

// set arms the triggers of these skills, and no others. One that is unchanged is
// left alone, so that it keeps its cool-down and misses no message.
func (t *triggers) set(skills map[string]*skill.Skill) {
	for id, l := range t.listeners {
		if s := skills[id]; s == nil || s.Trigger.String() != l.trigger {
			l.stop()
			delete(t.listeners, id)
		}
	}
	t.runner.use(skills)
	specs, listeners, armed := map[string]trigger.Spec{}, map[string]*listener{}, false
	for id, s := range skills {
		specs[id] = s.Trigger
		switch s.Trigger.Type {
		case trigger.Schedule:
			armed = true
		case trigger.Event:
			listeners[id] = t.listen(s, t.listeners[id])
			armed = armed || listeners[id].problem == ""
		}
	}
	t.listeners = listeners
	t.runner.arm(armed)
	t.scheduler.Set(specs)
}

// listen returns the old listener if that works, and else tries a new one.
func (t *triggers) listen(s *skill.Skill, old *listener) *listener {
	if old != nil && old.problem == "" {
		return old
	}
	ctx, stop := context.WithCancel(context.Background())
	l := &listener{trigger: s.Trigger.String(), stop: stop}
	filter, err := trigger.NewFilter(s.Trigger)
	if err == nil {
		start := func(event any) bool { return ctx.Err() == nil && t.runner.start(s.ID, trigger.Event, event) }
		err = t.config.Watch(ctx, s.Trigger.Source, func(message value.Value) {
			if err := filter.Offer(message, start); err != nil {
				t.runner.notices.log(logs.Warn, s.ID, "cannot test a message", err.Error())
			}
		})
	}
	if err != nil {
		stop()
		l.problem = fmt.Sprintf("skill %q cannot listen to %s: %v", s.ID, s.Trigger.Source, err)
		if old == nil || old.problem != l.problem {
			t.config.Log(logs.Error, l.problem)
		}
	}
	return l
}

// describe adds the state of a skill's trigger to its entry.
func (t *triggers) describe(entry *Entry) {
	if next := t.scheduler.Next(entry.ID); !next.IsZero() {
		entry.Next = &next
	}
	if l := t.listeners[entry.ID]; l != nil && entry.Error == "" {
		entry.Error = l.problem
	}
}

func (t *triggers) close() {
	t.scheduler.Close()
	for _, l := range t.listeners {
		l.stop()
	}
	t.runner.close()
}
