package library

import (
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"agentkit/core/gate"
	"agentkit/core/journal"
	"agentkit/core/skill"
)

func TestEventStartsOneRunAtATime(t *testing.T) {
	r := newRig(t)
	r.write("a.yml", skillText("a", "one", "type: event, source: sensor/out, when: event.n > 1"))
	r.open(true)
	r.send("sensor/out", `{"n":1}`, 0)
	for range 100 {
		r.send("sensor/out", `{"n":2}`, 1)
		r.send("sensor/out", `{"n":"x"}`, 1)
	}
	run := r.next()
	if run.Trigger != "event" || !reflect.DeepEqual(run.Caller, gate.Caller{Name: "skill", Trusted: true}) || !reflect.DeepEqual(run.Event, map[string]any{"n": 2}) {
		t.Errorf("got %+v", run.Start)
	}
	r.finish(run, func() error { return skill.ErrBusy })
	r.loggedOnce("was skipped")
	r.loggedOnce("cannot test a message")

	r.send("sensor/out", `{"n":3}`, 1)
	run = r.next()
	r.Close()
	if run.ctx.Err() == nil || r.armed.Load() || len(r.started) > 0 {
		t.Errorf("after Close: run %v, armed %v, %d more runs", run.ctx.Err(), r.armed.Load(), len(r.started))
	}
}

func TestSchedule(t *testing.T) {
	r := newRig(t)
	r.write("a.yml", skillText("a", "one", `type: schedule, cron: "@every 1s"`))
	r.open(true)
	if run := r.next(); run.Trigger != "schedule" || !r.armed.Load() {
		t.Errorf("got %+v, armed %v", run.Start, r.armed.Load())
	}
	if next := r.List()[0].Next; next == nil || time.Until(*next) > time.Second {
		t.Errorf("next at %v", next)
	}
}

func TestReloadLeavesRunsAndCooldownsAlone(t *testing.T) {
	r := newRig(t)
	const trigger = "type: event, source: sensor/out, cooldown: 1h"
	r.write("a.yml", skillText("a", "one", trigger))
	r.open(true)
	r.send("sensor/out", "1", 1)
	r.finish(r.next(), pass)
	r.write("a.yml", skillText("a", "two", trigger+", keywords: [new]"))
	r.finds("a", "two")
	r.send("sensor/out", "1", 0)

	r.write("a.yml", skillText("a", "three", "type: event, source: other/out"))
	r.finds("a", "three")
	r.send("sensor/out", "1", 0)
	r.send("other/out", "1", 1)
	run := r.next()
	r.must(os.Remove(r.path("a.yml")))
	r.refuses("a", "no skill")
	if run.skill.Name != "three" || run.ctx.Err() != nil || !r.armed.Load() {
		t.Errorf("run of %s: %v, armed %v", run.skill.Name, run.ctx.Err(), r.armed.Load())
	}
	r.finish(run, pass)
	if r.armed.Load() {
		t.Error("still armed")
	}
}

func TestAPanicEndsOnlyItsRun(t *testing.T) {
	r := newRig(t)
	r.write("a.yml", skillText("a", "one", "type: event, source: sensor/out"))
	r.write("b.yml", skillText("b", "one", "type: event, source: sensor/out"))
	r.open(true)
	r.send("sensor/out", "1", 2)
	first, second := r.next(), r.next()
	r.finish(first, func() error { panic("broken") })
	r.loggedOnce("panicked: broken")
	if second.ctx.Err() != nil {
		t.Error("the other run was cancelled")
	}
	r.send("sensor/out", "1", 2)
}

func TestNoSkillStartsOnWhatItCaused(t *testing.T) {
	r := newRig(t)
	r.write("a.yml", skillText("a", "one", "type: event, source: core/events"))
	r.write("b.yml", skillText("b", "one", `type: event, source: core/events, when: 'event.skill == "a"'`))
	r.open(true)
	play := func(ids ...string) {
		run := r.next()
		for _, id := range ids {
			run.Progress(gate.Event{Step: &journal.Step{Run: id}})
		}
		r.finish(run, pass)
	}
	r.send("core/events", `{"type":"node_failed","skill":"","run":""}`, 1)
	play("a1", "child1", "a1")
	r.send("core/events", `{"skill":"child","run":"child1"}`, 0)
	r.send("core/events", `{"skill":"a","run":"a1"}`, 1)
	play("b1")
	r.send("core/events", `{"skill":"b","run":"b1"}`, 0)
	r.send("core/events", `{"skill":"b","run":"by-hand"}`, 1)
}

func TestASourceThatCannotBeHeardIsReported(t *testing.T) {
	r := newRig(t)
	r.write("a.yml", skillText("a", "one", "type: event, source: gone/out"))
	r.open(true)
	if entry := r.List()[0]; !strings.Contains(entry.Error, "cannot listen to gone/out") || r.armed.Load() {
		t.Errorf("got %+v, armed %v", entry, r.armed.Load())
	}
	r.loggedOnce("cannot listen")
}

func TestNoticesCountWhatTheyHoldBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lines []string
		n := notices{write: func(_, line string) { lines = append(lines, line) }, recent: map[topic]*notice{}}
		for range 61 {
			n.log("warn", "a", "was skipped", "busy")
			time.Sleep(time.Second)
		}
		if len(lines) != 2 || !strings.Contains(lines[1], "59 more times") {
			t.Errorf("got %q", lines)
		}
	})
}
