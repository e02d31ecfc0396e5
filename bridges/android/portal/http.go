package portal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"agentkit/bridges/android/link"
)

const (
	httpPort = 8080
	// probeEvery is how often a server that was off is looked for again.
	probeEvery = time.Minute
	// pingLimit bounds the wait for what may be another app on the port, and httpLimit that for the Portal.
	pingLimit = time.Second
	httpLimit = 5 * time.Second
	maxToken  = 512
)

// server is the Portal's HTTP server. It listens on all the phone's networks, so it is
// used where the user has switched it on, and never switched on from here.
type server struct{ token, user string }

// get asks over HTTP if it can. The caller holds c.mu.
func (c *Client) get(ctx context.Context, endpoint string) (reply, error) {
	if c.web == nil && time.Since(c.probed) >= probeEvery {
		c.web, c.probed = c.probe(ctx), time.Now()
	}
	if c.web != nil && !ownsPort(ctx, c.link, c.web.user) {
		c.web = nil
	}
	if c.web != nil {
		answer, err := c.web.get(ctx, c.link, endpoint, httpLimit)
		if _, answered := errors.AsType[*Failure](err); err == nil || answered {
			return answer, err
		}
		c.web = nil
	}
	return c.query(ctx, endpoint)
}

// probe returns nil unless something answers as the Portal does. It sends no token.
func (c *Client) probe(ctx context.Context) *server {
	s := new(server)
	if pong, err := s.get(ctx, c.link, "ping", pingLimit); err != nil || pong.text() != "pong" {
		return nil
	}
	s.user = c.userID(ctx)
	if answer, err := c.query(ctx, "auth_token"); err == nil { // Old builds have none.
		s.token = answer.text()
	}
	if len(s.token) > maxToken || strings.ContainsFunc(s.token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil
	}
	return s
}

// get makes one request on a connection of its own, since the server closes each.
func (s *server) get(ctx context.Context, l link.Link, endpoint string, limit time.Duration) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	conn, err := l.Dial(ctx, httpPort)
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	request := "GET /" + endpoint + " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
	if s.token != "" {
		request += "Authorization: Bearer " + s.token + "\r\n"
	}
	if _, err := io.WriteString(conn, request+"\r\n"); err != nil {
		return reply{}, err
	}
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, link.MaxOutput)), nil)
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return reply{}, fmt.Errorf("the Portal answers with status %d", response.StatusCode)
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return reply{}, err
	}
	return parseReply(body) // An error has status 200 too.
}
