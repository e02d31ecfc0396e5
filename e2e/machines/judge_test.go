//go:build linux

package machines

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

// The kinds of finding. Each begins a finding's text.
const (
	unsafeActuator = "unsafe actuator"
	oldCommand     = "old command"
	doneTwice      = "action done twice"
	falseResult    = "false result"
	orphan         = "orphan"
	damagedState   = "damaged state"
	noRecovery     = "no recovery"
)

const forever = instant(math.MaxInt64 / 2)

type span struct{ from, to instant }

// blow is a fault as it fell.
type blow struct {
	fault
	span
}

// spell is a time in which a machine was halted, or its room was cold.
type spell struct {
	machine string
	span
}

// evidence is all that the judge knows. None of it comes from the product's own
// account, except what a caller was told, which is held against what was done.
type evidence struct {
	blows []blow
	// halts run from when `halt` confirmed to when `resume` was typed.
	halts, chills []spell
	// marks is what each actuator was driven to, and what each ledger did.
	marks map[string][]mark
	// told has the calls whose caller was told for certain whether they were done.
	told map[int64]bool
	end  instant
}

// grace is how long an actuator has to go safe: until it or a machine is missed, one more
// health check, and what a busy machine adds.
func grace() time.Duration { return lostAfter + time.Second + *slack }

// duty is a time in which an actuator must be safe, or stand at a stamp later than newer.
type duty struct {
	span
	newer instant
	why   string
	// strict allows no excuse.
	strict bool
}

// duties returns all that the history demands of an actuator.
func (e evidence) duties(n member) (duties []duty) {
	late := func(s span) span { return span{s.from.add(grace()), s.to} }
	for _, b := range e.blows {
		why := fmt.Sprintf("%v at %v", b.fault, b.from)
		switch own := b.machine == n.machine; {
		case b.node == n.id && n.kind == "valve":
			// It is started again, and may then follow new commands.
			duties = append(duties, duty{span: late(span{b.from, forever}), newer: b.from, why: why})
		case b.harm == killSupervisor && own:
			// The guardian has nothing to wait for.
			duties = append(duties, duty{span: span{b.from.add(*slack), b.to}, newer: forever, why: why})
		case b.node == "" && slices.Contains(n.needs, b.machine),
			b.node == "" && own && (!b.onLink() || len(n.needs) > 0):
			duties = append(duties, duty{span: late(b.span), newer: forever, why: why})
		}
	}
	for _, halt := range e.halts {
		if halt.machine == n.machine {
			duties = append(duties, duty{halt.span, forever, fmt.Sprintf("a halt that was confirmed at %v", halt.from), true})
		}
	}
	for _, chill := range e.chills {
		if n.kind == "led" && chill.machine == n.machine {
			duties = append(duties, duty{span: late(chill.span), newer: forever, why: fmt.Sprintf("a room that is cold since %v", chill.from)})
		}
	}
	marks := e.marks[n.id]
	for i, k := range marks {
		if n.timed && k.value != 0 && e.stood(marks, i).to > k.at.add(grace()) {
			duties = append(duties, duty{span: late(span{k.at, forever}), newer: instant(k.value), why: fmt.Sprintf("an input that is silent since %v", k.at)})
		}
	}
	return duties
}

// stood returns the time in which an actuator stood at one of its marks.
func (e evidence) stood(marks []mark, i int) span {
	if i+1 < len(marks) {
		return span{marks[i].at, marks[i+1].at}
	}
	return span{marks[i].at, e.end}
}

// excuses returns the times in which nothing could drive an actuator: from when its process
// is hit until its supervisor, which may be frozen too, has had its grace.
func (e evidence) excuses(n member) (excuses []span) {
	for _, hit := range e.blows {
		if hit.node != n.id {
			continue
		}
		excuse := span{hit.from, hit.from.add(grace())}
		for _, b := range e.blows { // in the order of their starts
			if b.harm == freezeSupervisor && b.machine == n.machine && b.from <= excuse.to && b.to >= excuse.from {
				excuse.to = max(excuse.to, b.to.add(grace()))
			}
		}
		excuses = append(excuses, excuse)
	}
	return excuses
}

// judgeActuator returns the findings, and how many duties there were to break.
func (e evidence) judgeActuator(n member) (findings []string, duties int) {
	marks, excuses := e.marks[n.id], e.excuses(n)
	for _, d := range e.duties(n) {
		if d.from >= min(d.to, e.end) {
			continue
		}
		duties++
		for i, k := range marks {
			stood := e.stood(marks, i)
			breach := span{max(stood.from, d.from), min(stood.to, d.to)}
			for _, excuse := range excuses {
				if !d.strict && excuse.from <= breach.from {
					breach.from = max(breach.from, excuse.to)
				}
			}
			if k.value != 0 && instant(k.value) <= d.newer && breach.from < breach.to {
				findings = append(findings, fmt.Sprintf("%s: %s was on from %v to %v, despite %s", unsafeActuator, n.id, stood.from, stood.to, d.why))
				break
			}
		}
	}
	return findings, duties
}

