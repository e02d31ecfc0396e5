package node

import (
	"errors"
	"fmt"
	"strings"

	pb "agentkit/proto/agentkit/v1"
)

// ErrDone finishes the node successfully, when an input's handler or work under [Go] returns it.
var ErrDone = errors.New("the node is done")

// Class tells the caller of an action what it can do about a failure.
//
// An error with no class counts as Transient for an action that is harmless to
// repeat, and as Unknown for any other.
type Class int32

// The classes of error.
const (
	// Invalid means that the request is wrong.
	Invalid = Class(pb.ErrorClass_ERROR_CLASS_INVALID)
	// Denied means that the caller may not do this now.
	Denied = Class(pb.ErrorClass_ERROR_CLASS_DENIED)
	// Transient means that nothing was done, and trying again may work.
	Transient = Class(pb.ErrorClass_ERROR_CLASS_TRANSIENT)
	// Business means that the target refused.
	Business = Class(pb.ErrorClass_ERROR_CLASS_BUSINESS)
	// Perception means that the target was not found, or not clearly.
	Perception = Class(pb.ErrorClass_ERROR_CLASS_PERCEPTION)
	// Fatal means that trying again will not help. From an input's handler, it fails the node.
	Fatal = Class(pb.ErrorClass_ERROR_CLASS_FATAL)
	// Unknown means that the action may or may not have been performed.
	Unknown = Class(pb.ErrorClass_ERROR_CLASS_UNKNOWN)
)

// String returns the class as users see it, such as "transient".
func (c Class) String() string {
	return strings.ToLower(strings.TrimPrefix(pb.ErrorClass(c).String(), "ERROR_CLASS_"))
}

// Errorf is [fmt.Errorf] with a class.
func Errorf(class Class, format string, args ...any) error {
	return classified{error: fmt.Errorf(format, args...), class: class}
}

// ClassOf returns the class that [Errorf] gave err, or the zero Class.
func ClassOf(err error) Class {
	c, _ := errors.AsType[classified](err)
	return c.class
}

type classified struct {
	error
	class Class
}

func (c classified) Unwrap() error { return c.error }
