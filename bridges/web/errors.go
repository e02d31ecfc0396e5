package web

import (
	"fmt"
	"net/http"
	"strings"
)

// maxExplanation is the longest body that an error repeats. A longer one is left
// out whole: cut, it could end in a part of a secret, which no mask would find.
const maxExplanation = 2 << 10

// Cause is why a request failed.
type Cause int

// The causes.
const (
	// Network means that the server was not reached, or its answer did not arrive whole.
	Network Cause = iota
	// Malformed means that the request cannot be sent as it is.
	Malformed
	// Forbidden means that the host, or its address, is not allowed.
	Forbidden
	// Untrusted means that the server's certificate was not accepted.
	Untrusted
	// Unusable means that the answer is too large, or its redirects do not end.
	Unusable
	// Refused means that the answer's status is not one of success.
	Refused
)

// Error is the type of every error from [Client.Do]. Its text names the host,
// and no other part of the URL.
type Error struct {
	Cause Cause
	// Sent is false if no server can have seen the request.
	Sent bool
	// Redirected is true if the failure came after a first server had answered.
	Redirected bool
	// Status is the answer's, if the cause is Refused.
	Status int

	err error
}

func (e *Error) Error() string { return e.err.Error() }

func (e *Error) Unwrap() error { return e.err }

func failure(cause Cause, format string, args ...any) *Error {
	return &Error{Cause: cause, err: fmt.Errorf(format, args...)}
}

func refusal(r *Response) *Error {
	explanation := strings.TrimSpace(r.Text())
	switch location := r.Header.Get("Location"); {
	case r.Status < http.StatusBadRequest && location != "":
		explanation = "the request was not sent again; use the address " + location
	case len(explanation) > maxExplanation:
		explanation = fmt.Sprintf("(%d bytes of text)", len(explanation))
	}
	status := strings.TrimSpace(fmt.Sprint(r.Status, " ", http.StatusText(r.Status)))
	if explanation != "" {
		status += ": " + explanation
	}
	e := failure(Refused, "%s answered %s", r.URL.Host, status)
	e.Status = r.Status
	return e
}
