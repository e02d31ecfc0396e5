// Package metrics shows a running flow to monitoring: as Prometheus metrics, as a
// health check, and as the CPU and memory that its nodes use.
package metrics

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"agentkit/core/gate"
	"agentkit/dataflow/supervisor"
)

const (
	// DefaultAddress is where the endpoints are served when no address is named.
	DefaultAddress = "127.0.0.1:9746"

	maxConnections = 16
	maxHeader      = 8 << 10
	requestWait    = 5 * time.Second
	responseWait   = 15 * time.Second
	// statusWait is how long the supervisor has to answer, before it counts as stuck.
	statusWait = 3 * time.Second
)

// Source is the flow that a [Server] shows.
type Source struct {
	Status func(context.Context) (supervisor.Status, error)
	// Verdicts is nil on a daemon, which has no runs.
	Verdicts func() map[gate.Verdict]uint64
}

// Server answers /metrics and /healthz.
type Server struct {
	listener net.Listener
	http     *http.Server
	serving  sync.WaitGroup

	mu     sync.Mutex
	source Source
	// asking is the question to the source that is under way. All requests share it,
	// so that a stuck supervisor holds one goroutine however often it is asked.
	asking *reading
}

type reading struct {
	done     chan struct{}
	status   supervisor.Status
	verdicts map[gate.Verdict]uint64
	err      error
}

// Listen serves on HOST:PORT. Until [Server.Show], it says that the flow is starting.
func Listen(address string) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("serve metrics: %w; name another port or address with --metrics", err)
	}
	s := &Server{listener: listener}
	s.http = &http.Server{
		Handler: s.routes(), ReadTimeout: requestWait, WriteTimeout: responseWait, MaxHeaderBytes: maxHeader,
		ErrorLog: log.New(io.Discard, "", 0),
	}
	s.http.SetKeepAlivesEnabled(false) // or idle clients could hold every connection
	s.serving.Go(func() { _ = s.http.Serve(netutil.LimitListener(listener, maxConnections)) })
	return s, nil
}

// URL returns where the server answers.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() }

// Show makes the server answer for a flow.
func (s *Server) Show(source Source) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.source = source
}

// Close stops listening, and cuts every connection. It may be called again.
func (s *Server) Close() {
	_ = s.http.Close() // nothing is left to do about a listener that will not close
	s.serving.Wait()
}

func (s *Server) routes() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		now, err := s.read()
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", contentType)
		_ = expose(w, now.status, now.verdicts) // the scraper has hung up, and knows it
	})
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		now, err := s.read()
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		} else if reasons := Troubles(now.status); len(reasons) > 0 {
			http.Error(w, strings.Join(reasons, "\n"), http.StatusServiceUnavailable)
		} else {
			_, _ = io.WriteString(w, "ok\n") // as above
		}
	})
	routes.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "this is agentkit; ask for /metrics or /healthz", http.StatusNotFound)
	})
	return routes
}

func (s *Server) read() (*reading, error) {
	r := s.ask()
	if r == nil {
		return nil, errors.New("the flow is starting")
	}
	select {
	case <-r.done:
		return r, r.err
	case <-time.After(statusWait):
		return nil, fmt.Errorf("the supervisor has not answered for %s", statusWait)
	}
}

func (s *Server) ask() *reading {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.asking != nil || s.source.Status == nil {
		return s.asking
	}
	r, source := &reading{done: make(chan struct{})}, s.source
	s.asking = r
	go func() { // Close must not wait for a stuck supervisor
		defer close(r.done)
		if r.status, r.err = source.Status(context.Background()); source.Verdicts != nil {
			r.verdicts = source.Verdicts()
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.asking = nil
	}()
	return r
}
