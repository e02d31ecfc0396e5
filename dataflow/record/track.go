package record

import (
	"slices"
	"time"

	pb "agentkit/proto/agentkit/v1"
)

// Joined says how far an output's sender had come when the recorder began to listen.
type Joined int

// The moments at which a recorder can join.
const (
	// Before it had started.
	Before Joined = iota
	// During its first life. Its sequence numbers tell how late that is.
	During
	// After a life of it had ended.
	After
)

// track follows one output's sequence numbers, to find what is missing.
type track struct {
	source string
	joined Joined
	remote bool

	heard, wasDeaf bool
	boot, sequence uint64
	// settled is set while the sender's last word is that sequence is its last message.
	settled bool
	// answered is set once it has been heard after the end of the recording.
	answered bool
	// gaps wait for the next message that there is room for. Each reason is there once.
	gaps []Gap
	// at is the time of its last entry.
	at time.Duration
}

// follow takes a message or a probe.
func (t *track) follow(e *pb.Envelope) {
	before := e.GetSequence()
	if !e.GetProbe() {
		if before == 0 {
			return // injected
		}
		before--
	}
	reason := Lost
	switch {
	case !t.heard && t.joined != Before:
		reason = Late
	case t.heard && e.GetBoot() != t.boot:
		t.miss(Restart, 0)
		t.sequence, t.settled = 0, false
	}
	if before > t.sequence {
		t.miss(reason, before-t.sequence)
	}
	t.settled = e.GetProbe() && (!e.GetRollCall() || t.settled && before == t.sequence)
	t.heard, t.boot, t.sequence = true, e.GetBoot(), max(t.sequence, e.GetSequence())
}

func (t *track) miss(reason Reason, messages uint64) {
	if i := slices.IndexFunc(t.gaps, func(g Gap) bool { return g.Reason == reason }); i >= 0 {
		t.gaps[i].Missing += messages
	} else {
		t.gaps = append(t.gaps, Gap{Reason: reason, Missing: messages})
	}
}

// confirmed reports whether nothing can be missing at the end that is not counted. A sender is
// over if the flow has said so, by the same way that all its frames have come.
func (t *track) confirmed(over bool) bool {
	return t.answered || over && (t.settled || !t.heard && !t.wasDeaf && t.joined != During)
}
