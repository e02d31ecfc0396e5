package a2a

import (
	"encoding/json"
	"net/http"
	"slices"

	"agentkit/core/catalog"
)

// unavailable turns the HTTP+JSON transport's 500 into a 503 where the error will pass. The SDK has no such kind of error.
func unavailable(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		held := &faultHolder{ResponseWriter: w}
		if next.ServeHTTP(held, r); !held.faulted {
			return
		}
		var body struct {
			Error struct {
				Message string
				Details []object
			}
		}
		_ = json.Unmarshal(held.body, &body) // anything else is passed on as it is
		transient := slices.ContainsFunc(body.Error.Details, func(detail object) bool {
			metadata, _ := detail["metadata"].(object)
			return metadata["class"] == string(catalog.Transient)
		})
		if !transient {
			w.WriteHeader(http.StatusInternalServerError)
			_, _ = w.Write(held.body) // it fails only if the client has gone
			return
		}
		w.Header().Set("Retry-After", "1")
		writeStatus(w, http.StatusServiceUnavailable, "UNAVAILABLE", body.Error.Message, body.Error.Details)
	})
}

// faultHolder holds back an answer with the status 500, and passes any other on.
type faultHolder struct {
	http.ResponseWriter
	faulted bool
	body    []byte
}

func (h *faultHolder) WriteHeader(status int) {
	if h.faulted = status == http.StatusInternalServerError; !h.faulted {
		h.ResponseWriter.WriteHeader(status)
	}
}

func (h *faultHolder) Write(p []byte) (int, error) {
	if !h.faulted {
		return h.ResponseWriter.Write(p)
	}
	h.body = append(h.body, p...)
	return len(p), nil
}

func (h *faultHolder) Flush() {
	_ = http.NewResponseController(h.ResponseWriter).Flush() // as for Write
}
