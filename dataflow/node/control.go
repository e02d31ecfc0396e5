package node

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"agentkit/dataflow/bus"
	"agentkit/internal/version"
	pb "agentkit/proto/agentkit/v1"
)

const (
	helloInterval = 500 * time.Millisecond
	// heartbeatLimit is how long a node that takes commands trusts a silent supervisor.
	heartbeatLimit = 3 * time.Second
	// maxErrorText keeps a runaway error message within what the bus will carry.
	maxErrorText = 8 << 10
)

// join describes the node to its supervisor, and waits to be let in.
func (r *runtime) join() error {
	if err := bus.Listen(r.conn, r.conn.Control(r.id), r.onControl); err != nil {
		return err
	}
	for {
		// A hello that is lost is sent again.
		_ = r.conn.Post(r.conn.Report(r.id), &pb.Report{
			Phase: pb.Phase_PHASE_DECLARED, Beacon: r.clock.Beacon(), Pid: int64(os.Getpid()),
			Version: version.Current(), Description: r.decl.description,
		})
		select {
		case <-r.changed:
			return nil
		case <-r.ctx.Done():
			return context.Cause(r.ctx)
		case <-time.After(helloInterval):
		}
	}
}

// onControl does what cannot wait, and leaves all that needs the bus to keepInTouch.
func (r *runtime) onControl(_ string, control *pb.Control) {
	if control.GetBoot() != r.clock.Boot() {
		return
	}
	if control.GetRefusal() != "" {
		r.end(errors.New(control.GetRefusal()))
		return
	}
	r.inbox.Pulse()
	r.inbox.DropLate(control.GetDropLate())
	r.mu.Lock()
	defer r.mu.Unlock()
	previous := r.control
	r.control, r.heard = control, time.Now()
	guards := r.decl.guards
	if previous == nil || control.GetEpoch() != previous.GetEpoch() {
		r.clock.SetEpoch(control.GetEpoch())
		r.calls.cancel(errHalted, func(c *call) bool { return c.action.changes() })
		guards.each(func(g guarded) { g.setHalted(control.GetHalted()) })
	}
	if cutOff := control.GetCutOff(); cutOff != previous.GetCutOff() {
		if cutOff {
			r.calls.cancel(errCutOff, func(c *call) bool { return c.action.changes() })
		}
		guards.each(func(g guarded) { g.setCutOff(cutOff) })
	}
	if control.GetStopping() {
		r.stop()
		r.calls.cancel(errStopping, func(*call) bool { return true })
	}
	if len(guards) > 0 {
		guards.setOrphaned(false)
		if r.watchdog == nil {
			r.watchdog = time.AfterFunc(heartbeatLimit, func() { guards.setOrphaned(true) })
		}
		r.watchdog.Reset(heartbeatLimit)
	}
	r.askReport()
}

func (r *runtime) stopWatchdog() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.watchdog != nil {
		r.watchdog.Stop()
	}
}

func (r *runtime) askReport() {
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

// keepInTouch follows the supervisor's wishes and reports to it, while the node is open.
func (r *runtime) keepInTouch() {
	beat := time.NewTimer(bus.BeaconInterval)
	defer beat.Stop()
	var busy stopwatch
	closed := 0
	for {
		r.mu.Lock()
		control, beacon, halt := r.control, r.clock.Beacon(), r.plead()
		r.mu.Unlock()
		if err := r.followReceivers(control); err != nil {
			r.end(err)
			return
		}
		// A driver that hangs holds this up, and the supervisor sees the silence.
		unconfirmed := r.decl.guards.firstUnconfirmed()
		if len(control.GetClosed()) > closed && r.inbox.Sync(r.ctx) == nil {
			closed = len(control.GetClosed())
			for _, input := range control.GetClosed() {
				r.inbox.CloseInput(input.GetInput(), input.GetFailed())
			}
		}
		r.inbox.Beacon()
		if r.decl.guards.anyFailed() {
			return // the node is ending, and a report of this epoch would confirm a halt
		}
		// The next report makes up for one that is lost.
		_ = r.conn.Post(r.conn.Report(r.id), &pb.Report{
			Phase: pb.Phase_PHASE_READY, Beacon: beacon, Inputs: r.inbox.Reports(), Unconfirmed: unconfirmed, Halt: halt,
			Busy: durationpb.New(busy.read(r.handled.Load(), r.sending.Load() > 0)),
		})
		// Counted from the last report, so that the answer to a heartbeat saves one.
		if beat.Stop(); r.takesCommands() || r.inbox.NeedsBeacons() {
			beat.Reset(bus.BeaconInterval)
		}
		select {
		case <-r.changed:
		case <-beat.C:
		case <-r.ctx.Done():
			return
		}
	}
}

// followReceivers lets the node send only once its senders know who listens.
func (r *runtime) followReceivers(control *pb.Control) error {
	for _, out := range r.decl.outputs {
		out.sender.SetGone(control.GetGone())
		if rewiring := control.GetRewiring(); rewiring != nil {
			if err := out.sender.SetReceivers(rewiring.GetReceivers()); err != nil {
				return err
			}
		}
	}
	if control.GetStarted() {
		r.start()
	}
	return nil
}

func (r *runtime) takesCommands() bool {
	for _, a := range r.decl.actions {
		if a.changes() {
			return true
		}
	}
	return slices.ContainsFunc(r.wired, func(in *inlet) bool { return in.vet != nil })
}

// stopwatch times the current handler by sampling, which costs the handlers nothing.
type stopwatch struct {
	handled uint64
	since   time.Time
}

func (s *stopwatch) read(handled uint64, sending bool) time.Duration {
	if handled != s.handled || handled%2 == 0 || sending {
		s.handled, s.since = handled, time.Now()
	}
	return time.Since(s.since)
}

// reportEnd also makes sure that the server has the node's last messages before it exits.
func (r *runtime) reportEnd(err error, needsFix bool) {
	report := &pb.Report{Phase: pb.Phase_PHASE_ENDED, Beacon: r.clock.Beacon(), Inputs: r.inbox.Reports(), NeedsFix: needsFix}
	if err != nil {
		report.Error = errorText(err)
	}
	if r.conn.Post(r.conn.Report(r.id), report) == nil {
		_ = r.conn.Sync(context.WithoutCancel(r.ctx))
	}
}

// errorText returns err's message in a form that a protobuf string can hold.
func errorText(err error) string {
	text := err.Error()
	if len(text) > maxErrorText {
		text = text[:maxErrorText] + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
