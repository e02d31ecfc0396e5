//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// example is a copy of a folder under examples.
type example struct {
	*world
	t *testing.T
}

func copyExample(t *testing.T, name string, env ...string) example {
	t.Parallel()
	w := newWorld(t, t.TempDir())
	t.Cleanup(w.close)
	check(t, os.CopyFS(w.dir, os.DirFS(filepath.Join("..", "examples", name))))
	w.env = append(w.env, env...)
	return example{w, t}
}

// agentkit runs a verb that must end with code, and returns all that it printed.
func (e example) agentkit(code int, args ...string) result {
	e.t.Helper()
	r, err := e.run(append([]string{"agentkit"}, args...)...)
	if err != nil || r.code != code {
		e.t.Fatalf("agentkit %q ended with %d (%v), want %d:\n%s%s", args, r.code, err, code, r.stdout, r.stderr)
	}
	return r
}

func (e example) write(name, text string) {
	e.t.Helper()
	check(e.t, os.MkdirAll(filepath.Dir(e.path(name)), 0o700))
	check(e.t, os.WriteFile(e.path(name), []byte(text), 0o600))
}

// serve starts the flow, and returns when its nodes run.
func (e example) serve(flags ...string) {
	e.t.Helper()
	check(e.t, e.start("flow", append([]string{"agentkit", "run", "--sim"}, flags...)...))
	check(e.t, until(func() error {
		nodes, err := e.nodes()
		for _, node := range nodes {
			if node["state"] != "running" {
				return fmt.Errorf("not yet running: %v", node)
			}
		}
		return err
	}))
}

func (e example) stop() result {
	e.t.Helper()
	e.agentkit(0, "stop")
	r, err := e.wait("flow")
	check(e.t, err)
	return r
}

// wantStory waits for a run to end, and checks that `runs show` prints the patterns in order.
func (e example) wantStory(run string, patterns ...string) {
	e.t.Helper()
	var story string
	check(e.t, until(func() error {
		if story = e.agentkit(0, "runs", "show", run).stdout; !regexp.MustCompile(`(?m)^took`).MatchString(story) {
			return fmt.Errorf("the run has not ended:\n%s", story)
		}
		return nil
	}))
	rest := story
	for _, pattern := range patterns {
		at := regexp.MustCompile(pattern).FindStringIndex(rest)
		if at == nil {
			e.t.Fatalf("the story lacks %q in its place:\n%s", pattern, story)
		}
		rest = rest[at[1]:]
	}
}

// runSkill returns the id of a run that ends with code.
func (e example) runSkill(code int, args ...string) string {
	e.t.Helper()
	var report struct{ Run string }
	check(e.t, json.Unmarshal([]byte(e.agentkit(code, append([]string{"skill", "run", "--json"}, args...)...).stdout), &report))
	return report.Run
}

// ntfy plays a server to which a message is posted at /TOPIC, with a Title header.
type ntfy struct {
	env      []string
	refuses  atomic.Bool
	messages chan string
}

func newNtfy(t *testing.T) *ntfy {
	const topic = "hard-to-guess"
	n := &ntfy{messages: make(chan string, 16)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || r.URL.Path != "/"+topic || n.refuses.Load() {
			http.Error(w, `{"error":"forbidden"}`, http.StatusForbidden)
			return
		}
		body, _ := io.ReadAll(r.Body)
		n.messages <- r.Header.Get("Title") + "\n" + string(body)
	}))
	t.Cleanup(server.Close)
	n.env = []string{"NTFY_URL=" + server.URL, "AGENTKIT_SECRET_TOPIC=" + topic}
	return n
}

func (n *ntfy) next(t *testing.T) string {
	t.Helper()
	select {
	case message := <-n.messages:
		return message
	case <-time.After(patience):
		t.Fatal("no message was sent")
		return ""
	}
}

func TestExampleHeat(t *testing.T) {
	e := copyExample(t, "heat")
	e.agentkit(0, "skill", "check")
	// The schedule must not take the skill while the test runs it.
	e.write("skills/heat-light.yml", regexp.MustCompile(`(?m)^trigger:.*\n`).ReplaceAllString(e.read("skills/heat-light.yml"), ""))
	e.serve()
	for _, c := range []struct{ celsius, state, level string }{{"30.5", "true", "1"}, {"30", "false", "0"}} {
		e.write("state/sim/temperature/sensor", c.celsius)
		run := e.runSkill(0, "heat-light")
		if got := strings.TrimSpace(e.read("state/sim/gpio/GPIO17")); got != c.level {
			t.Errorf("at %s degrees the level is %q", c.celsius, got)
		}
		e.wantStory(run, `skill +heat-light`, `trigger +manual`, `caller +\S`, `build +\S`, `inputs +.*"limit":30`,
			`read: sensor.read \(read\)`, `"celsius":`+c.celsius, `light: led.set \(act\)`, `"state":`+c.state, `led.get`, `verdict +pass`)
	}
	e.stop()
}

