package a2a

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"agentkit/core/client"
)

// binding stands before one of the SDK's transports, and refuses what that would let by or
// would not explain. It would tell a client of A2A 0.3 only that there is no such method.
type binding struct {
	read func(r *http.Request, body []byte) request
	next http.Handler
}

// request is what a binding has read of one.
type request struct {
	// body is what the transport is given.
	body  []byte
	fault *a2a.Error
	// refuse answers with an error in the binding's form.
	refuse func(http.ResponseWriter, *a2a.Error)
}

func (b binding) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if _, known := client.IdentityOf(r.Context()); !known {
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "send a token, as Authorization: Bearer TOKEN", http.StatusUnauthorized)
		return
	}
	body, err := io.ReadAll(r.Body) // the listener bounds it
	if err != nil {
		status := http.StatusBadRequest
		if _, large := errors.AsType[*http.MaxBytesError](err); large {
			status = http.StatusRequestEntityTooLarge
		}
		http.Error(w, err.Error(), status)
		return
	}
	read := b.read(r, body)
	if fault := cmp.Or(checkVersion(r), read.fault); fault != nil {
		read.refuse(w, fault)
		return
	}
	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(read.body))
	// With this, a stream that fails before its first event is a plain error, with its HTTP status.
	r.Header.Add("Accept", "application/json")
	b.next.ServeHTTP(w, r)
}

// checkVersion follows the specification: no version means 0.3, and a patch number counts for nothing.
func checkVersion(r *http.Request) *a2a.Error {
	asked := cmp.Or(r.Header.Get(a2a.SvcParamVersion), r.URL.Query().Get(a2a.SvcParamVersion))
	switch {
	case asked == "":
		return refusal(a2a.ErrVersionNotSupported, "a request with no A2A-Version is A2A 0.3, and this agent speaks only 1.0; use a 1.0 client, which sends the header A2A-Version: 1.0")
	case !strings.HasPrefix(asked+".", string(a2a.Version)+"."):
		return refusal(a2a.ErrVersionNotSupported, "A2A-Version is %.20q, and this agent speaks only 1.0", asked)
	}
	return nil
}

// checkStatus refuses a filter that the SDK would take for none. The JavaScript client sends UNRECOGNIZED for one that is not set.
func checkStatus(name string) *a2a.Error {
	if name == "" || name == "UNRECOGNIZED" || a2a.TaskStateFromString(name).String() == name {
		return nil
	}
	return refusal(a2a.ErrInvalidParams, "status: %.40q is not a state, such as %s", name, a2a.TaskStateWorking)
}

// rpcCode knows only the errors that a binding makes itself.
func rpcCode(err *a2a.Error) int {
	if errors.Is(err, a2a.ErrVersionNotSupported) {
		return -32009
	}
	return -32602
}

func readRPC(_ *http.Request, body []byte) request {
	var call struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Method  string          `json:"method"`
		Params  json.RawMessage `json:"params"`
	}
	read := request{body: body, refuse: func(w http.ResponseWriter, err *a2a.Error) {
		writeJSON(w, http.StatusOK, object{
			"jsonrpc": "2.0", "id": call.ID, "error": object{"code": rpcCode(err), "message": err.Message, "data": []any{err.ErrorInfo()}},
		})
	}}
	switch {
	case json.Unmarshal(body, &call) != nil: // the SDK says what is wrong
	case call.Params == nil: // JSON-RPC lets them be left out, and the SDK does not
		call.Params = json.RawMessage("{}")
		read.body, _ = json.Marshal(call) // it has just been parsed
	case call.Method == "ListTasks":
		var filter struct{ Status string }
		_ = json.Unmarshal(call.Params, &filter) // as above
		read.fault = checkStatus(filter.Status)
	}
	return read
}

func readREST(r *http.Request, body []byte) request {
	read := request{body: body, fault: checkStatus(r.URL.Query().Get("status")), refuse: func(w http.ResponseWriter, err *a2a.Error) {
		status := "INVALID_ARGUMENT"
		if errors.Is(err, a2a.ErrVersionNotSupported) {
			status = "FAILED_PRECONDITION"
		}
		writeJSON(w, http.StatusBadRequest, object{
			"error": object{"code": http.StatusBadRequest, "status": status, "message": err.Message, "details": []any{err.ErrorInfo()}},
		})
	}}
	if r.Method == http.MethodPost && strings.HasPrefix(r.URL.Path, root+"/message:") {
		if err := json.Unmarshal(body, new(a2a.SendMessageRequest)); err != nil {
			read.fault = refusal(a2a.ErrInvalidParams, "the body is not a SendMessageRequest: %.300v", err)
		}
	}
	return read
}

type object = map[string]any

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the client has gone
}
