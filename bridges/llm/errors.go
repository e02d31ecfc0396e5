package llm

import (
	"errors"
	"fmt"
	"time"
)

// ErrNoModel is the error of [New] when nothing names a model.
var ErrNoModel = errors.New("no model is set: set AGENTKIT_MODEL, or model in the node's config, to PROVIDER/NAME, " +
	"such as ollama/qwen3:8b; the providers are " + providerNames)

// Cause is why a request failed.
type Cause int

// The causes.
const (
	// BadRequest means that the request, the model's name or the address is wrong.
	BadRequest Cause = iota
	// Auth means that the key is missing, refused or out of credit, or that the
	// server's certificate was not accepted.
	Auth
	// RateLimited means that the provider asks for fewer requests.
	RateLimited
	// Unavailable means that the server was not reached, failed or did not answer.
	Unavailable
	// Cut means that an answer began, and did not arrive whole and readable.
	Cut
	// TooLong means that the request does not fit the model's context.
	TooLong
	// NoTools means that the model takes no tools.
	NoTools
	// NoImages means that the model takes no images.
	NoImages
)

// Error is a failed request. It never holds the key.
type Error struct {
	Cause Cause
	// Status is the HTTP status of a refusal, or the one that an error inside a
	// stream stands for. It is 0 for any other failure.
	Status  int
	Message string

	// final is true where trying again is of no use, whatever the cause.
	final bool
	// wait is how long the server asked to be left alone, if waitSet.
	wait    time.Duration
	waitSet bool
	// said is the server's own words, in lower case. It may hold the key, so
	// [chain] hands out a copy without it.
	said string
}

func (e *Error) Error() string { return e.Message }

func (e *Error) passing() bool {
	return !e.final && (e.Cause == RateLimited || e.Cause == Unavailable || e.Cause == Cut)
}

func failure(cause Cause, format string, args ...any) *Error {
	return &Error{Cause: cause, Message: fmt.Sprintf(format, args...)}
}

func finalFailure(cause Cause, format string, args ...any) *Error {
	e := failure(cause, format, args...)
	e.final = true
	return e
}
