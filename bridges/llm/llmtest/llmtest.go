// Package llmtest is a scripted model server, for tests only. It is a simulator: it
// speaks the OpenAI-compatible format on loopback, and no model is behind it.
package llmtest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"agentkit/bridges/llm"
)

// Model is the name under which [Server.Env] and [Server.Config] offer the server.
const Model = "openai/scripted"

// Turn is one request. Tool names have their dots back. Results, and the user's
// message that follows them, are one message, as the client was given them.
type Turn struct {
	llm.Request
	// Size is that of the request's body, in bytes.
	Size int
	// Index counts the server's requests from 0, with those that were retries.
	Index int
}

// Answer is what the server does with a request.
type Answer struct {
	Text string
	// Calls need only a Name, which may hold dots. Args is sent as it is.
	Calls []llm.Call
	// Stop may be llm.Length or llm.Refused. Otherwise it follows from Calls.
	Stop llm.Stop
	// Usage defaults to a token for every four bytes. With Estimated, none is sent.
	Usage llm.Usage
	// Status, if set, refuses the request, with Text as the error's message.
	Status int
	// RetryAfter is that header. "0" makes the client's retries immediate.
	RetryAfter string
	// Cut ends the stream before the reply is complete.
	Cut bool
	// Raw, if not nil, is the whole body.
	Raw []byte
}

// Server is a running server. It stops with the test.
type Server struct {
	// URL is the base_url.
	URL string

	server *httptest.Server
	// scripting keeps calls of the script apart, and leaves it free to call Turns.
	scripting sync.Mutex
	mu        sync.Mutex
	turns     []Turn
}

// Start serves what script returns. Its calls never overlap, but are not on the
// test's goroutine. A request that a real server would refuse fails the test.
func Start(t testing.TB, script func(Turn) Answer) *Server {
	t.Helper()
	s := &Server{}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the client has gone
		}
		turn := Turn{Size: len(body)}
		if turn.Request, err = decode(body); err != nil {
			t.Errorf("llmtest: a real server would refuse this request: %v", err)
			Answer{Status: http.StatusBadRequest, Text: err.Error()}.write(w, turn)
			return
		}
		s.scripting.Lock()
		defer s.scripting.Unlock()
		s.mu.Lock()
		turn.Index = len(s.turns)
		s.turns = append(s.turns, turn)
		s.mu.Unlock()
		script(turn).write(w, turn)
	})
	s.server = httptest.NewServer(mux)
	s.URL = s.server.URL + "/v1"
	t.Cleanup(s.Close)
	return s
}

// Env returns the NAME=VALUE pairs that make this server the default model. They
// also replace any real key.
func (s *Server) Env() []string {
	return []string{"AGENTKIT_MODEL=" + Model, "OPENAI_BASE_URL=" + s.URL, "OPENAI_API_KEY=scripted-key"}
}

// Config returns the config that chooses this server.
func (s *Server) Config() llm.Config { return llm.Config{Model: Model, BaseURL: s.URL} }

// Turns returns the requests so far.
func (s *Server) Turns() []Turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.turns)
}

// Close stops the server before the test ends.
func (s *Server) Close() { s.server.Close() }
