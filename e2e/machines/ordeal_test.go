//go:build linux

package machines

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

const pinPoll = 10 * time.Millisecond

// ordeal is the plant at work, and the record of what is done to it.
type ordeal struct {
	*site
	flaws    map[string]string
	lastCall atomic.Int64
	// rest ends the calls and the watch on the pins, and waits for them.
	rest func()
	// turns has a *sync.Mutex for each fault's target.
	turns sync.Map

	mu sync.Mutex
	evidence
	looked            map[string]instant
	edition           int
	history, findings []string
}

func startOrdeal(t *testing.T, flaws map[string]string) *ordeal {
	o := &ordeal{site: newSite(t, day, "a", "b"), flaws: flaws, looked: map[string]instant{}}
	o.marks, o.told = map[string][]mark{}, map[int64]bool{}
	for _, n := range ofKinds(plant, "ledger") {
		check(t, replace(filepath.Join(o.hub.dir, "skills", n.id+".yml"), fmt.Sprintf(persistentSkill, n.id)))
	}
	o.start(plantFlow(0, flaws))
	o.await(func() error { return o.call(o.hub.name+"-ledger", false) }) // so that there is a journal

	ctx, cancel := context.WithCancel(t.Context())
	var working sync.WaitGroup
	o.rest = func() { cancel(); working.Wait() }
	t.Cleanup(o.rest)
	every := func(period time.Duration, work func(turn int)) {
		working.Go(func() {
			for turn := 0; ctx.Err() == nil; turn++ {
				work(turn)
				time.Sleep(period)
			}
		})
	}
	for _, n := range ofKinds(plant, "ledger") {
		every(150*time.Millisecond, func(turn int) { _ = o.call(n.id, turn%2 == 1) }) // many fail, as they should
	}
	for _, n := range ofKinds(plant, "led") {
		every(pinPoll, func(int) { o.lookAtPin(n) })
	}
	return o
}

func (o *ordeal) machine(name string) *machine {
	all := o.machines()
	return all[slices.IndexFunc(all, func(m *machine) bool { return m.name == name })]
}

func (o *ordeal) locked(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
}

func (o *ordeal) note(format string, args ...any) {
	o.locked(func() {
		o.history = append(o.history, now().String()+" "+strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " "))
	})
}

// find records a problem, if there is one, and says whether there was.
func (o *ordeal) find(kind string, problem error) bool {
	if problem != nil {
		o.note("FOUND %s", kind)
		o.locked(func() { o.findings = append(o.findings, fmt.Sprintf("%s: at %v: %v", kind, now(), problem)) })
	}
	return problem != nil
}

// must is check for a goroutine: the error is the test's own.
func (o *ordeal) must(err error) {
	if err != nil {
		o.t.Error(err)
	}
}

// lookAtPin records a pin's on-times. One runs from the first look that saw it to the last, and
// ends where the watcher was kept waiting, so a busy machine can hide a breach but not invent one.
func (o *ordeal) lookAtPin(n member) {
	before := now()
	on := o.machine(n.machine).pin(thermostatLine)
	after := now()
	o.mu.Lock()
	defer o.mu.Unlock()
	marks := o.marks[n.id]
	if last := len(marks) - 1; on && last > 0 && marks[last].at >= o.looked[n.id] && after.sub(marks[last].at) < 5*pinPoll {
		marks[last].at = before
	} else if on {
		o.marks[n.id] = append(marks, mark{after, 1}, mark{before, 0})
	}
	o.looked[n.id] = before
}

// call has a ledger add a new id, directly or through a skill that retries.
func (o *ordeal) call(ledger string, bySkill bool) error {
	id := o.lastCall.Add(1)
	args := []string{"call", ledger + ".add", "--timeout", "2s"}
	if bySkill {
		args = []string{"skill", "run", "add-" + ledger}
	}
	r := o.hub.try(append(args, fmt.Sprint("id=", id), "--json")...)
	var answer struct{ Error struct{ Class string } }
	_ = json.Unmarshal([]byte(r.stdout), &answer) // a command that was killed tells nothing
	if refused := slices.Contains([]string{"invalid", "denied", "transient"}, answer.Error.Class); r.code == 0 || refused && !bySkill {
		o.locked(func() { o.told[id] = r.code == 0 })
	}
	if r.code != 0 {
		return fmt.Errorf("%s: %v", args, r)
	}
	return nil
}

// recovers waits until all works again, and says whether it does.
func (o *ordeal) recovers() bool {
	steps := []func() error{o.hub.allRunning}
	for _, m := range o.machines() {
		// A resume may have met a dead supervisor.
		steps = append(steps, func() error { return m.answers(0, "", "resume") })
	}
	for _, board := range o.boards {
		steps = append(steps, func() error { return board.setTemperature(board.name+"-sensor", cold) },
			func() error { return board.pinIs(thermostatLine, false) })
	}
	steps = append(steps, o.endChills)
	since := now()
	for _, m := range o.machines() {
		if m != o.hub {
			steps = append(steps, func() error { return m.setTemperature(m.name+"-sensor", hot) }, func() error { return m.pinIs(thermostatLine, true) })
		}
		steps = append(steps, func() error { return m.follows(since, idsOn(m, ofKinds(plant, "valve"))...) },
			func() error { return o.call(m.name+"-ledger", false) })
	}
	for _, step := range steps {
		if o.find(noRecovery, until(step)) {
			return false
		}
	}
	o.note("all works again")
	for _, m := range o.machines() {
		o.find(orphan, within(grace(), func() error { return m.strays(append(idsOn(m, plant), guardianVerb)...) }))
		o.find(damagedState, m.auditFiles())
	}
	return true
}

func (o *ordeal) endChills() error {
	o.locked(func() {
		for i := range o.chills {
			o.chills[i].to = min(o.chills[i].to, now())
		}
	})
	return nil
}

// stop ends the flow and the daemons in order. Nothing may be left running, or on.
func (o *ordeal) stop() {
	o.rest()
	o.end = now()
	o.find(noRecovery, o.hub.answers(0, "", "stop"))
	for _, m := range o.machines() {
		o.find(unsafeActuator, errors.Join(m.safe(idsOn(m, ofKinds(plant, "valve"))...), m.pinIs(thermostatLine, false)))
		if daemon, alive := m.live(); alive && m != o.hub {
			daemon.Signal(syscall.SIGTERM)
		}
	}
	for _, m := range o.machines() {
		o.find(orphan, within(grace(), func() error { return errors.Join(m.down(), m.strays()) }))
	}
}

// verdict returns all findings, and how many duties of actuators were checked.
func (o *ordeal) verdict() (findings []string, duties int) {
	for _, n := range ofKinds(plant, "valve", "ledger") {
		o.marks[n.id] = o.machine(n.machine).witnessed(n.id)
	}
	for _, m := range o.machines() {
		o.find(damagedState, errors.Join(m.auditFiles(), m.auditConsole()))
	}
	o.find(damagedState, o.hub.auditJournal(o.done()))
	findings, duties = o.judge()
	return append(findings, o.findings...), duties
}
