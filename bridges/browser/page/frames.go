package page

import (
	"context"
	"encoding/json"
	"errors"
	"maps"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/uitree"
)

// frames knows which document each frame of a tab shows.
type frames struct {
	main string
	// unreachable is the address that the main frame failed to load, while it shows an error page.
	unreachable string
	byID        map[string]*frame
}

type frame struct {
	// session is that of the process that holds the frame.
	session      cdp.Session
	page, helper world
	document     *document
}

// world is a JavaScript context. Its number is reused by the next process, and its unique id is not.
type world struct {
	ID       int
	UniqueID string
}

// hear follows an event, and reports whether a frame now shows something else.
func (f *frames) hear(s cdp.Session, top bool, token, method string, params json.RawMessage) bool {
	switch method {
	case "Runtime.executionContextCreated":
		made := decode[struct {
			Context struct {
				world
				Name    string
				AuxData struct {
					FrameID   string
					IsDefault bool
				}
			}
		}](params).Context
		if made.AuxData.IsDefault {
			f.in(s, made.AuxData.FrameID).page = made.world
		} else if made.Name == token {
			current := f.in(s, made.AuxData.FrameID)
			current.helper, current.document = made.world, nil
			return true
		}
	case "Runtime.executionContextDestroyed":
		id := decode[struct{ ExecutionContextID int }](params).ExecutionContextID
		maps.DeleteFunc(f.byID, func(_ string, old *frame) bool {
			return old.session == s && (old.page.ID == id || old.helper.ID == id)
		})
	case "Runtime.executionContextsCleared":
		f.forget(s)
	case "Target.detachedFromTarget":
		f.forget(s.Conn().Session(decode[struct{ SessionID string }](params).SessionID))
	case "Page.frameNavigated":
		if shown := decode[struct{ Frame frameInfo }](params).Frame; top && shown.ParentID == "" {
			f.main, f.unreachable = shown.ID, shown.UnreachableURL
		}
		return true
	}
	return false
}

type frameInfo struct{ ID, ParentID, UnreachableURL string }

func (f *frames) in(s cdp.Session, id string) *frame {
	if f.byID == nil {
		f.byID = map[string]*frame{}
	}
	if f.byID[id] == nil || f.byID[id].session != s {
		f.byID[id] = &frame{session: s}
	}
	return f.byID[id]
}

func (f *frames) forget(s cdp.Session) {
	maps.DeleteFunc(f.byID, func(_ string, old *frame) bool { return old.session == s })
}

// errReplaced means that a frame's document went away under a call.
var errReplaced = errors.New("the page was replaced")

// top returns the document of the main frame.
func (p *Page) top(ctx context.Context) (*document, error) {
	p.mu.Lock()
	main := p.frames.main
	p.mu.Unlock()
	if main == "" {
		var reply struct{ FrameTree struct{ Frame frameInfo } }
		if err := p.call(ctx, p.session, "Page.getFrameTree", nil, &reply); err != nil {
			return nil, err
		}
		p.mu.Lock()
		if main = reply.FrameTree.Frame.ID; p.frames.main == "" {
			p.frames.main, p.frames.unreachable = main, reply.FrameTree.Frame.UnreachableURL
		}
		p.mu.Unlock()
	}
	return p.documentOf(ctx, p.session, main)
}

// documentOf returns what a frame shows. near is the session of its parent.
func (p *Page) documentOf(ctx context.Context, near cdp.Session, frameID string) (*document, error) {
	for asked := false; ; asked = true {
		p.mu.Lock()
		current := p.frames.byID[frameID]
		if current != nil && current.helper.ID != 0 {
			defer p.mu.Unlock()
			if current.document == nil {
				current.document = &document{page: p, session: current.session, frameID: frameID, world: current.helper}
			}
			return current.document, nil
		}
		if current != nil {
			near = current.session
		}
		p.mu.Unlock()
		if asked {
			return nil, errReplaced
		}
		// The document was there before the tab was attached, or has not run a script yet.
		if err := p.call(ctx, near, "Page.createIsolatedWorld", cdp.Params{"frameId": frameID, "worldName": p.token}, nil); err != nil {
			if _, refused := errors.AsType[*cdp.Error](err); refused {
				return nil, errReplaced
			}
			return nil, err
		}
	}
}

// failedLoad refuses while the tab shows Chromium's error page, which would pass for a page with nothing on it.
func (p *Page) failedLoad() error {
	p.mu.Lock()
	address := p.frames.unreachable
	p.mu.Unlock()
	if address == "" {
		return nil
	}
	return uitree.Refuse(uitree.Unavailable, "%s could not be loaded%s", brief(address), p.traffic.failure())
}
