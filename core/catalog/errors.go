package catalog

import (
	"errors"
	"fmt"
	"strings"

	pb "agentkit/proto/agentkit/v1"
)

// Class is an error class, by the name that users see.
type Class string

// The classes. docs/cli.md says what each means.
const (
	Invalid    Class = "invalid"
	Denied     Class = "denied"
	Transient  Class = "transient"
	Business   Class = "business"
	Perception Class = "perception"
	Fatal      Class = "fatal"
	Unknown    Class = "unknown"
)

// Error is a failure with its class.
type Error struct {
	Class   Class  `json:"class"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Errorf makes an [Error].
func Errorf(class Class, format string, args ...any) error {
	return &Error{Class: class, Message: fmt.Sprintf(format, args...)}
}

// Classify returns err as an [Error], which is Fatal unless err has a class. It keeps nil.
func Classify(err error) *Error {
	if err == nil {
		return nil
	}
	if classified, ok := errors.AsType[*Error](err); ok {
		return &Error{Class: classified.Class, Message: err.Error()}
	}
	return &Error{Class: Fatal, Message: err.Error()}
}

// ForNode returns err as a node is told it. It keeps nil.
func ForNode(err error) *pb.ActionError {
	if err == nil {
		return nil
	}
	e := Classify(err)
	class := pb.ErrorClass_value["ERROR_CLASS_"+strings.ToUpper(string(e.Class))]
	return &pb.ActionError{Class: pb.ErrorClass(class), Message: strings.ToValidUTF8(e.Message, "\uFFFD")}
}

func fromNode(e *pb.ActionError) error {
	name, known := pb.ErrorClass_name[int32(e.GetClass())]
	class := Class(strings.ToLower(strings.TrimPrefix(name, "ERROR_CLASS_")))
	if !known || e.GetClass() == pb.ErrorClass_ERROR_CLASS_UNSPECIFIED {
		class = Unknown
	}
	return &Error{Class: class, Message: e.GetMessage()}
}
