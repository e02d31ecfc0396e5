package node

import (
	"fmt"
	"time"

	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// Commands declares an input whose messages change the world, such as lines for a
// motor controller. Its handler gets no message that is stale by the rules of
// docs/safety.md, and none while the flow is halted or stopping, or the node is cut off
// or has lost its supervisor.
func Commands[T any](d *Decl, name, summary string) *In[T] {
	in := Input[T](d, name, summary)
	wire := commandWire{decl: d, in: &in.inlet}
	in.watcher = wire
	in.vet = func(e *pb.Envelope) error {
		_, err := in.decode(value.In(e))
		if err == nil {
			if err = in.fresh(e); err != nil {
				wire.makeSafe()
			}
		}
		return err
	}
	in.around = func(handle func() error) error {
		if in.event.Missed > 0 {
			wire.makeSafe()
		}
		refused := true
		run := func() error {
			if err := in.mayCommand(); err != nil {
				return err
			}
			refused = false
			return handle()
		}
		err := d.failsafe.cover(run)
		if refused {
			wire.makeSafe()
			in.refuse(err)
			return nil
		}
		return err
	}
	return in
}

// commandWire makes the node safe when its commands stop coming, or one is missed:
// a lost "stop" may be the last word of its sender.
type commandWire struct {
	decl *Decl
	in   *inlet
}

func (w commandWire) checkWire() {
	if w.in.runtime.inbox.TimedOut(w.in.name) {
		w.makeSafe()
	}
}

func (w commandWire) wireClosed(_, _ bool) { w.makeSafe() }

func (w commandWire) makeSafe() {
	if f := w.decl.failsafe; f != nil {
		f.state.release()
	}
}

func (in *inlet) mayCommand() error {
	r := in.runtime
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.control.GetHalted():
		return errHalted
	case r.stopping.Err() != nil:
		return errStopping
	case r.control.GetCutOff():
		return errCutOff
	case time.Since(r.heard) > heartbeatLimit: // a direct edge needs no server, but a halt does
		return errOrphaned
	}
	return in.stillFresh()
}

func (in *inlet) fresh(e *pb.Envelope) error { return in.runtime.clock.CheckMessage(e) }

// stillFresh checks the message that the handler is working on.
func (in *inlet) stillFresh() error { return in.fresh(in.event.Envelope) }

// refuse drops the message that the handler is working on.
func (in *inlet) refuse(why error) {
	in.Drop()
	in.logRefusal(why)
}

func (in *inlet) logRefusal(why error) {
	in.runtime.log.Warn(fmt.Sprintf("refused a command from %s: %v", in.source(), why))
}