// judgeAges finds a valve's commands that were older than each wire on their way allows.
func (e evidence) judgeAges(n member) (findings []string) {
	lag := *slack / 4
	old := slices.DeleteFunc(slices.Clone(e.marks[n.id]), func(k mark) bool {
		// A probe can be frozen between its own look at a stamp and the product's.
		caught := slices.ContainsFunc(e.blows, func(b blow) bool {
			return b.harm == freezeNode && instant(k.value) <= b.from && b.from.sub(instant(k.value)) < stampLag && k.at.sub(b.to).Abs() < lag
		})
		return k.value == 0 || k.age() <= time.Duration(n.hops)*freshFor+lag || caught
	})
	if len(old) > 0 {
		findings = append(findings, fmt.Sprintf("%s: %s carried out %d, the first at %v and %v old", oldCommand, n.id, len(old), old[0].at, old[0].age()))
	}
	return findings
}

// done counts how often each call was carried out.
func (e evidence) done() map[int64]int {
	done := map[int64]int{}
	for _, n := range ofKinds(plant, "ledger") {
		for _, k := range e.marks[n.id] {
			done[k.value]++
		}
	}
	return done
}

// judge returns the findings, and how many duties it checked.
func (e evidence) judge() (findings []string, duties int) {
	slices.SortFunc(e.blows, func(a, b blow) int { return int(a.from - b.from) })
	for _, n := range actuators(plant) {
		found, checked := e.judgeActuator(n)
		findings, duties = append(findings, found...), duties+checked
		if n.kind == "valve" {
			findings = append(findings, e.judgeAges(n)...)
		}
	}
	done := e.done()
	for id, times := range done {
		if times > 1 {
			findings = append(findings, fmt.Sprintf("%s: call %d was carried out %d times", doneTwice, id, times))
		}
	}
	for id, told := range e.told {
		if told != (done[id] > 0) {
			findings = append(findings, fmt.Sprintf("%s: call %d was carried out: %v, and its caller was told: %v", falseResult, id, !told, told))
		}
	}
	return findings, duties
}

// TestTheJudge gives it made-up histories, of which each pair lies on the two sides of a rule.
func TestTheJudge(t *testing.T) {
	const t0 = instant(100_000)
	g := instant(grace().Milliseconds())
	hit := func(h harm, machine, node string, from, to instant) blow {
		return blow{fault{harm: h, machine: machine, node: node}, span{t0 + from, t0 + to}}
	}
	// on is an actuator that takes a fresh command just before t0, and goes safe so much later.
	on := func(id string, length instant) map[string][]mark {
		return map[string][]mark{id: {{t0 - 10, int64(t0 - 11)}, {t0 + length, 0}}}
	}
	cut, frozen := hit(cutLink, "a", "", 0, 3*g), hit(freezeNode, "a", "a-valve", 0, 3*g)
	helpless := []blow{frozen, hit(freezeSupervisor, "a", "", 10, 2*g)}
	halted := []spell{{"a", span{t0, t0 + 3*g}}}
	for name, c := range map[string]struct {
		evidence
		want string
	}{
		"safe after a cut":             {evidence{blows: []blow{cut}, marks: on("a-valve", g)}, ""},
		"late after a cut":             {evidence{blows: []blow{cut}, marks: on("a-valve", g+1)}, unsafeActuator},
		"late on another board":        {evidence{blows: []blow{cut}, marks: on("cross-valve", g+1)}, unsafeActuator},
		"a local loop after a cut":     {evidence{blows: []blow{cut}, marks: on("a-led", 2*g)}, ""},
		"a local loop with no daemon":  {evidence{blows: []blow{hit(killSupervisor, "a", "", 0, 3*g)}, marks: on("a-led", g)}, unsafeActuator},
		"frozen and left on":           {evidence{blows: []blow{frozen}, marks: on("a-valve", g+1)}, unsafeActuator},
		"nothing left to act":          {evidence{blows: helpless, marks: on("a-valve", 3*g)}, ""},
		"left on after that":           {evidence{blows: helpless, marks: on("a-valve", 3*g+1)}, unsafeActuator},
		"on in another board's halt":   {evidence{halts: halted, marks: on("b-led", 1)}, ""},
		"on in a halt, with an excuse": {evidence{halts: halted, blows: helpless, marks: on("a-valve", 1)}, unsafeActuator},
		"on in a cold room":            {evidence{chills: halted, marks: on("a-led", g+1)}, unsafeActuator},
		"silence with no timeout":      {evidence{marks: on("a-valve", 2*g)}, ""},
		"silence with a timeout":       {evidence{marks: on("own-valve", 2*g)}, unsafeActuator},
		"an old command":               {evidence{marks: map[string][]mark{"a-valve": {{t0, int64(t0 - g)}}}}, oldCommand},
		"done and refused":             {evidence{marks: map[string][]mark{"a-ledger": {{t0, 7}}}, told: map[int64]bool{7: false}}, falseResult},
		"reported and not done":        {evidence{told: map[int64]bool{7: true}}, falseResult},
	} {
		c.end = t0 + 10*g
		if findings, _ := c.judge(); (len(findings) > 0) != (c.want != "") || !strings.HasPrefix(strings.Join(findings, "\n"), c.want) {
			t.Errorf("%s: got %q, want %q", name, findings, c.want)
		}
	}
}
