package page

import (
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"sync"
	"time"
)

// How long each sort of work is waited for. What outlasts it is reported, not failed:
// a long poll looks like any other request.
const (
	requestPatience = 3 * time.Second
	pagePatience    = 20 * time.Second
	// startPatience is for a navigation that was asked for, and may never begin.
	startPatience = time.Second
	maxTracked    = 1024
)

// traffic follows the loads and requests that began during a gesture.
type traffic struct {
	mu     sync.Mutex
	active bool
	// open is by request id or frame id.
	open map[string]*work
	// events counts each beginning and end.
	events  int
	changed chan struct{}
	// committed is when the main frame last got a new document, and loaded whether it ever finished one.
	committed time.Time
	loaded    bool
	// These are of the main frame's latest document.
	request, problem string
	status           int
}

type work struct {
	// what is "" for work that is not worth reporting.
	what, frame string
	until       time.Time
}

func (t *traffic) begin() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.active {
		t.active, t.open, t.changed = true, map[string]*work{}, make(chan struct{}, 1)
	}
}

func (t *traffic) end() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.active, t.open = false, nil
}

type trafficEvent struct {
	RequestID, LoaderID, FrameID, Type, ErrorText, Disposition, Reason string

	Request  struct{ URL, Method string }
	Response struct {
		Status   int
		MimeType string
	}
	Frame frameInfo
}

func (t *traffic) hear(main, method string, params json.RawMessage) {
	switch method {
	case "Network.requestWillBeSent", "Network.responseReceived", "Network.loadingFinished",
		"Network.loadingFailed", "Page.frameRequestedNavigation", "Page.frameStartedLoading", "Page.frameStoppedLoading",
		"Page.navigatedWithinDocument", "Page.frameNavigated", "Page.frameDetached", "Page.domContentEventFired":
	default:
		return
	}
	e := decode[trafficEvent](params)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.hearRequest(main, method, e)
	t.hearFrame(main, method, e)
}

func (t *traffic) hearRequest(main, method string, e trafficEvent) {
	switch method {
	case "Network.requestWillBeSent":
		switch e.Type {
		case "Document":
			if e.FrameID == main {
				t.request, t.status, t.problem = e.RequestID, 0, ""
			}
		case "XHR", "Fetch", "Script", "Stylesheet":
			if e.LoaderID != "" { // a worker's script ends in the worker's session
				t.add(e.RequestID, &work{what: e.Request.Method + " " + brief(e.Request.URL), frame: e.FrameID}, requestPatience)
			}
		}
	case "Network.responseReceived":
		if e.RequestID == t.request {
			t.status = e.Response.Status
		}
		if e.Response.MimeType == "text/event-stream" {
			t.remove(e.RequestID)
		}
	case "Network.loadingFinished", "Network.loadingFailed":
		if e.RequestID == t.request {
			t.problem = e.ErrorText
		}
		t.remove(e.RequestID)
	}
}

func (t *traffic) hearFrame(main, method string, e trafficEvent) {
	switch method {
	case "Page.frameRequestedNavigation":
		if e.Disposition == "currentTab" && t.open[e.FrameID] == nil {
			t.add(e.FrameID, &work{}, startPatience)
		}
	case "Page.frameStartedLoading":
		if e.FrameID == main || main == "" {
			t.add(e.FrameID, &work{what: "the page to load"}, pagePatience)
		} else {
			t.add(e.FrameID, &work{what: "a frame to load"}, requestPatience)
		}
	case "Page.frameNavigated":
		maps.DeleteFunc(t.open, func(_ string, old *work) bool {
			return old.frame == e.Frame.ID || old.frame != "" && e.Frame.ID == main
		})
		if e.Frame.ID == main {
			t.committed = time.Now()
			t.add(main, &work{what: "the page to load"}, pagePatience)
		}
	case "Page.domContentEventFired":
		if t.open[main] != nil {
			t.add(main, &work{what: "the page's images and frames"}, requestPatience)
		}
	case "Page.navigatedWithinDocument":
		if open := t.open[e.FrameID]; open != nil && open.what == "" {
			t.remove(e.FrameID)
		}
	case "Page.frameDetached":
		maps.DeleteFunc(t.open, func(_ string, old *work) bool { return old.frame == e.FrameID })
		if e.Reason != "swap" {
			t.remove(e.FrameID)
		}
	case "Page.frameStoppedLoading":
		t.loaded = t.loaded || e.FrameID == main && !t.committed.IsZero()
		t.remove(e.FrameID)
	}
}

func (t *traffic) add(id string, w *work, patience time.Duration) {
	if t.active && (len(t.open) < maxTracked || t.open[id] != nil) {
		w.until = time.Now().Add(patience)
		t.open[id] = w
		t.note()
	}
}

func (t *traffic) remove(id string) {
	if t.open[id] != nil {
		delete(t.open, id)
		t.note()
	}
}

func (t *traffic) note() {
	t.events++
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

// expect makes quiet wait a little for a navigation of the main frame to begin.
func (t *traffic) expect(main string) {
	t.begin()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open[main] == nil {
		t.add(main, &work{}, startPatience)
	}
}

// lull is the state of the traffic when it has nothing more to wait for.
type lull struct {
	events    int
	committed time.Time
	// pending names something that outlasted its patience, and loading says that the main frame did.
	pending string
	loading bool
}

// quiet waits until all work has ended or outlasted its patience. Requests are not waited for past cutoff.
func (t *traffic) quiet(ctx context.Context, cutoff func(committed time.Time) time.Time) lull {
	for {
		t.mu.Lock()
		l, changed := lull{events: t.events, committed: t.committed}, t.changed
		var last time.Time
		for _, open := range t.open {
			until := open.until
			if open.frame != "" && until.After(cutoff(t.committed)) {
				until = cutoff(t.committed)
			}
			if until.After(last) {
				last = until
			}
			if l.loading = l.loading || open.what == "the page to load"; open.what > l.pending {
				l.pending = open.what
			}
		}
		t.mu.Unlock()
		if time.Until(last) <= 0 {
			return l
		}
		select {
		case <-changed:
		case <-time.After(time.Until(last)):
		case <-ctx.Done():
			return l
		}
	}
}

// outcome returns the HTTP status of the main frame's document, and whether any has finished loading.
func (t *traffic) outcome() (status int, loaded bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.status, t.loaded
}

// failure returns why the main frame's document did not load, to end a sentence with.
func (t *traffic) failure() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.problem == "" {
		return ""
	}
	return ": " + t.problem
}

// brief leaves out the parts of an address that are long or may hold a key.
func brief(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Opaque != "" {
		return "an address"
	}
	u.User, u.RawQuery, u.Fragment = nil, "", ""
	text := u.String()
	return text[:min(len(text), 200)]
}
