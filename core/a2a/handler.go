// Package a2a serves a flow as an A2A 1.0 agent, over JSON-RPC and HTTP+JSON. It keeps
// nothing: tasks, rights and evidence are the core's, and it puts them in A2A's words.
package a2a

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/a2aproject/a2a-go/v2/log"

	"agentkit/core/client"
)

const (
	// root is the JSON-RPC endpoint, and the base of the HTTP+JSON routes.
	root = "/a2a"
	// keepAlive is the longest that a stream is silent.
	keepAlive = 15 * time.Second
)

// NewHandler returns the handler of /a2a, all below it, and the agent card. It sees whole
// paths. Only the card is given to a request with no [client.IdentityOf].
func NewHandler(host client.Host) http.Handler {
	a, option := agent{host}, a2asrv.WithTransportKeepAlive(keepAlive)
	rpc := binding{read: readRPC, next: a2asrv.NewJSONRPCHandler(a, option)}
	rest := binding{read: readREST, next: unavailable(http.StripPrefix(root, a2asrv.NewRESTHandler(a, option)))}

	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/agent-card.json", a.serveCard)
	mux.HandleFunc("GET /.well-known/agent.json", a.serveCard)
	mux.Handle(root, rpc)
	mux.Handle(root+"/{$}", rpc)
	mux.Handle(root+"/", rest)

	// All that the SDK would log is that a client has gone.
	quiet := slog.New(slog.DiscardHandler)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := context.WithValue(log.AttachLogger(r.Context(), quiet), endpointKey{}, endpointOf(r))
		mux.ServeHTTP(w, r.WithContext(ctx))
	})
}

// endpointKey finds a request's [endpointOf].
type endpointKey struct{}

// endpointOf returns the URL of root, as the request's client reaches it. A proxy is believed only
// when it says https, so no header can make the card send a token in the clear.
func endpointOf(r *http.Request) string {
	outermost, _, _ := strings.Cut(r.Header.Get("X-Forwarded-Proto"), ",")
	if r.TLS != nil || strings.EqualFold(strings.TrimSpace(outermost), "https") {
		return "https://" + r.Host + root
	}
	return "http://" + r.Host + root
}

// agent is the [a2asrv.RequestHandler] of a flow.
type agent struct{ host client.Host }

// guest is for a request that is known to have an identity.
func (a agent) guest(ctx context.Context) client.Guest {
	as, _ := client.IdentityOf(ctx)
	as.Via = "a2a"
	return a.host.Guest(as)
}

func noPush() error {
	return refusal(a2a.ErrPushNotificationNotSupported, "this agent sends no push notifications; use SubscribeToTask or GetTask")
}

func (agent) CreateTaskPushConfig(context.Context, *a2a.PushConfig) (*a2a.PushConfig, error) {
	return nil, noPush()
}

func (agent) GetTaskPushConfig(context.Context, *a2a.GetTaskPushConfigRequest) (*a2a.PushConfig, error) {
	return nil, noPush()
}

func (agent) ListTaskPushConfigs(context.Context, *a2a.ListTaskPushConfigRequest) (*a2a.ListTaskPushConfigResponse, error) {
	return nil, noPush()
}

func (agent) DeleteTaskPushConfig(context.Context, *a2a.DeleteTaskPushConfigRequest) error {
	return noPush()
}
