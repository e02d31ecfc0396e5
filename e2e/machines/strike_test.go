//go:build linux

package machines

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"time"
)

// play carries out a round, and returns when every fault is mended.
func (o *ordeal) play(r round) {
	began := now()
	var playing sync.WaitGroup
	for _, f := range r.faults {
		playing.Go(func() { pass(began.add(f.after)); o.strike(f) })
	}
	for _, e := range r.errands {
		playing.Go(func() { pass(began.add(e.after)); o.runErrand(e) })
	}
	playing.Wait()
}

// strike does a fault's harm, and mends it after its length.
func (o *ordeal) strike(f fault) {
	turn, _ := o.turns.LoadOrStore(f.target(), new(sync.Mutex))
	turn.(*sync.Mutex).Lock() // the plan keeps them apart, but a busy machine may not
	defer turn.(*sync.Mutex).Unlock()
	var mend func() error
	// A node's machine may be down, and the fault then waits for it.
	if o.find(noRecovery, until(func() (err error) { mend, err = o.harm(f); return err })) {
		return
	}
	b := blow{f, span{from: now()}}
	o.note("%v", f)
	pass(b.from.add(f.length))
	b.to = now()
	o.must(mend())
	o.note("mended %s", f.target())
	o.locked(func() { o.blows = append(o.blows, b) })
}

func (o *ordeal) harm(f fault) (mend func() error, err error) {
	m := o.machine(f.machine)
	victim, alive := m.live()
	switch nodes := m.nodes()[f.node]; {
	case f.harm == cutLink:
		return m.cable.Heal, m.cable.Cut()
	case f.harm == stallLink:
		return m.cable.Heal, m.cable.Stall(f.direction)
	case f.node != "" && len(nodes) > 0:
		victim = nodes[0]
	case f.node != "" || !alive:
		return nil, fmt.Errorf("%s does not run", f.target())
	}
	switch f.harm {
	case freezeNode, freezeSupervisor:
		victim.Signal(syscall.SIGSTOP)
		return func() error { victim.Signal(syscall.SIGCONT); return nil }, nil
	case killNode:
		victim.Signal(syscall.SIGKILL)
		return func() error { return nil }, nil
	case killSupervisor:
		victim.Signal(syscall.SIGKILL)
		err = until(m.down)
	default:
		err = m.cutPower(idsOn(m, ofKinds(plant, "valve"))...)
	}
	return func() error { return o.reboot(m, f.length) }, err
}

func idsOn(m *machine, members []member) (ids []string) {
	for _, n := range members {
		if n.machine == m.name {
			ids = append(ids, n.id)
		}
	}
	return ids
}

// reboot looks at what a supervisor that has been dead so long left behind, and starts it again.
func (o *ordeal) reboot(m *machine, dead time.Duration) error {
	if dead >= *slack {
		o.find(orphan, m.strays())
	}
	o.find(damagedState, m.auditFiles())
	if m == o.hub {
		_, err := m.readJournal()
		o.find(damagedState, err)
	}
	return m.boot()
}

func (o *ordeal) runErrand(e errand) {
	m := o.machine(e.machine)
	verb := func(args ...string) result {
		r := m.try(args...)
		o.note("%s$ agentkit %s: %.300v", m.name, args[0], r)
		return r
	}
	switch e.verb {
	case "halt":
		confirmed := o.confirmed(m, verb("halt", "--json"))
		from := now()
		pass(from.add(e.length))
		o.locked(func() {
			for _, name := range confirmed {
				o.halts = append(o.halts, spell{name, span{from, now()}})
			}
		})
		verb("resume")
	case "reload":
		o.locked(func() { o.edition++; o.must(o.writeFlow(plantFlow(o.edition, o.flaws))) })
		verb("reload")
	case "cool":
		o.must(m.setTemperature(m.name+"-sensor", cold))
		o.locked(func() { o.chills = append(o.chills, spell{m.name, span{now(), forever}}) })
		o.note("%s's room is cold", m.name)
	case "clock":
		o.must(m.SetClock(e.skew))
		o.note("%s's clock jumps to %v off", m.name, e.skew)
	}
}

// confirmed returns the machines that a halt on m has reported safe.
func (o *ordeal) confirmed(m *machine, halt result) (names []string) {
	var answer struct {
		Flows, Unreachable []string
		Error              struct{ Message string }
	}
	// With no flow running, a halt is only saved.
	if json.Unmarshal([]byte(halt.stdout), &answer) != nil || len(answer.Flows) == 0 ||
		halt.code != 0 && !matches(`\A.*all else is halted.*\z`, answer.Error.Message) {
		return nil
	}
	for _, other := range o.machines() {
		if (m == o.hub || m == other) && !slices.Contains(answer.Unreachable, other.name) {
			names = append(names, other.name)
		}
	}
	return names
}
