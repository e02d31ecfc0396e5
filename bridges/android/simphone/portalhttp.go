package simphone

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"agentkit/bridges/android/link"
)

const (
	portalPort     = 8080
	maxRequest     = 1 << 20
	requestTimeout = 15 * time.Second
)

// Dial implements [link.Link]. Only the Portal's server ever listens.
func (p *Phone) Dial(ctx context.Context, port int) (net.Conn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.reachable(ctx); err != nil {
		return nil, err
	}
	build := pick(p.app(NewPortal.pkg()) != nil, NewPortal, OldPortal)
	if port != portalPort || !p.options.PortalHTTP || !p.serves(build) {
		return nil, &link.Rejected{Message: fmt.Sprintf("nothing listens on the phone's port %d", port)}
	}
	near, far := net.Pipe()
	p.serving.Go(func() {
		hangUp := func() { _ = far.Close() }
		defer hangUp()
		defer context.AfterFunc(p.life, hangUp)()
		_ = far.SetDeadline(time.Now().Add(requestTimeout))
		p.serveHTTP(build, far)
	})
	return near, nil
}

// serveHTTP answers one request. Only a wrong token has a status other than 200, and the old build has no token.
func (p *Phone) serveHTTP(b PortalBuild, conn net.Conn) {
	request, err := http.ReadRequest(bufio.NewReader(io.LimitReader(conn, maxRequest)))
	if err != nil {
		return
	}
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return
	}
	status, reply := "200 OK", ""
	p.Do(func() {
		switch {
		case b == NewPortal && request.RequestURI != "/ping" && request.Header.Get("Authorization") != "Bearer "+portalToken:
			status, reply = "401 Unauthorized", failure("Unauthorized")
		case request.Method == http.MethodPost:
			reply = p.portalWrite(b, request.URL.Path, postedValues(body))
		case request.Method != http.MethodGet:
			reply = failure("Method not allowed: " + request.Method)
		case request.URL.Path == "/auth_token":
			reply = failure("Unknown endpoint: /auth_token")
		default:
			reply = p.portalRead(b, request.URL)
		}
	})
	_, _ = fmt.Fprintf(conn, "HTTP/1.1 %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n"+
		"Access-Control-Allow-Origin: *\r\nConnection: close\r\n\r\n%s", status, len(reply), reply)
}

// postedValues reads a JSON object or a form.
func postedValues(body []byte) map[string]string {
	values := map[string]string{}
	var fields map[string]any
	if json.Unmarshal(body, &fields) == nil {
		for key, value := range fields {
			values[key] = fmt.Sprint(value)
		}
		return values
	}
	form, _ := url.ParseQuery(string(body))
	for key := range form {
		values[key] = form.Get(key)
	}
	return values
}
