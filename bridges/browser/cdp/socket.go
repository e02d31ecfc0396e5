package cdp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/coder/websocket"
)

// ParseAddress reads where a browser listens: host:port, or an http, https, ws or wss URL.
func ParseAddress(address string) (*url.URL, error) {
	text := address
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	if u, err := url.Parse(text); err == nil && u.Hostname() != "" && (text == address || u.Port() != "") {
		switch u.Scheme {
		case "http", "https", "ws", "wss":
			return u, nil
		}
	}
	return nil, fmt.Errorf("%q is not a DevTools address; write 127.0.0.1:9222, or an http:// or ws:// URL", address)
}

// Dial connects to a browser at an address that [ParseAddress] accepts. ctx bounds only the dialling.
func Dial(ctx context.Context, address string) (*Conn, error) {
	u, err := ParseAddress(address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, defaultTimeout)
	defer cancel()
	// With no proxy and no redirects, only the given host is ever reached.
	client := &http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if strings.HasPrefix(u.Scheme, "http") {
		if u, err = discover(ctx, client, u); err != nil {
			return nil, err
		}
	}
	ws, _, err := websocket.Dial(ctx, u.String(), &websocket.DialOptions{HTTPClient: client})
	if err != nil {
		return nil, err
	}
	ws.SetReadLimit(-1)
	return open(socket{ws}), nil
}

// discover asks a browser for its WebSocket. It takes only the path from the answer,
// because a browser behind a forwarded port does not know the address by which it is reached.
func discover(ctx context.Context, client *http.Client, base *url.URL) (*url.URL, error) {
	page := base.JoinPath("json", "version")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, page.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	var version struct{ Browser, WebSocketDebuggerURL string }
	err = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&version)
	told, urlErr := url.Parse(version.WebSocketDebuggerURL)
	if err != nil || urlErr != nil || version.Browser == "" && told.Path == "" {
		return nil, fmt.Errorf("%s answers %q, and not as a browser's DevTools port does", page.Redacted(), response.Status)
	}
	if told.Path == "" {
		told.Path = "/devtools/browser"
	}
	told.Scheme, told.User, told.Host = strings.Replace(base.Scheme, "http", "ws", 1), base.User, base.Host
	return told, nil
}

// socket carries one message in each WebSocket message. Closing it ends a read or write.
type socket struct{ ws *websocket.Conn }

func (s socket) read() (message []byte, whole bool, err error) {
	_, r, err := s.ws.Reader(context.Background())
	if err != nil {
		return nil, false, err
	}
	if message, err = io.ReadAll(io.LimitReader(r, maxMessage+1)); err != nil || len(message) <= maxMessage {
		return message, true, err
	}
	_, err = io.Copy(io.Discard, r)
	return message, false, err
}

func (s socket) write(messages [][]byte) error {
	for _, message := range messages {
		if err := s.ws.Write(context.Background(), websocket.MessageText, message); err != nil {
			return err
		}
	}
	return nil
}

func (s socket) close() { _ = s.ws.CloseNow() }
