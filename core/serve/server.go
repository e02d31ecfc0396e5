// Package serve is a flow's one HTTP listener. It does TLS, checks Host, Origin and the
// bearer token, holds callers to limits, and passes what is left to MCP, A2A or its own
// routes for skills and tasks.
package serve

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"sync"
	"syscall"
	"time"

	"agentkit/core/client"
	"agentkit/core/token"
	"agentkit/dataflow/supervisor"
)

const (
	// DefaultAddress is where a flow is served when no address is named.
	DefaultAddress = "127.0.0.1:9747"
	// nearbyPorts is how many ports after a busy one are tried, before any that is free.
	nearbyPorts = 10
	// addressInUse is Windows' number for [syscall.EADDRINUSE].
	addressInUse = syscall.Errno(10048)

	// answerWait is how long requests have to end by themselves when the flow stops,
	// and cutWait how long one that was told to end keeps its connection.
	answerWait = time.Second
	cutWait    = 3 * time.Second
)

var errStopping = errors.New("the flow is stopping")

// Config says how to serve.
type Config struct {
	// Address is HOST:PORT.
	Address string
	// Cert and Key are PEM files. Without them there is no TLS.
	Cert, Key string
	// Hosts are further names of the server, from [HostName], and Origins the web pages that may call it, from [Origin].
	Hosts, Origins []string
	Tokens         *token.Store
}

// Server serves one flow.
type Server struct {
	config   Config
	limits   limits
	listener *listener
	// certificate is nil without TLS.
	certificate *certificate
	// shut ends what Open began, and is nil before that.
	shut    func()
	closing sync.Once
}

// Listen takes the address, or another port if that one is busy. Connections wait until [Server.Open].
func Listen(config Config) (_ *Server, err error) {
	s := &Server{config: config, limits: standardLimits()}
	if config.Cert != "" {
		if s.certificate, err = loadCertificate(config.Cert, config.Key); err != nil {
			return nil, err
		}
	}
	bound, err := bind(config.Address)
	if err != nil {
		return nil, fmt.Errorf("serve: %w; name another port or address with --serve", err)
	}
	s.listener = newListener(bound, &s.limits)
	return s, nil
}

func bind(address string) (net.Listener, error) {
	bound, err := net.Listen("tcp", address)
	if !errors.Is(err, syscall.EADDRINUSE) && !errors.Is(err, addressInUse) {
		return bound, err
	}
	host, port, _ := net.SplitHostPort(address) // Listen has got past both
	busy, _ := strconv.Atoi(port)
	for next := busy + 1; next <= busy+nearbyPorts; next++ {
		if bound, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(next))); err == nil {
			return bound, nil
		}
	}
	return net.Listen("tcp", net.JoinHostPort(host, "0"))
}

func (s *Server) bound() *net.TCPAddr { return s.listener.Addr().(*net.TCPAddr) }

// Serving returns where the server answers.
func (s *Server) Serving() supervisor.Serving {
	host, _, _ := net.SplitHostPort(s.config.Address)
	port, scheme := strconv.Itoa(s.bound().Port), "http://"
	address := net.JoinHostPort(host, port)
	if s.bound().IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	if s.certificate != nil {
		scheme = "https://"
	}
	return supervisor.Serving{URL: scheme + net.JoinHostPort(host, port), Address: address}
}

// Notices returns what whoever started the server should know, a line each.
func (s *Server) Notices() (lines []string) {
	at := s.Serving()
	_, asked, _ := net.SplitHostPort(s.config.Address)
	if port, _ := strconv.Atoi(asked); port != 0 && port != s.bound().Port {
		lines = append(lines, fmt.Sprintf("port %d is busy, so the flow is served on port %d", port, s.bound().Port))
	}
	lines = append(lines, fmt.Sprintf("serving %s (MCP at /mcp, A2A at /a2a, skills at /api/skills/ID)", at))
	if s.certificate == nil && !s.bound().IP.IsLoopback() {
		lines = append(lines, fmt.Sprintf("warning: %s is open to the network without TLS, so anyone on the way can read tokens and results; add --serve-cert and --serve-key", at.Address))
	}
	if s.certificate != nil {
		if problem := s.certificate.outOfDate(); problem != "" {
			lines = append(lines, "warning: "+problem)
		}
	}
	if tokens, err := s.config.Tokens.List(); err == nil && len(tokens) == 0 {
		lines = append(lines, "there is no token yet, so every caller is refused; make one with `agentkit token add NAME`")
	}
	return lines
}

// Open begins to answer for a flow. Note adds a line to its log.
func (s *Server) Open(host client.Host, note func(level, message string)) {
	routes, closeRoutes := newRoutes(host)
	s.open(host, note, routes, closeRoutes)
}

func (s *Server) open(host client.Host, note func(level, message string), routes http.Handler, closeRoutes func()) {
	ctx, end := context.WithCancelCause(context.Background())
	callers := newCallers(ctx, s.config.Tokens, host, &s.limits, note)
	server := &http.Server{
		Handler: &guard{
			site: newSite(s.config, s.bound().IP.IsLoopback(), s.certificate), callers: callers,
			strangers: newStrangers(&s.limits, note), limits: &s.limits, next: routes,
		},
		BaseContext: func(net.Listener) context.Context { return ctx },
		ConnContext: withConnection, ConnState: s.listener.follow,
		ReadHeaderTimeout: s.limits.headerWait, ReadTimeout: s.limits.requestWait, IdleTimeout: s.limits.idleWait,
		MaxHeaderBytes: s.limits.header,
		ErrorLog:       log.New(io.Discard, "", 0), // or any stranger could fill the log
	}
	var accepts net.Listener = s.listener
	if s.certificate != nil {
		// This offers no HTTP/2, so a connection has one request at a time, which the limits rely on.
		accepts = tls.NewListener(accepts, &tls.Config{
			MinVersion:     tls.VersionTLS12,
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.certificate.renewed(note), nil },
		})
	}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(accepts) }) // it tries again after any error but that of closing
	serving.Go(callers.watch)
	s.shut = func() {
		drain := func(patience time.Duration) {
			ctx, cancel := context.WithTimeout(context.Background(), patience)
			defer cancel()
			_ = server.Shutdown(ctx) // what is left is ended below
		}
		s.listener.cut(func(c *connection) bool { return !c.proven })
		drain(answerWait)
		end(errStopping)
		serving.Go(closeRoutes)
		drain(cutWait)
		s.listener.cut(func(*connection) bool { return true })
		serving.Wait()
	}
}

// Close stops listening. Requests that are open get time to answer, so tasks should
// have ended by now. It may be called again.
func (s *Server) Close() {
	s.closing.Do(func() {
		if s.shut != nil {
			s.shut()
		}
		_ = s.listener.Close() // shut may have
	})
}
