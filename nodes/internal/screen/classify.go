package screen

import (
	"errors"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
)

// Classify gives a [uitree.Refusal] its class. It returns any other error, and one
// that has a class already, as it is.
func Classify(err error) error {
	if node.ClassOf(err) != 0 {
		return err
	}
	var class node.Class
	switch causeOf(err) {
	case uitree.NotFound, uitree.Unready, uitree.Obscured, uitree.Stale, uitree.Ambiguous:
		class = node.Perception
	case uitree.Malformed:
		class = node.Invalid
	case uitree.Forbidden:
		class = node.Denied
	case uitree.Declined:
		class = node.Business
	case uitree.Unavailable:
		class = node.Transient
	default:
		return err
	}
	return node.Errorf(class, "%w", err)
}

// causeOf returns 0 unless err is a refusal.
func causeOf(err error) uitree.Cause {
	if refusal, ok := errors.AsType[*uitree.Refusal](err); ok {
		return refusal.Cause
	}
	return 0
}

// refusal makes one of an error from a step that comes before the gesture, so that
// the outcome is not taken for unknown.
func refusal(err error) error {
	if _, sent := errors.AsType[Midway](err); sent || err == nil || causeOf(err) != 0 {
		return err
	}
	return uitree.Refuse(uitree.Unavailable, "the screen did not answer: %v", err)
}

func malformed(format string, args ...any) error {
	return Classify(uitree.Refuse(uitree.Malformed, format, args...))
}
