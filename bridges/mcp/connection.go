package mcp

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentkit/bridges/web"
	"agentkit/internal/version"
)

// lastWithHandshake is the newest revision that begins with initialize.
const lastWithHandshake = "2025-11-25"

// connection is one session with the server.
type connection struct {
	session *sdk.ClientSession
	// child is nil for a server at an address.
	child *child
	// calls counts the tools that are at work.
	calls atomic.Int32
}

// dial starts a session. An empty revision asks for the newest that the server has.
func (s *Server) dial(ctx context.Context, revision string) (_ *connection, err error) {
	c := &connection{}
	var transport sdk.Transport = &sdk.StreamableClientTransport{
		Endpoint: s.options.URL, HTTPClient: s.http, DisableStandaloneSSE: true, MaxEventSize: maxMessage,
	}
	if s.http == nil {
		if c.child, err = startChild(s.options.Program, s.options.Patience, s.options.Log); err != nil {
			return nil, &Error{Stage: Unstartable, err: err}
		}
		transport = c.child.transport()
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "agentkit", Version: version.Release}, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{}, MultiRoundTrip: &sdk.MultiRoundTripOptions{Disabled: true},
	})
	client.AddSendingMiddleware(adjust(s.options.Patience / 2))
	ctx, fate := web.Watch(ctx)
	if c.session, err = client.Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: revision}); err != nil {
		defer c.close()
		return nil, s.unsent(ctx, c, fate, err)
	}
	return c, nil
}

// adjust keeps the SDK from caching the list of tools, and from waiting
// for ever on an older server that ignores a request which it does not know.
func adjust(discoverWait time.Duration) sdk.Middleware {
	return func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method == "server/discover" {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, discoverWait)
				defer cancel()
			}
			result, err := next(ctx, method, request)
			if list, ok := result.(*sdk.ListToolsResult); ok && list != nil {
				list.TTLMs = 0
			}
			return result, err
		}
	}
}

func (c *connection) close() {
	if c.child != nil {
		_ = c.child.Close()
	}
	if c.session != nil {
		_ = c.session.Close() // a server that is not told drops the session in time
	}
}

// isAnswer reports whether an error is the server's answer. The SDK gives its own errors these two codes.
func isAnswer(err error) bool {
	const closing, rejected = -32004, -32005
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && answer.Code != closing && answer.Code != rejected
}

// explain gives the reason for an error of the SDK in our own words, or nil if it knows none.
func (c *connection) explain(ctx context.Context, fate *web.Fate, err error) error {
	switch failure := fate.Failure(); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, errTooMany):
		return errTooMany
	case failure != nil:
		return failure
	case c.child != nil && !isAnswer(err):
		return c.child.failure()
	}
	return nil
}
