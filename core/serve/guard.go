package serve

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"time"

	"agentkit/core/client"
)

var (
	errNoToken = errors.New("send a token as the header `Authorization: Bearer TOKEN`; the owner makes one with `agentkit token add NAME`")
	errTooMuch = errors.New("too much at once")
)

// guard stands before every route.
type guard struct {
	site      site
	callers   *callers
	strangers *strangers
	limits    *limits
	next      http.Handler
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	// Until a body has been read, this keeps net/http from waiting for it before it sends a refusal.
	if r.ContentLength != 0 {
		w.Header().Set("Connection", "close")
	}
	if !g.site.admit(w, r) {
		return
	}
	shown := r.Header.Get("Authorization")
	if shown == "" && isPublic(r) {
		g.pass(w, r, g.callers.anyone)
		return
	}
	who, err := g.login(shown)
	if err != nil {
		if isLoginError(err) && !g.strangers.fail(connectionOf(r).from) {
			w.Header().Set("Connection", "close")
			refuse(w, http.StatusTooManyRequests, "too many failed logins from this address: %v", err)
		} else {
			turnAway(w, err)
		}
		return
	}
	defer who.requests.Done()
	connectionOf(r).prove()
	r = r.WithContext(client.WithIdentity(r.Context(), who.identity))
	r.Header.Del("Authorization") // no route can then leak it
	g.pass(w, r, who)
}

func (g *guard) login(authorization string) (*caller, error) {
	scheme, secret, _ := strings.Cut(authorization, " ")
	if secret = strings.TrimSpace(secret); !strings.EqualFold(scheme, "Bearer") || secret == "" {
		return nil, errNoToken
	}
	return g.callers.enter(secret)
}

func isLoginError(err error) bool { return errors.Is(err, errNoToken) || errors.Is(err, errWrongToken) }

// turnAway answers a caller who has no valid token, or none that can be checked.
func turnAway(w http.ResponseWriter, err error) {
	if !isLoginError(err) {
		refuse(w, http.StatusServiceUnavailable, "%v", err)
		return
	}
	challenge := `Bearer realm="agentkit"`
	if errors.Is(err, errWrongToken) {
		challenge += `, error="invalid_token"`
	}
	w.Header().Set("WWW-Authenticate", challenge)
	refuse(w, http.StatusUnauthorized, "%v", err)
}

// pass hands a request on if it is within its caller's limits, and ends it if the caller is revoked.
func (g *guard) pass(w http.ResponseWriter, r *http.Request, who *caller) {
	defer who.open.Add(-1)
	over := g.awaitTurn(who, who.open.Add(1))
	if over != nil {
		// A halt is never refused for load, and only its body tells it from other requests.
		defer who.spare.Add(-1)
		if who.spare.Add(1) > int64(g.limits.spare) || !g.isSmall(r) {
			refuse(w, http.StatusTooManyRequests, "%v", over)
			return
		}
	}

	ctx, end := context.WithCancelCause(r.Context())
	defer end(nil)
	answered := make(chan struct{})
	defer close(answered)
	defer context.AfterFunc(who.valid, func() {
		end(context.Cause(who.valid))
		select {
		case <-answered:
		case <-time.After(cutWait):
			_ = connectionOf(r).Close() // its client may have hung up already
		}
	})()

	body := &heldBody{by: who, most: g.limits.openBytes}
	if g.isSmall(r) {
		body.most = math.MaxInt64 // their number bounds these
	}
	defer body.release()
	if !g.read(w, r, body) {
		return
	}
	if over != nil && !isHalt(r, body.data) {
		refuse(w, http.StatusTooManyRequests, "%v", over)
		return
	}
	if who.valid.Err() != nil {
		turnAway(w, context.Cause(who.valid))
		return
	}
	w.Header().Del("Connection")
	r = r.WithContext(ctx)
	r.Body = io.NopCloser(bytes.NewReader(body.data))
	g.next.ServeHTTP(w, r)
}

// awaitTurn paces a caller with so many requests open, or says which limit it is over.
func (g *guard) awaitTurn(who *caller, open int64) error {
	if open > int64(g.limits.open) {
		return fmt.Errorf("this caller has %d requests and streams open, which is the limit", g.limits.open)
	}
	turn := who.pace.Reserve()
	if turn.Delay() > g.limits.paceWait {
		turn.Cancel()
		return fmt.Errorf("this caller is over its limit of %v requests a second", g.limits.rate)
	}
	time.Sleep(turn.Delay())
	return nil
}

func (g *guard) isSmall(r *http.Request) bool {
	return 0 < r.ContentLength && r.ContentLength <= g.limits.smallBody
}

// read takes in a whole body, so that every route refuses one in the same way.
func (g *guard) read(w http.ResponseWriter, r *http.Request, body *heldBody) bool {
	var err error
	if r.ContentLength > g.limits.body {
		err = &http.MaxBytesError{}
	} else if r.ContentLength != 0 {
		_, err = io.Copy(body, http.MaxBytesReader(w, r.Body, g.limits.body))
	}
	switch _, large := errors.AsType[*http.MaxBytesError](err); {
	case large:
		refuse(w, http.StatusRequestEntityTooLarge, "the body is over the limit of %d bytes", g.limits.body)
	case errors.Is(err, errTooMuch):
		refuse(w, http.StatusTooManyRequests, "the bodies of this token's open requests are over the limit of %d bytes", g.limits.openBytes)
	case err != nil:
		refuse(w, http.StatusBadRequest, "the body was malformed, or did not arrive whole within %s", g.limits.requestWait)
	}
	return err == nil
}

// heldBody is a request's body, which counts against its caller until it is released.
type heldBody struct {
	data []byte
	by   *caller
	most int64
}

func (b *heldBody) Write(piece []byte) (int, error) {
	b.data = append(b.data, piece...)
	if b.by.bytes.Add(int64(len(piece))) > b.most {
		return 0, errTooMuch
	}
	return len(piece), nil
}

func (b *heldBody) release() { b.by.bytes.Add(-int64(len(b.data))) }
