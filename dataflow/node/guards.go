package node

import (
	"errors"
	"fmt"
)

// guarded is something with a safe state as the runtime sees it, whatever its type.
type guarded interface {
	// attach is not called in a start that only makes the node safe.
	attach(*runtime)
	begin() error
	setHalted(bool)
	setOrphaned(bool)
	release()
	holdsFault() bool
	unconfirmed() error
	// stop makes it safe for good. finish does too, and is called once, after the last handler.
	stop()
	finish()
	// failure says why it could not be driven.
	failure() error
}

// wireWatcher learns that an input has fallen silent.
type wireWatcher interface {
	checkWire()
	wireClosed(failed, ending bool)
}

// guards are all that a node must make safe. One that fails does not keep the others from it.
type guards []guarded

func (d *Decl) guard(g guarded) {
	d.guards = append(d.guards, g)
	d.description.Actuator = true
}

func (all guards) each(do func(guarded)) {
	for _, g := range all {
		do(g)
	}
}

func (all guards) gather(do func(guarded) error) (err error) {
	for _, g := range all {
		err = errors.Join(err, do(g))
	}
	return err
}

func (all guards) attach(r *runtime) { all.each(func(g guarded) { g.attach(r) }) }

func (all guards) setOrphaned(orphaned bool) { all.each(func(g guarded) { g.setOrphaned(orphaned) }) }

// firstUnconfirmed waits for every driver that is at work.
func (all guards) firstUnconfirmed() (why string) {
	for _, g := range all {
		if err := g.unconfirmed(); err != nil && why == "" {
			why = errorText(err)
		}
	}
	return why
}

// logLoss says that a device cannot be reached or, with no error, that it can again.
func (r *runtime) logLoss(label string, lost error) {
	if lost == nil {
		r.log.Info(label + "the device answers again")
	} else {
		r.log.Error(fmt.Sprintf("%sthe device may be at any value until it answers: %s", label, errorText(lost)))
	}
	r.askReport()
}
