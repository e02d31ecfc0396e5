// Package webclass gives the errors of HTTP requests their classes.
package webclass

import (
	"errors"
	"net/http"

	"agentkit/bridges/web"
	"agentkit/dataflow/node"
)

// Read classifies the failure of a request that is harmless to repeat.
func Read(err error) error { return classify(err, false) }

// Change classifies the failure of a request that may have changed something.
func Change(err error) error { return classify(err, true) }

func classify(err error, changes bool) error {
	e, ok := errors.AsType[*web.Error](err)
	if !ok {
		return err
	}
	if changes && e.Sent && !declined(e) {
		return node.Errorf(node.Unknown, "%w; the request may have been carried out", err)
	}
	class := node.Business
	switch {
	case e.Cause == web.Malformed:
		class = node.Invalid
	case e.Cause == web.Forbidden:
		class = node.Denied
	case e.Cause == web.Untrusted:
		class = node.Fatal
	case e.Cause == web.Network, e.Status == http.StatusRequestTimeout, e.Status == http.StatusTooManyRequests,
		e.Status >= http.StatusInternalServerError && e.Status != http.StatusNotImplemented:
		class = node.Transient
	}
	return node.Errorf(class, "%w", err)
}

// declined reports whether the server said that it did not carry the request out.
func declined(e *web.Error) bool {
	return e.Cause == web.Refused && !e.Redirected && (e.Status < http.StatusInternalServerError || e.Status == http.StatusNotImplemented)
}
