// Package model gives the errors of language models their classes.
package model

import (
	"context"
	"errors"

	"agentkit/bridges/llm"
	"agentkit/dataflow/node"
)

// Classify classifies an error of [llm.New] or of a [llm.Model]. Asking a model
// changes nothing, so none is Unknown. Nil and a context's errors stay as they are.
func Classify(err error) error {
	if err == nil || node.ClassOf(err) != 0 || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	class := node.Fatal // no model, or one that is set up wrongly
	if e, ok := errors.AsType[*llm.Error](err); ok {
		switch e.Cause {
		case llm.RateLimited, llm.Unavailable, llm.Cut:
			class = node.Transient
		case llm.TooLong:
			class = node.Invalid
		case llm.BadRequest, llm.NoTools, llm.NoImages:
			class = node.Business
		}
	}
	return node.Errorf(class, "%w", err)
}
