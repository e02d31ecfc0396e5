// Package a2a hands tasks to an agent that speaks A2A 1.0, through the official SDK's client.
// It sends no message twice, and goes to no address but those of its [web.Peer].
package a2a

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"

	"agentkit/bridges/web"
)

const (
	maxAnswer = 16 << 20
	// RequestTime bounds each request but the one that sends a message.
	RequestTime = 20 * time.Second
)

// ErrCard means that the agent's card gives no way to it which may be used.
var ErrCard = errors.New("the agent's card cannot be used")

// Error is the type of every error from a request. It may wrap [ErrCard], a [*web.Error] and an error of the SDK.
type Error struct {
	// Taken is false if the agent cannot have acted on the request.
	Taken bool
	// Answer is set if the agent answered with one of the protocol's errors.
	Answer *sdk.Error

	err error
}

func (e *Error) Error() string { return e.err.Error() }

func (e *Error) Unwrap() error { return e.err }

// Agent is the way to an agent. It is safe for concurrent use.
type Agent struct {
	peer web.Peer
	http *http.Client
}

// New returns the agent whose card is at the peer's first origin: at that whole
// address, or at the usual path if it has none. A second one replaces the card's endpoint.
func New(peer web.Peer) (*Agent, error) {
	peer.MaxSize = maxAnswer
	client, err := peer.Client()
	return &Agent{peer: peer, http: client}, err
}

// Close ends the idle connections.
func (a *Agent) Close() error {
	a.http.CloseIdleConnections()
	return nil
}

// Session is an agent as its card describes it now.
type Session struct{ client *a2aclient.Client }

// Open reads the card.
func (a *Agent) Open(ctx context.Context) (*Session, error) {
	card, err := request(ctx, RequestTime, func(ctx context.Context) (*sdk.AgentCard, error) {
		return agentcard.NewResolver(a.http).Resolve(ctx, a.peer.Origins[0].String())
	})
	if e, failed := errors.AsType[*Error](err); failed {
		if _, known := errors.AsType[*web.Error](err); !known && ctx.Err() == nil {
			e.err = fmt.Errorf("%w: it is not the JSON of an agent card", ErrCard)
		} else {
			e.err = fmt.Errorf("reading the agent's card: %w", e.err)
		}
		e.Taken = false
		return nil, e
	}
	endpoints, err := a.endpoints(card)
	if err != nil {
		return nil, &Error{err: fmt.Errorf("%w: %w", ErrCard, err)}
	}
	client, err := a2aclient.NewFromEndpoints(ctx, endpoints,
		a2aclient.WithDefaultsDisabled(), a2aclient.WithJSONRPCTransport(a.http), a2aclient.WithRESTTransport(a.http))
	if err != nil {
		return nil, &Error{err: fmt.Errorf("%w: %w", ErrCard, errNoBinding)}
	}
	return &Session{client}, nil
}

var errNoBinding = errors.New("it offers neither JSON-RPC nor HTTP+JSON of A2A 1.0")

// endpoints returns those of the card that may be used.
func (a *Agent) endpoints(card *sdk.AgentCard) ([]*sdk.AgentInterface, error) {
	spoken := slices.DeleteFunc(card.SupportedInterfaces, func(i *sdk.AgentInterface) bool {
		return i == nil || i.ProtocolBinding != sdk.TransportProtocolJSONRPC && i.ProtocolBinding != sdk.TransportProtocolHTTPJSON
	})
	if len(a.peer.Origins) > 1 && len(spoken) > 0 {
		return moved(spoken, a.peer.Origins[1]), nil
	}
	var allowed []*sdk.AgentInterface
	refusal := errNoBinding
	for _, endpoint := range spoken {
		switch u, err := web.ParseURL(endpoint.URL); {
		case err != nil:
			refusal = errors.New("its endpoint is not an http or https address")
		case a.peer.Allows(u):
			allowed = append(allowed, endpoint)
		default:
			refusal = fmt.Errorf("it names %.200q, which is not where the card is; to send tasks and the token there, give that address as endpoint", endpoint.URL)
		}
	}
	if allowed == nil {
		return nil, refusal
	}
	return allowed, nil
}

// moved puts the owner's address in each endpoint. Those that had its path come first, since they know its binding.
func moved(endpoints []*sdk.AgentInterface, to *url.URL) []*sdk.AgentInterface {
	var alike, others []*sdk.AgentInterface
	for _, endpoint := range endpoints {
		if u, err := url.Parse(endpoint.URL); err == nil && u.Path == to.Path {
			alike = append(alike, endpoint)
		} else {
			others = append(others, endpoint)
		}
		endpoint.URL = to.String()
	}
	return append(alike, others...)
}

// Get returns a task as it stands.
func (s *Session) Get(ctx context.Context, id sdk.TaskID) (*sdk.Task, error) {
	return request(ctx, RequestTime, func(ctx context.Context) (*sdk.Task, error) {
		return s.client.GetTask(ctx, &sdk.GetTaskRequest{ID: id, HistoryLength: new(0)})
	})
}

// Cancel asks the agent to stop a task.
func (s *Session) Cancel(ctx context.Context, id sdk.TaskID) (*sdk.Task, error) {
	return request(ctx, RequestTime, func(ctx context.Context) (*sdk.Task, error) {
		return s.client.CancelTask(ctx, &sdk.CancelTaskRequest{ID: id})
	})
}

// request makes one request, within a limit unless that is 0.
func request[T any](ctx context.Context, limit time.Duration, do func(context.Context) (T, error)) (T, error) {
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within %v", limit))
		defer cancel()
	}
	ctx, fate := web.Watch(ctx)
	result, err := do(ctx)
	if err == nil {
		return result, nil
	}
	e := &Error{Taken: fate.Taken(), err: err}
	switch failure := fate.Failure(); {
	case errors.As(err, &e.Answer) && (failure == nil || failure.Status == http.StatusBadRequest || failure.Status == http.StatusConflict || errors.Is(err, sdk.ErrTaskNotFound)):
		// HTTP+JSON gives the protocol's errors these statuses.
	case failure != nil:
		e.Answer, e.err = nil, failure
	case ctx.Err() != nil:
		e.err = context.Cause(ctx)
	}
	return result, e
}
