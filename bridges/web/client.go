// Package web is an HTTP client with bounds: on the hosts that it reaches, on the
// size of an answer and on time. It never sends a request twice, and its errors
// say whether a server may have seen the request.
package web

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	maxRedirects   = 10
	maxHeaderBytes = 256 << 10
)

// Client holds the bounds. It keeps no connection, and is safe for concurrent use.
type Client struct {
	// Allow lists the hosts that a request or a redirect may go to. Only one that is
	// listed by its very name may have a loopback, private or link-local address.
	Allow []Host
	// MaxSize bounds an answer's body, after it is unpacked.
	MaxSize int64
	// Timeout bounds a request, with its redirects and its answer.
	Timeout time.Duration
	// Proxy makes it honour HTTP_PROXY, HTTPS_PROXY and NO_PROXY. A proxy looks
	// names up itself, so their addresses are then not checked.
	Proxy bool

	// resolve stands in for DNS in tests. It maps one host:port to another.
	resolve func(address string) string
}

// Do sends a request and reads its answer. Any status but 2xx is an [*Error].
func (c *Client) Do(ctx context.Context, r Request) (*Response, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.Timeout, errors.New("no whole answer within "+c.Timeout.String()))
	defer cancel()
	var connected atomic.Bool
	request, err := r.build(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}))
	if err != nil {
		return nil, failure(Malformed, "%w", err)
	}
	redirected := false
	client := http.Client{Transport: guard{c}, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		err := follow(next, via)
		redirected = redirected || err == nil
		return err
	}}
	response, err := c.exchange(&client, request)
	if err == nil {
		return response, nil
	}
	e := explain(ctx, request.URL.Host, err)
	e.Sent, e.Redirected = connected.Load(), redirected
	return nil, e
}

func (c *Client) exchange(client *http.Client, request *http.Request) (*Response, error) {
	answer, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = answer.Body.Close() }() // it was only read
	r := &Response{URL: answer.Request.URL, Status: answer.StatusCode, Header: answer.Header}
	body, err := io.ReadAll(io.LimitReader(answer.Body, c.MaxSize+1))
	if err == nil && int64(len(body)) > c.MaxSize {
		err = failure(Unusable, "%s answered %d with more than the limit of %d bytes", r.URL.Host, r.Status, c.MaxSize)
	}
	if err == nil {
		r.Body = body
	}
	if r.Status/100 != 2 {
		return nil, refusal(r)
	}
	return r, err
}

func explain(ctx context.Context, host string, err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // without the URL, which may hold a token
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return failure(Untrusted, "%s: %w", host, err)
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the connection closed before a whole answer had come")
	}
	return failure(Network, "%s: %w", host, err)
}

// follow decides on a redirect, and strips what the next host must not see.
func follow(next *http.Request, via []*http.Request) error {
	last := via[len(via)-1]
	if last.Method != http.MethodGet && last.Method != http.MethodHead && !pointsAtResult(next, last) {
		return http.ErrUseLastResponse
	}
	if len(via) > maxRedirects {
		return failure(Unusable, "%s redirects more than %d times", via[0].URL.Host, maxRedirects)
	}
	next.Header.Del("Referer")
	foreign := func(r *http.Request) bool { return !sameServer(via[0].URL, r.URL) }
	if foreign(next) || slices.ContainsFunc(via, foreign) {
		// Any header may be a credential, whatever its name.
		maps.DeleteFunc(next.Header, func(name string, _ []string) bool {
			return name != "Accept" && name != "Accept-Language" && name != "User-Agent"
		})
	}
	return nil
}

// pointsAtResult tells "done, look there" from "moved". Following the second would
// send a change twice, or drop its body and report success.
func pointsAtResult(next, last *http.Request) bool {
	status := next.Response.StatusCode
	samePath := strings.TrimSuffix(next.URL.Path, "/") == strings.TrimSuffix(last.URL.Path, "/")
	return status == http.StatusSeeOther || status == http.StatusFound && !samePath
}

func sameServer(from, to *url.URL) bool {
	upgraded := from.Scheme == "http" && to.Scheme == "https" && portOf(from) == "80" && portOf(to) == "443"
	return HostOf(from) == HostOf(to) && (upgraded || from.Scheme == to.Scheme && portOf(from) == portOf(to))
}

// guard holds each request, and so each redirect, to the allowed hosts.
type guard struct{ *Client }

func (g guard) RoundTrip(r *http.Request) (*http.Response, error) {
	allowed, named := match(g.Allow, r.URL)
	switch {
	case r.URL.Scheme != "http" && r.URL.Scheme != "https":
		return nil, failure(Forbidden, "a redirect leads to a %s address; only http and https are followed", r.URL.Scheme)
	case !allowed && r.Response != nil:
		return nil, failure(Forbidden, "a redirect leads to %s, which is not an allowed host", r.URL.Host)
	case !allowed:
		return nil, failure(Forbidden, "%s is not an allowed host", r.URL.Host)
	}
	var proxy *url.URL
	if g.Proxy {
		var err error
		if proxy, err = http.ProxyFromEnvironment(r); err != nil {
			return nil, failure(Malformed, "%w", err)
		}
	}
	var dialer net.Dialer
	if !named && proxy == nil {
		dialer.Control = func(_, address string, _ syscall.RawConn) error {
			if to, err := netip.ParseAddrPort(address); err != nil || !isPublic(to.Addr()) {
				return failure(Forbidden, "%s has the local address %s, which only a host that is listed by its own name may have", r.URL.Host, to.Addr())
			}
			return nil
		}
	}
	transport := &http.Transport{
		// On a connection that it has used before, a transport may send a request again.
		DisableKeepAlives: true, Proxy: http.ProxyURL(proxy), MaxResponseHeaderBytes: maxHeaderBytes,
		TLSHandshakeTimeout: g.Timeout,
		DialContext: func(_ context.Context, network, address string) (net.Conn, error) {
			if g.resolve != nil {
				address = g.resolve(address)
			}
			return dialer.DialContext(r.Context(), network, address) // the transport's context outlives the request
		},
	}
	return transport.RoundTrip(r)
}
