package mcp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentkit/bridges/web"
	"agentkit/internal/process"
)

// Options say how to reach a server: at URL if that is set, and else by starting Program.
type Options struct {
	Program process.Spec
	URL     string
	Peer    web.Peer
	// Patience is the time that the server has to start and to list its tools.
	Patience time.Duration
	// Log gets what the program prints, and the errors that may hold the server's words.
	Log *slog.Logger
}

// Stage is how far a request came.
type Stage int

// The stages.
const (
	// Unsent means that the tool was not called.
	Unsent Stage = iota
	// Unstartable means that the program could not be started.
	Unstartable
	// Declined means that the server found the call wrong.
	Declined
	// Sent means that the tool may have done its work.
	Sent
)

// Error is the type of every error from a [Server]. It may wrap [ErrChanged], [ErrGone] or a [*web.Error].
type Error struct {
	Stage Stage
	err   error
}

func (e *Error) Error() string { return e.err.Error() }

func (e *Error) Unwrap() error { return e.err }

// Server connects when it is needed, and again after a failure. It is safe for concurrent use.
type Server struct {
	options Options
	http    *http.Client
	// turn holds the current connection, which may be nil, while nobody is changing it.
	turn    chan *connection
	closing sync.WaitGroup
}

// New connects to nothing yet.
func New(o Options) (s *Server, err error) {
	s = &Server{options: o, turn: make(chan *connection, 1)}
	s.turn <- nil
	if o.Peer.MaxSize = maxMessage; o.URL != "" {
		s.http, err = o.Peer.Client()
	}
	return s, err
}

// Close ends the session, and the program. No call may be in progress.
func (s *Server) Close() error {
	if c := <-s.turn; c != nil {
		c.close()
	}
	s.turn <- nil
	if s.closing.Wait(); s.http != nil {
		s.http.CloseIdleConnections()
	}
	return nil
}

// Tools returns what the server offers now.
func (s *Server) Tools(ctx context.Context) ([]Tool, error) {
	_, tools, err := s.list(ctx)
	return tools, err
}

// Call calls a tool once, if the server still describes it as it was accepted. It asks every time,
// since a server need not say that its list has changed. The timeout is for the tool alone.
func (s *Server) Call(ctx context.Context, accepted Tool, arguments any, timeout time.Duration) (*sdk.CallToolResult, error) {
	c, tools, err := s.list(ctx)
	if err != nil {
		return nil, err
	}
	if err := Verify(accepted, tools); err != nil {
		return nil, &Error{Stage: Unsent, err: err}
	}
	c.calls.Add(1)
	defer c.calls.Add(-1)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no result within %v", timeout))
	defer cancel()
	ctx, fate := web.Watch(ctx)
	result, err := c.session.CallTool(ctx, &sdk.CallToolParams{Name: accepted.Name, Arguments: arguments})
	if err == nil {
		return result, nil
	}
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok && (answer.Code == jsonrpc.CodeInvalidParams || answer.Code == jsonrpc.CodeMethodNotFound) {
		return nil, &Error{Stage: Declined, err: answer}
	}
	stage := Sent
	if c.child == nil && !fate.Taken() {
		stage = Unsent
	}
	if reason := c.explain(ctx, fate, err); reason != nil {
		err = reason
	}
	return nil, &Error{Stage: stage, err: err}
}

// list starts afresh, once, if the connection that it finds has died or hangs.
func (s *Server) list(ctx context.Context) (*connection, []Tool, error) {
	for {
		c, fresh, err := s.connect(ctx)
		if err != nil {
			return nil, nil, err
		}
		patient, cancel := s.patient(ctx)
		watched, fate := web.Watch(patient)
		tools, err := listTools(watched, c.session)
		if err != nil {
			err = s.unsent(watched, c, fate, err)
		}
		cancel()
		switch {
		case err == nil, ctx.Err() != nil:
			return c, tools, err
		case c.calls.Load() > 0 && (c.child == nil || !c.child.ends(0)):
			return nil, nil, err // it may only be busy, and to end it would cut those calls short
		}
		if s.drop(c); fresh {
			return nil, nil, err
		}
		s.options.Log.Warn("connecting to the server again: " + err.Error())
	}
}

func (s *Server) patient(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, s.options.Patience, fmt.Errorf("the server did not answer within %v", s.options.Patience))
}

func (s *Server) connect(ctx context.Context) (c *connection, fresh bool, err error) {
	ctx, cancel := s.patient(ctx)
	defer cancel()
	select {
	case c = <-s.turn:
		defer func() { s.turn <- c }()
	case <-ctx.Done():
		return nil, false, &Error{Stage: Unsent, err: context.Cause(ctx)}
	}
	if c != nil {
		return c, false, nil
	}
	s.closing.Wait() // the old program may hold what the new one needs
	c, err = s.dial(ctx, "")
	if e, failed := errors.AsType[*Error](err); failed && e.Stage == Unsent && s.http == nil && ctx.Err() == nil {
		c, err = s.dial(ctx, lastWithHandshake) // some older programs die of a request that they do not know
	}
	return c, true, err
}

func (s *Server) drop(failed *connection) {
	current := <-s.turn
	if current == failed {
		current = nil
		s.closing.Go(failed.close)
	}
	s.turn <- current
}

// unsent words an error from before a call, which must not repeat what the server said.
func (s *Server) unsent(ctx context.Context, c *connection, fate *web.Fate, err error) error {
	reason := c.explain(ctx, fate, err)
	if reason == nil {
		logLine(s.options.Log, []byte(err.Error()), len(err.Error()) > maxLogLine)
		reason = errors.New("the server did not answer as an MCP server with tools does; the log says more")
	}
	return &Error{Stage: Unsent, err: reason}
}
