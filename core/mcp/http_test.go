package mcp

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"agentkit/core/client"
)

type door struct {
	*Handler
	t    *testing.T
	flow *scripted
}

func newDoor(t *testing.T) door {
	flow := &scripted{}
	d := door{NewHandler(scriptedHost{flow}), t, flow}
	t.Cleanup(d.Close)
	return d
}

var ada = client.Identity{Name: "token:ada", Credential: "1"}

func (d door) request(ctx context.Context, as client.Identity, method, session, body string) *httptest.ResponseRecorder {
	if as.Name != "" {
		ctx = client.WithIdentity(ctx, as)
	}
	r, w := httptest.NewRequestWithContext(ctx, method, "/mcp", strings.NewReader(body)), httptest.NewRecorder()
	r.Header = http.Header{"Accept": {"application/json, text/event-stream"}, "Content-Type": {"application/json"}, sessionHeader: {session}}
	d.ServeHTTP(w, r)
	return w
}

func (d door) begin(as client.Identity) string {
	return d.request(d.t.Context(), as, http.MethodPost, "", initialize).Header().Get(sessionHeader)
}

func (d door) want(status int, as client.Identity, method, session, body string) {
	d.t.Helper()
	if w := d.request(d.t.Context(), as, method, session, body); w.Code != status {
		d.t.Errorf("%s got %d for %.40s, and not %d: %s", as.Name, w.Code, body, status, w.Body)
	}
}

// listen holds a session's stream open until the test ends.
func (d door) listen(as client.Identity, session string) {
	go d.request(d.t.Context(), as, http.MethodGet, session, "")
	synctest.Wait()
}

const listTools = `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`

func TestASessionIsOnlyForTheTokenThatMadeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDoor(t)
		session := d.begin(ada)
		d.want(http.StatusUnauthorized, client.Identity{}, http.MethodPost, session, listTools)
		for _, other := range []client.Identity{{Name: "token:bob", Credential: "2"}, {Name: ada.Name, Credential: "3"}} {
			for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
				d.want(http.StatusNotFound, other, method, session, listTools)
			}
		}
		d.want(http.StatusOK, ada, http.MethodPost, session, listTools)
		if synctest.Wait(); d.flow.attendants.Load() != 1 {
			t.Error("the session is no connection")
		}
		d.want(http.StatusNoContent, ada, http.MethodDelete, session, "")
		d.want(http.StatusNotFound, ada, http.MethodPost, session, listTools)
		d.want(http.StatusOK, ada, http.MethodPost, "", listTools)
		if synctest.Wait(); d.flow.attendants.Load() != 0 {
			t.Error("a connection is left")
		}
	})
}

func TestOnlyAnIdleSessionExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDoor(t)
		idle, used, listening := d.begin(ada), d.begin(ada), d.begin(ada)
		d.listen(ada, listening)
		time.Sleep(idleTime - time.Second)
		d.want(http.StatusOK, ada, http.MethodPost, used, ping)
		time.Sleep(2 * time.Second)
		d.want(http.StatusNotFound, ada, http.MethodPost, idle, ping)
		d.want(http.StatusOK, ada, http.MethodPost, used, ping)
		d.want(http.StatusOK, ada, http.MethodPost, listening, ping)
	})
}

func TestSessionsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDoor(t)
		oldest := d.begin(ada)
		time.Sleep(time.Second)
		newer := d.begin(ada)
		for range maxSessionsOfToken - 1 {
			d.listen(ada, d.begin(ada))
		}
		d.want(http.StatusNotFound, ada, http.MethodPost, oldest, ping)
		d.listen(ada, newer)
		d.want(http.StatusTooManyRequests, ada, http.MethodPost, "", initialize)

		for n := range maxSessions - maxSessionsOfToken {
			d.want(http.StatusOK, client.Identity{Name: fmt.Sprint(n)}, http.MethodPost, "", initialize)
		}
		d.want(http.StatusTooManyRequests, client.Identity{Name: "late"}, http.MethodPost, "", initialize)
	})
}

func TestARefusedInitializeLeavesNoSession(t *testing.T) {
	d := newDoor(t)
	for _, body := range []string{`{"method":"initialize"}`, `{"jsonrpc":"2.0","id":1,"method":"initialize"}`} {
		if d.request(t.Context(), ada, http.MethodPost, "", body); len(d.sessions.byID) != 0 {
			t.Errorf("%s left a session", body)
		}
	}
}
