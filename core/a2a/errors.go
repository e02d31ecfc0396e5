package a2a

import (
	"fmt"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"agentkit/core/catalog"
	"agentkit/core/task"
)

// refusal returns an error of one of A2A's kinds.
func refusal(kind error, format string, args ...any) *a2a.Error {
	return a2a.NewError(kind, fmt.Sprintf(format, args...))
}

// translate gives an error of the core the kind that A2A has for it. Its class goes along,
// since A2A does not tell a limit that will pass from a fault.
func translate(err error) *a2a.Error {
	e, kind := catalog.Classify(err), a2a.ErrInternalError
	switch e.Class {
	case catalog.Invalid:
		kind = a2a.ErrInvalidParams
	case catalog.Denied:
		kind = a2a.ErrUnauthorized
	case task.NotFound:
		kind = a2a.ErrTaskNotFound
	case task.WrongState:
		kind = a2a.ErrUnsupportedOperation
	}
	return a2a.NewError(kind, e.Message).WithErrorInfoMeta(map[string]string{"class": string(e.Class)})
}
