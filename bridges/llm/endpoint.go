package llm

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"
)

const (
	maxRequestBytes = 48 << 20
	maxRefusalBytes = 64 << 10
	connectTimeout  = 15 * time.Second
	// wholeTimeouts is how many timeouts an answer may take in all.
	wholeTimeouts = 4
)

// endpoint is one model at one address.
type endpoint struct {
	provider provider
	model    string
	base     *url.URL
	key      string
	// keyAdvice is what to do when the server refuses the key.
	keyAdvice   string
	timeout     time.Duration
	temperature *float64
	client      *http.Client
	// learned holds the lasting quirks with which a request has succeeded.
	learned atomic.Uint32
}

func (e *endpoint) name() string { return e.provider.name + "/" + e.model }

func newClient() *http.Client {
	return &http.Client{
		// A redirect would take the key and the conversation to a server that nobody chose.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSHandshakeTimeout: connectTimeout, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 256 << 10,
		},
	}
}

// exchange makes one attempt.
func (e *endpoint) exchange(ctx context.Context, r Request, q quirks, onText func(string)) (Reply, *Error) {
	host := e.base.Host
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idle := time.AfterFunc(e.timeout, func() {
		cancel(finalFailure(Unavailable, "%s sent nothing new for %v; a slow model needs a longer model_timeout", host, e.timeout))
	})
	defer idle.Stop()
	endless := time.AfterFunc(wholeTimeouts*e.timeout, func() {
		cancel(finalFailure(Cut, "%s had not finished after %v; a slow model needs a longer model_timeout", host, wholeTimeouts*e.timeout))
	})
	defer endless.Stop()

	request, failed := e.request(ctx, r, q)
	if failed != nil {
		return Reply{}, failed
	}
	answer, err := e.client.Do(request)
	if err != nil {
		return Reply{}, e.explain(ctx, r, Unavailable, err)
	}
	defer func() { _ = answer.Body.Close() }() // it was only read
	if answer.StatusCode/100 != 2 {
		body, _ := io.ReadAll(io.LimitReader(answer.Body, maxRefusalBytes)) // the status says enough
		return Reply{}, e.refused(r, refusalOf(answer.StatusCode, body), answer.Header)
	}
	d := &draft{onText: onText}
	if err := receive(answer.Body, e.provider.format, d, func() { idle.Reset(e.timeout) }); err != nil {
		return Reply{}, e.explain(ctx, r, Cut, err)
	}
	return d.reply(r), nil
}

func (e *endpoint) request(ctx context.Context, r Request, q quirks) (*http.Request, *Error) {
	f := e.provider.format
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(f.body(e.model, r, q)); err != nil {
		return nil, failure(BadRequest, "the request cannot be written as JSON: %v", err)
	}
	if body.Len() > maxRequestBytes {
		return nil, failure(TooLong, "the request is over the limit of %d MiB; send less text, or fewer images", maxRequestBytes>>20)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, f.url(e.base.String(), e.model, q), &body)
	if err != nil {
		return nil, failure(BadRequest, "the model's name and base_url make no valid address")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "agentkit")
	f.headers(request.Header, e.key)
	return request, nil
}

// explain words an error of the connection or of the answer. cause is for one that
// has no better.
func (e *endpoint) explain(ctx context.Context, r Request, cause Cause, err error) *Error {
	if inside, ok := errors.AsType[*refusal](err); ok {
		return e.refused(r, inside, nil)
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	advice := ""
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		cause = Auth
	} else if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		advice = "; check that the server runs, and that base_url or " + e.provider.addressVar + " is right"
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the answer was cut short")
	}
	return failure(cause, "%s: %s%s", e.base.Host, e.quote(err.Error()), advice)
}