func TestExampleAlert(t *testing.T) {
	phone := newNtfy(t)
	e := copyExample(t, "alert", phone.env...)
	e.write("state/sim/temperature/sensor", "31")
	e.serve()
	check(t, until(func() error {
		if level := strings.TrimSpace(e.read("state/sim/gpio/GPIO17")); level != "1" {
			return fmt.Errorf("the level is %q", level)
		}
		return nil
	}))
	if len(phone.messages) > 0 {
		t.Fatalf("a healthy sensor caused %q", <-phone.messages)
	}
	e.write("state/sim/temperature/sensor", "unplugged")
	if got := phone.next(t); !strings.HasPrefix(got, "The sensor is down\n") || !strings.Contains(got, "reading") {
		t.Errorf("got %q", got)
	}
	var runs []struct{ Run string }
	check(t, json.Unmarshal([]byte(e.agentkit(0, "runs", "--json").stdout), &runs))
	if len(runs) != 1 {
		t.Fatalf("got the runs %v", runs)
	}
	e.wantStory(runs[0].Run, `skill +sensor-down`, `trigger +event`, `input_timed_out`, `alert: phone.send \(act\)`, `The sensor is down`, `verdict +pass`)
	e.stop()
}

func TestExampleDigest(t *testing.T) {
	var later atomic.Bool
	feeds := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const rain = `<item><title>Rain &amp; wind</title><link>https://news.test/1</link><pubDate>Mon, 02 Mar 2026 08:00:00 GMT</pubDate></item>`
		switch {
		case r.URL.Path == "/news" && later.Load():
			_, _ = io.WriteString(w, `<rss version="2.0"><channel><item><title>Sun</title></item>`+rain+`</channel></rss>`)
		case r.URL.Path == "/news":
			_, _ = io.WriteString(w, `<rss version="2.0"><channel>`+rain+`</channel></rss>`)
		case later.Load():
			w.WriteHeader(http.StatusBadGateway)
		default:
			_, _ = io.WriteString(w, `<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>b1</id><title>=1+1 {{secret.TOPIC}}</title>
				<link href="https://blog.test/1"/><updated>2026-03-03T08:00:00Z</updated></entry></feed>`)
		}
	}))
	t.Cleanup(feeds.Close)
	phone := newNtfy(t)
	e := copyExample(t, "digest", append(phone.env, "NEWS_FEED="+feeds.URL+"/news", "BLOG_FEED="+feeds.URL+"/blog")...)
	digest := func(code int) string { return e.runSkill(code, "digest", "-f", "dataflow.yml") } // each in a flow of its own

	phone.refuses.Store(true)
	e.wantStory(digest(1), `look: feeds.peek`, `"added":2`, `send: phone.send`, `403 Forbidden`, `verdict +fail`)

	phone.refuses.Store(false)
	e.wantStory(digest(0), `skill +digest`, `look: feeds.peek \(read\)`, `Rain`, `archive.append_rows`, `"skipped":2`,
		`send: phone.send`, `2 new in your feeds`, `done: feeds.mark`, `"marked":2`, `verdict +pass`)
	if got := phone.next(t); got != "2 new in your feeds\nRain & wind\nhttps://news.test/1\n\n=1+1 {{secret.TOPIC}}\nhttps://blog.test/1" {
		t.Errorf("got %q", got)
	}
	e.wantStory(digest(0), `"items":\[\]`, `skipped`, `verdict +pass`)

	later.Store(true)
	e.wantStory(digest(1), `502 Bad Gateway`, `"marked":1`, `verdict +fail`, `Every feed was read`)
	if got := phone.next(t); got != "1 new in your feeds\nSun\n" {
		t.Errorf("got %q", got)
	}
	if got := e.read("archive/items.csv"); strings.Count(got, "\r\n") != 4 || !strings.Contains(got, ",'=1+1") {
		t.Errorf("the archive holds %q", got)
	}
}
