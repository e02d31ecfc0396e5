package record

import "time"

const (
	// raceWindow is the most time between two messages that a busy node may still take in either order.
	raceWindow = 100 * time.Millisecond
	// raceEffect is for how long after that its outputs may show it.
	raceEffect = 250 * time.Millisecond
)

// races finds where a node may have taken its inputs in another order than they were sent in, which no
// recording shows: where a message follows one from another source closely, and before the node has answered.
type races struct {
	// unanswered is the source of the latest input, if no output has followed it, and sent its time.
	unanswered string
	sent       time.Duration
	// until is when the effect of the latest race is over.
	until    time.Duration
	answered bool
	// seen is set by a race once the node has spoken. Many keep silent until they have heard every input.
	seen bool
}

func (r *races) input(e Entry) {
	if r.unanswered != "" && r.unanswered != e.Source && e.At-r.sent <= raceWindow {
		r.until, r.seen = e.At+raceEffect, r.answered
	}
	r.unanswered, r.sent = e.Source, e.At
}

func (r *races) output() { r.unanswered, r.answered = "", true }

// explain reports whether a race may be why the latest output, sent at that time, differs.
func (r *races) explain(at time.Duration) bool {
	explained := at < r.until
	r.seen = r.seen || explained
	return explained
}
