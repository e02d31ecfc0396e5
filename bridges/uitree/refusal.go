package uitree

import "fmt"

// Cause says why a screen did not do what it was asked.
type Cause int

// The causes.
const (
	// NotFound, Unready and Obscured may pass by themselves, so a caller tries again until its time is up.
	NotFound Cause = iota + 1
	// Unready means that the element is disabled, moving or out of reach.
	Unready
	// Obscured means that something else would take the gesture.
	Obscured
	// Stale means that the element is gone for good.
	Stale
	// Ambiguous means that several elements fit.
	Ambiguous
	// Malformed means that the request makes no sense for the element or the screen.
	Malformed
	// Forbidden means that the screen's settings do not allow it.
	Forbidden
	// Declined means that the program on the screen said no.
	Declined
	// Unavailable means that the screen cannot be reached just now.
	Unavailable
)

// Refusal is an error after which nothing was done. After any other error from a
// gesture, its outcome is unknown.
type Refusal struct {
	Cause   Cause
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// Refuse returns a [Refusal].
func Refuse(cause Cause, format string, args ...any) error {
	return &Refusal{cause, fmt.Sprintf(format, args...)}
}
