// Package portal talks to the Droidrun Portal, an accessibility app that a user may
// have installed. It reads the screen sooner than uiautomator does, and types any text.
package portal

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"agentkit/bridges/android/link"
	"agentkit/bridges/android/views"
)

// The Portal was renamed in version 0.7.
const (
	newPackage = "com.mobilerun.portal"
	oldPackage = "com.droidrun.portal"
)

// Failure is an error that the Portal itself reports, or a sign that it is not running.
type Failure struct{ Message string }

func (f *Failure) Error() string { return fmt.Sprintf("the Portal says %.300q", f.Message) }

// Transient reports whether the Portal works, and only has no window to read just now.
func (f *Failure) Transient() bool {
	message := strings.ToLower(f.Message)
	return strings.Contains(message, "no active window") || strings.Contains(message, "timed out") || strings.Contains(message, "timeout")
}

// Client is one phone's Portal. It is safe for concurrent use.
type Client struct {
	link link.Link
	pkg  string

	mu sync.Mutex
	// plainState is set for a build that has no "state_full".
	plainState bool
	// web is set while the Portal's HTTP server is known to be on, and probed is when that was last asked.
	web    *server
	probed time.Time
}

// Find returns the Portal whose accessibility service is enabled, or nil if there is none.
func Find(ctx context.Context, l link.Link) (*Client, error) {
	enabled, err := enabledServices(ctx, l)
	if err != nil {
		return nil, err
	}
	for _, pkg := range [...]string{newPackage, oldPackage} {
		for _, service := range enabled {
			if strings.HasPrefix(service, pkg+"/") {
				return &Client{link: l, pkg: pkg}, nil
			}
		}
	}
	return nil, nil
}

// Package returns the name under which this Portal is installed.
func (c *Client) Package() string { return c.pkg }

// State reads the screen. The caller must heed [views.Portal.Stale].
func (c *Client) State(ctx context.Context) (views.Portal, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	endpoint := "state_full"
	if c.plainState {
		endpoint = "state"
	}
	answer, err := c.get(ctx, endpoint)
	if failure, ok := errors.AsType[*Failure](err); ok && !c.plainState && strings.HasPrefix(failure.Message, "Unknown endpoint") {
		c.plainState = true
		answer, err = c.get(ctx, "state")
	}
	if err != nil {
		return views.Portal{}, err
	}
	return views.ParsePortal(answer.whole)
}

// Labels returns, by package, the names under which the launcher shows the apps.
func (c *Client) Labels(ctx context.Context) (map[string]string, error) {
	answer, err := c.query(ctx, "packages")
	if err != nil {
		return nil, err
	}
	list := answer.payload()
	if text := answer.text(); text != "" {
		list = []byte(text)
	}
	var apps []struct{ PackageName, Label string }
	if err := json.Unmarshal(list, &apps); err != nil {
		return nil, fmt.Errorf("the Portal's list of apps cannot be read: %w", err)
	}
	labels := make(map[string]string, len(apps))
	for _, app := range apps {
		labels[app.PackageName] = app.Label
	}
	return labels, nil
}

// InputCommand returns the shell line that has the Portal put text into the focused field, at
// the cursor or in place of all. Neither its output nor its status tells whether that
// happened, since the Portal also reports a text that it typed but could not verify as an error.
func (c *Client) InputCommand(text string, replace bool) string {
	return link.Quote("content", "insert", "--uri", "content://"+c.pkg+"/keyboard/input",
		"--bind", "base64_text:s:"+base64.StdEncoding.EncodeToString([]byte(text)), "--bind", "clear:b:"+strconv.FormatBool(replace))
}

// query asks the content provider, which is always there but takes about half a second.
func (c *Client) query(ctx context.Context, endpoint string) (reply, error) {
	out, err := link.Capture(ctx, c.link, "content", "query", "--uri", "content://"+c.pkg+"/"+endpoint)
	if err != nil {
		return reply{}, err
	}
	_, row, ok := bytes.Cut(out.Stdout, []byte("Row: 0 result="))
	if !ok {
		first, _, _ := strings.Cut(out.Text(), "\n")
		return reply{}, &Failure{cmp.Or(strings.TrimSpace(first), "nothing")}
	}
	return parseReply(row)
}

// reply is the envelope of an answer, whose keys have changed between builds.
type reply struct {
	Status, Error, Message string
	Result, Data, Packages json.RawMessage
	whole                  []byte
}

func parseReply(text []byte) (r reply, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&r); err != nil {
		return reply{}, fmt.Errorf("the Portal's answer cannot be read: %w", err)
	}
	if r.whole = text[:decoder.InputOffset()]; r.Status == "error" {
		return reply{}, &Failure{cmp.Or(r.Error, r.Message, r.text(), "error")}
	}
	return r, nil
}

func (r reply) payload() []byte {
	for _, value := range [...][]byte{r.Result, r.Data} {
		if value != nil {
			return value
		}
	}
	return r.Packages
}

// text returns the payload if it is a string.
func (r reply) text() (text string) {
	if json.Unmarshal(r.payload(), &text) != nil {
		return ""
	}
	return text
}
