package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentkit/core/client"
)

const sessionHeader = "Mcp-Session-Id"

// Handler serves Streamable HTTP. A client that begins with initialize gets a session,
// and any other request stands alone, as all do from the revision 2026-07-28 on.
type Handler struct {
	find                Finder
	shared              *shared
	sessions            *sessions
	stateful, stateless http.Handler
}

type serverKey struct{}

// NewHandler returns a handler for requests that have a [client.IdentityOf]. It leaves Host and Origin to the listener.
func NewHandler(host client.Host) *Handler {
	pick := func(r *http.Request) *sdk.Server { return r.Context().Value(serverKey{}).(*server).Server }
	return &Handler{
		find:     func(context.Context) (client.Host, error) { return host, nil },
		shared:   newShared(),
		sessions: newSessions(),
		stateful: sdk.NewStreamableHTTPHandler(pick, &sdk.StreamableHTTPOptions{DisableLocalhostProtection: true, MaxRequestBodyBytes: maxMessage}),
		stateless: sdk.NewStreamableHTTPHandler(pick, &sdk.StreamableHTTPOptions{
			DisableLocalhostProtection: true, MaxRequestBodyBytes: maxMessage, Stateless: true, PropagateRequestCancellation: true,
		}),
	}
}

// Close ends every session and request, and returns when the sessions' tasks have ended.
func (h *Handler) Close() { h.sessions.close() }

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	as, known := client.IdentityOf(r.Context())
	switch id := r.Header.Get(sessionHeader); {
	case !known:
		http.Error(w, "this needs a token, which `agentkit token add NAME` makes", http.StatusUnauthorized)
	case id != "":
		h.resume(w, r, as, id)
	case r.Method == http.MethodPost && initializes(r):
		h.begin(w, r, as)
	default:
		s := newServer(h.find, as, h.shared, false, "")
		defer s.close()
		defer context.AfterFunc(r.Context(), s.end)()
		defer context.AfterFunc(h.sessions.life, s.end)()
		h.stateless.ServeHTTP(w, servedBy(r, s))
	}
}

func servedBy(r *http.Request, s *server) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), serverKey{}, s))
}

// initializes looks into the body, and leaves it to be read again. The SDK says what is wrong with a bad one.
func initializes(r *http.Request) bool {
	body, _ := io.ReadAll(io.LimitReader(r.Body, maxMessage+1))
	r.Body = io.NopCloser(bytes.NewReader(body))
	var message struct{ Method string }
	return json.Unmarshal(body, &message) == nil && message.Method == "initialize"
}

// IsHalt reports whether the body of a request is a call of the tool halt.
func IsHalt(body []byte) bool {
	message, _ := jsonrpc.DecodeMessage(body) // what is no message is no request
	request, ok := message.(*jsonrpc.Request)
	var params map[string]any // a struct would also take "Name", which the SDK does not
	return ok && request.Method == "tools/call" && json.Unmarshal(request.Params, &params) == nil && params["name"] == haltTool
}

func (h *Handler) begin(w http.ResponseWriter, r *http.Request, as client.Identity) {
	s, err := h.sessions.add(as, func(id string) *server { return newServer(h.find, as, h.shared, true, id) })
	if err != nil {
		w.Header().Set("Retry-After", "10")
		http.Error(w, err.Error(), http.StatusTooManyRequests)
		return
	}
	defer h.sessions.release(s)
	h.stateful.ServeHTTP(w, servedBy(r, s.server))
	for range s.server.Sessions() {
		return
	}
	h.sessions.remove(s) // the SDK has refused the request
}

func (h *Handler) resume(w http.ResponseWriter, r *http.Request, as client.Identity, id string) {
	s := h.sessions.hold(as, id)
	if s == nil {
		http.Error(w, fmt.Sprintf("%s has no such session; it may have ended, so initialize again", as.Name), http.StatusNotFound)
		return
	}
	defer h.sessions.release(s)
	if r.Method == http.MethodDelete {
		h.sessions.remove(s)
		w.WriteHeader(http.StatusNoContent)
		return
	}
	h.stateful.ServeHTTP(w, servedBy(r, s.server))
}
