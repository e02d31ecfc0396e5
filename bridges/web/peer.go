package web

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"
)

const (
	connectTime = 10 * time.Second
	// idleTime is less than servers allow, so that none closes a connection just as a request goes out.
	idleTime = 2 * time.Second
)

// Peer is a server that a library's own client talks to, within bounds.
type Peer struct {
	// Origins are the only schemes, hosts and ports that a request, a redirect or the token goes to.
	Origins []*url.URL
	// Token, if set, is sent as a bearer token.
	Token string
	// CAFile, if set, is a PEM file of the only authorities to trust.
	CAFile string
	// MaxSize bounds an answer's body, after it is unpacked.
	MaxSize int64
	// Proxy is that of [Client].
	Proxy bool
}

// Allows reports whether an address is at one of the origins.
func (p Peer) Allows(u *url.URL) bool {
	return slices.ContainsFunc(p.Origins, func(origin *url.URL) bool { return sameServer(origin, u) })
}

// Client returns a client that keeps the bounds. Use [Watch] to learn what became of its requests.
func (p Peer) Client() (*http.Client, error) {
	if !httpguts.ValidHeaderFieldValue(p.Token) {
		return nil, errors.New("the token holds a line break or another control character")
	}
	transport := &http.Transport{
		DialContext: (&net.Dialer{Timeout: connectTime}).DialContext, TLSHandshakeTimeout: connectTime,
		IdleConnTimeout: idleTime, MaxResponseHeaderBytes: maxHeaderBytes,
	}
	if p.Proxy {
		transport.Proxy = http.ProxyFromEnvironment
	}
	if p.CAFile != "" {
		pem, err := os.ReadFile(p.CAFile)
		if err != nil {
			return nil, err
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no certificate in PEM form", p.CAFile)
		}
	}
	return &http.Client{Transport: peerTransport{p, transport}, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.Method != via[0].Method || len(via) > maxRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}}, nil
}

type peerTransport struct {
	Peer
	*http.Transport
}

func (p peerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	fate, _ := r.Context().Value(fateKey{}).(*Fate)
	if fate == nil {
		fate = &Fate{}
	}
	if !p.Allows(r.URL) {
		return nil, fate.record(failure(Forbidden, "%s redirects to another host, port or scheme, which is not followed", p.Origins[0].Host))
	}
	var connected sync.Once
	r = r.Clone(httptrace.WithClientTrace(r.Context(), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Do(func() { fate.count(1) }) },
	}))
	r.Header.Set("User-Agent", "agentkit")
	if p.Token != "" {
		r.Header.Set("Authorization", "Bearer "+p.Token)
	}
	answer, err := p.Transport.RoundTrip(r)
	if err != nil {
		return nil, fate.record(explainPlainly(r, err))
	}
	var refused *Error
	if status := answer.StatusCode; status/100 != 2 {
		refused = failure(Refused, "%s answered %d %s", r.URL.Host, status, http.StatusText(status))
		if refused.Status = status; status/100 == 4 || status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect {
			fate.count(-1)
		}
	}
	_ = fate.record(refused)
	answer.Body = &boundedBody{ReadCloser: answer.Body, request: r, fate: fate, limit: p.MaxSize}
	return answer, nil
}

// explainPlainly is explain without the errors that quote what the server sent.
func explainPlainly(r *http.Request, err error) *Error {
	e := explain(r.Context(), r.URL.Host, err)
	_, ofNetwork := errors.AsType[net.Error](err)
	switch {
	case e.Cause == Untrusted:
		return failure(Untrusted, "the certificate of %s is not trusted, is out of date or is for another name", r.URL.Host)
	case !ofNetwork && r.Context().Err() == nil:
		return failure(Network, "%s closed the connection, or gave an answer that is not %s", r.URL.Host, r.URL.Scheme)
	}
	return e
}

type boundedBody struct {
	io.ReadCloser
	request     *http.Request
	fate        *Fate
	read, limit int64
}

func (b *boundedBody) Read(p []byte) (n int, err error) {
	if b.read <= b.limit {
		n, err = b.ReadCloser.Read(p)
		b.read += int64(n)
	}
	switch {
	case b.read > b.limit:
		return 0, b.fate.record(failure(Unusable, "%s answered with more than the limit of %d MiB", b.request.URL.Host, b.limit>>20))
	case err != nil && !errors.Is(err, io.EOF):
		return n, b.fate.record(explainPlainly(b.request, err))
	}
	return n, err
}

type fateKey struct{}

// Fate is what became of a [Peer]'s requests, which a library's errors do not say.
type Fate struct {
	mu sync.Mutex
	// taken counts the requests that a server may have seen, and did not turn down.
	taken int
	last  *Error
}

// Watch returns a context whose requests are told to the Fate.
func Watch(ctx context.Context) (context.Context, *Fate) {
	fate := &Fate{}
	return context.WithValue(ctx, fateKey{}, fate), fate
}

// Taken reports whether a server may have carried a request out.
func (f *Fate) Taken() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.taken > 0
}

// Failure returns how the latest request failed, in words that are not the server's, or nil.
func (f *Fate) Failure() *Error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.last
}

func (f *Fate) count(change int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.taken += change
}

func (f *Fate) record(e *Error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.last = e
	return e
}
