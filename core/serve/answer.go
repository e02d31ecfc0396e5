package serve

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"agentkit/core/catalog"
	"agentkit/core/task"
)

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // the caller has hung up, and knows it
}

// failure is the body of a refusal. A task has its error under the same key.
type failure struct {
	Error *catalog.Error `json:"error"`
}

func refuse(w http.ResponseWriter, status int, format string, args ...any) {
	class := catalog.Invalid
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		class = catalog.Denied
	case http.StatusNotFound:
		class = task.NotFound
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		class = catalog.Transient
	}
	answer(w, status, failure{&catalog.Error{Class: class, Message: fmt.Sprintf(format, args...)}})
}

// statusOf is for an error after which nothing was done.
func statusOf(err error) int {
	if errors.Is(err, task.ErrTooMany) {
		return http.StatusTooManyRequests
	}
	switch catalog.Classify(err).Class {
	case catalog.Invalid:
		return http.StatusBadRequest
	case catalog.Denied:
		return http.StatusForbidden
	case task.NotFound:
		return http.StatusNotFound
	case task.WrongState:
		return http.StatusConflict
	case catalog.Transient:
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}
