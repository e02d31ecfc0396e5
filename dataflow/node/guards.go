package node

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// guarded is something with a safe state as the runtime sees it, whatever its type.
type guarded interface {
	// attach is not called in a start that only makes the node safe.
	attach(*runtime)
	begin() error
	setHalted(bool)
	setOrphaned(bool)
	setCutOff(bool)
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

// gather works on all at once, so that a slow device delays no other.
func (all guards) gather(do func(guarded) error) error {
	if len(all) == 1 {
		return do(all[0])
	}
	errs := make([]error, len(all))
	var running sync.WaitGroup
	for i, g := range all {
		running.Go(func() { errs[i] = do(g) })
	}
	running.Wait()
	return errors.Join(errs...)
}

func (all guards) each(do func(guarded)) {
	_ = all.gather(func(g guarded) error { do(g); return nil }) // there is none
}

func (all guards) attach(r *runtime) {
	for _, g := range all {
		g.attach(r)
	}
}

func (all guards) setOrphaned(orphaned bool) { all.each(func(g guarded) { g.setOrphaned(orphaned) }) }

// firstUnconfirmed waits for every driver that is at work.
func (all guards) firstUnconfirmed() string {
	err := all.gather(guarded.unconfirmed)
	if err == nil {
		return ""
	}
	first, _, _ := strings.Cut(errorText(err), "\n")
	return first
}

func (all guards) anyFailed() bool {
	return slices.ContainsFunc(all, func(g guarded) bool { return g.failure() != nil })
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
