package a2a

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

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

// checkQuery names the parameter, where the SDK would say only "invalid request".
func checkQuery(query url.Values) *a2a.Error {
	for _, p := range []struct {
		name, form string
		parse      func(string) error
	}{
		{"pageSize", "a whole number", parses(strconv.Atoi)},
		{"historyLength", "a whole number", parses(strconv.Atoi)},
		{"includeArtifacts", "true or false", parses(strconv.ParseBool)},
		{"statusTimestampAfter", "a time such as 2030-01-31T12:00:00Z", func(text string) error { return new(time.Time).UnmarshalText([]byte(text)) }},
	} {
		if text := query.Get(p.name); text != "" && p.parse(text) != nil {
			return refusal(a2a.ErrInvalidParams, "%s is %.40q, and must be %s", p.name, text, p.form)
		}
	}
	return checkStatus(query.Get("status"))
}

func parses[T any](parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		_, err := parse(text)
		return err
	}
}

// rpcCode knows only the errors that a binding makes itself.
func rpcCode(err *a2a.Error) int {
	switch {
	case errors.Is(err, a2a.ErrVersionNotSupported):
		return -32009
	case errors.Is(err, a2a.ErrInvalidRequest):
		return -32600
	}
	return -32602
}

func readRPC(r *http.Request, body []byte) request {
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
	case r.Method != http.MethodPost:
		read.fault = refusal(a2a.ErrInvalidRequest, "JSON-RPC requests are sent with POST; the agent card is at /.well-known/agent-card.json")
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
	read := request{body: body, fault: checkQuery(r.URL.Query()), refuse: func(w http.ResponseWriter, err *a2a.Error) {
		status := "INVALID_ARGUMENT"
		if errors.Is(err, a2a.ErrVersionNotSupported) {
			status = "FAILED_PRECONDITION"
		}
		writeStatus(w, http.StatusBadRequest, status, err.Message, []any{err.ErrorInfo()})
	}}
	if r.Method == http.MethodPost && strings.HasPrefix(r.URL.Path, root+"/message:") {
		if err := json.Unmarshal(body, new(a2a.SendMessageRequest)); err != nil {
			read.fault = refusal(a2a.ErrInvalidParams, "the body is not a SendMessageRequest: %.300v", err)
		}
	}
	return read
}

type object = map[string]any

// writeStatus answers with an error in the form of HTTP+JSON.
func writeStatus(w http.ResponseWriter, code int, status, message string, details any) {
	writeJSON(w, code, object{"error": object{"code": code, "status": status, "message": message, "details": details}})
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the client has gone
}
