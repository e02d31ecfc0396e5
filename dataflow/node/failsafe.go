package node

// SafeCall is how a [Failsafe] makes its device safe.
type SafeCall struct {
	state failsafe
}

// Failsafe declares a safe state for a device whose commands are not one value, such
// as a controller on a serial port. Every action that is not a [Read], and every
// message of a [Commands] input, is taken to move the device away from that state.
func Failsafe(d *Decl) *SafeCall {
	if d.failsafe == nil {
		d.failsafe = &SafeCall{state: failsafe{newSafeState(Safety[engagement]{})}}
		d.guard(d.failsafe.state)
	}
	return d.failsafe
}

// Do sets the function that makes the device safe. Call it from the [Opener].
//
// It runs at the start and after a crash. If a command has come since it last ran, it
// also runs at the stop, on a halt, after a failed run, when the supervisor falls silent
// or a machine that the node depends on is lost, and when a [Commands] input times out,
// closes or gets a message too late. It may overlap a handler, and then runs again
// after it. Its errors count as those of [Driver.Drive] do.
func (f *SafeCall) Do(makeSafe func() error) {
	f.state.mu.Lock()
	defer f.state.mu.Unlock()
	f.state.drive = func(v engagement) error {
		if v == engaged {
			return nil
		}
		return makeSafe()
	}
}

// Lost says that the device was unplugged or reset. It then takes no command until it
// has been made safe. Do not call it under a lock that the function of [SafeCall.Do] takes.
func (f *SafeCall) Lost(err error) { f.state.noteLoss(err) }

// cover runs a command so that the device is made safe after it, if that is called for
// at any time since it began. A nil SafeCall only runs it.
func (f *SafeCall) cover(command func() error) error {
	if f == nil {
		return command()
	}
	if err := f.state.engage(); err != nil {
		return err
	}
	defer f.state.catchUp()
	return command()
}

// engagement is whether a command has come since the device was last made safe.
type engagement bool

const engaged engagement = true

func (e engagement) String() string {
	if e == engaged {
		return "a command"
	}
	return "the safe state"
}

type failsafe struct{ *safeState[engagement] }

func (f failsafe) attach(r *runtime) {
	f.fail = r.end
	f.warn = func(lost error) { r.logLoss("", lost) }
}

func (f failsafe) finish() { f.stop() }

func (f failsafe) engage() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.refusal(); err != nil {
		return err
	}
	if f.lost != nil && f.carryOut() != nil {
		return Errorf(Transient, "not carried out: %w", f.lost)
	}
	f.command, f.faulted = new(engaged), false
	f.settle(false)
	return nil
}

// catchUp makes the device safe once more, if that was done while a command ran, even
// after the stop. The node does not close its device before its handlers have returned.
func (f failsafe) catchUp() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.current != engaged {
		f.apply(f.safe, f.cause, true, false)
	}
}
