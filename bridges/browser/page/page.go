// Package page reads and works one tab of a Chromium, with all of its frames.
//
// Reading is done by the script in helper/, which walks a frame and sends only what changed.
// Chromium's own accessibility tree is many times slower to fetch, and lacks
// elements that have only a listener.
package page

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"sync"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/uitree"
)

// Options is what a page needs from its owner.
type Options struct {
	NextID func() uitree.ID
	// Changed is called when a frame may have changed since the last Look. It must not block.
	Changed func()
}

// Page is one tab. Look may be called beside any other method, and the rest one at a time.
type Page struct {
	session cdp.Session
	options Options
	// token names the helper's world, its events and its binding.
	token   string
	traffic traffic
	// landings carries the helper's word on where the pointer came down.
	landings chan landing

	// looking is held for a whole Look.
	looking chan struct{}
	view    view

	mu     sync.Mutex
	frames frames
	dialog *dialog
	// running ends when a dialog opens, since the page then answers nothing.
	running context.Context
	suspend context.CancelFunc
	stops   []func()
	witness func(Report)

	// These belong to the gestures.
	// gesture counts the Settles.
	gesture int
	notes   []string
	touched []*document
	armed   armed
	// aimed holds the last two spots of Aim, and crowded the last if it is no place to click.
	aimed   [2]uitree.Spot
	crowded uitree.Spot
}

// Open takes hold of a tab, and lets it run if it waits for a debugger. It never blocks.
func Open(session cdp.Session, options Options) *Page {
	p := &Page{
		session: session, options: options, token: "_" + rand.Text(),
		landings: make(chan landing, 4), looking: make(chan struct{}, 1),
	}
	p.running, p.suspend = context.WithCancel(context.Background())
	p.traffic.begin()
	p.attach(session)
	return p
}

// attach sets up the tab's own session, or that of a frame in another process.
func (p *Page) attach(s cdp.Session) {
	stop := s.Listen(func(method string, params json.RawMessage) { p.hear(s, method, params) })
	p.mu.Lock()
	p.stops = append(p.stops, stop)
	p.mu.Unlock()
	s.Start("Page.enable", nil)
	s.Start("Runtime.enable", nil)
	s.Start("Performance.enable", nil)
	s.Start("Network.enable", cdp.Params{"maxTotalBufferSize": 0, "maxResourceBufferSize": 0, "maxPostDataSize": 1})
	s.Start("Runtime.addBinding", cdp.Params{"name": p.token + "tell", "executionContextName": p.token})
	s.Start("Page.addScriptToEvaluateOnNewDocument", cdp.Params{"source": p.helperSource(), "worldName": p.token})
	s.Start("Page.addScriptToEvaluateOnNewDocument", cdp.Params{"source": p.hooksSource()})
	// A worker that is left out waits for ever, and a service worker is the browser's to attach.
	s.Start("Target.setAutoAttach", cdp.Params{
		"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true,
		"filter": []cdp.Params{{"type": "service_worker", "exclude": true}, {}},
	})
	s.Start("Runtime.runIfWaitingForDebugger", nil)
}

// Close stops listening to the tab, and leaves it open.
func (p *Page) Close() {
	p.mu.Lock()
	stops := p.stops
	p.stops = nil
	p.mu.Unlock()
	for _, stop := range stops {
		stop()
	}
}

// hear runs on the connection's reader.
func (p *Page) hear(s cdp.Session, method string, params json.RawMessage) {
	switch method {
	case "Target.attachedToTarget":
		event := decode[struct {
			SessionID  string
			TargetInfo struct{ Type string }
		}](params)
		if child := s.Conn().Session(event.SessionID); event.TargetInfo.Type == "iframe" {
			p.attach(child)
		} else {
			child.Start("Runtime.runIfWaitingForDebugger", nil)
		}
	case "Runtime.bindingCalled":
		event := decode[struct {
			Name, Payload      string
			ExecutionContextID int
		}](params)
		if ours := event.Name == p.token+"tell"; ours && strings.HasPrefix(event.Payload, deedPrefix) {
			p.hearDeed(s, event.ExecutionContextID, event.Payload)
		} else if ours {
			p.hearHelper(s, event.ExecutionContextID, json.RawMessage(event.Payload))
		}
	case "Page.javascriptDialogOpening", "Page.javascriptDialogClosed":
		p.hearDialog(method, params)
		p.changed()
	default:
		p.mu.Lock()
		changed := p.frames.hear(s, s == p.session, p.token, method, params)
		main := p.frames.main
		p.mu.Unlock()
		p.traffic.hear(main, method, params)
		if changed {
			p.Rewitness()
			p.changed()
		}
	}
}

func (p *Page) hearHelper(s cdp.Session, worldID int, payload json.RawMessage) {
	message := decode[struct {
		Changed bool
		landing
	}](payload)
	if message.Changed {
		p.mu.Lock()
		for _, each := range p.frames.byID {
			if each.session == s && each.helper.ID == worldID && each.document != nil {
				each.document.stirred.Store(true)
			}
		}
		p.mu.Unlock()
		p.changed()
		return
	}
	select {
	case p.landings <- message.landing:
	default: // a person is clicking too
	}
}

func (p *Page) changed() {
	if p.options.Changed != nil {
		p.options.Changed()
	}
}

// decode reads an event. One that does not fit gives zeros, which match nothing.
func decode[T any](params json.RawMessage) (event T) {
	_ = json.Unmarshal(params, &event)
	return event
}
