package browser

import (
	"context"
	"encoding/json"
	"strings"

	"agentkit/bridges/browser/cdp"
)

// pausedRequest is a request that the browser holds until it is told to go on.
type pausedRequest struct {
	RequestID, FrameID, ResourceType string
	Request                          struct{ URL string }
	// The rest is set only once there is a response, or an error in its place.
	ResponseErrorReason string
	ResponseStatusCode  int
	ResponseHeaders     []header
}

type header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func (r pausedRequest) answered() bool {
	return r.ResponseStatusCode != 0 || r.ResponseErrorReason != ""
}

// check is [Reach.Check] with all that the running browser adds to the protected paths.
func (b *Browser) check(address string) (string, error) {
	reach := b.o.Reach
	b.mu.Lock()
	if b.link != nil {
		reach = b.link.reach
	}
	b.mu.Unlock()
	return reach.Check(address)
}

// inReach is for what uses a page without having looked at it.
func (b *Browser) inReach(ctx context.Context, t *tab) error {
	var reply struct{ TargetInfo targetInfo }
	if err := t.link.root.Call(ctx, "Target.getTargetInfo", cdp.Params{"targetId": t.target}, &reply); err != nil {
		return err
	}
	return t.link.reach.mayShow(reply.TargetInfo.URL)
}

// vet lets a request be sent, or fails it. Each step of a redirect comes here by itself.
func (b *Browser) vet(l *link, s cdp.Session, params json.RawMessage) {
	var r pausedRequest
	if json.Unmarshal(params, &r) != nil || r.answered() {
		return
	}
	decide := func() {
		var err error
		if scheme, _, _ := strings.Cut(r.Request.URL, ":"); scheme == "http" || scheme == "https" || scheme == "file" {
			err = l.reach.admitText(r.Request.URL)
		}
		if err == nil {
			s.Start("Fetch.continueRequest", cdp.Params{"requestId": r.RequestID})
		} else {
			b.update(func() { b.block(l, s, r, err) })
		}
	}
	if strings.HasPrefix(r.Request.URL, "file:") {
		b.workers.Go(decide) // It reads the disk.
	} else {
		decide()
	}
}

// block fails a request, and tells whoever should know. The caller holds the lock.
func (b *Browser) block(l *link, s cdp.Session, r pausedRequest, why error) {
	t := l.byTarget(r.FrameID)
	if t == nil || r.ResourceType != "Document" {
		s.Start("Fetch.failRequest", cdp.Params{"requestId": r.RequestID, "errorReason": "BlockedByClient"})
		if len(b.notes) < maxNotes/2 { // These must not push out what matters more.
			b.note("a request was blocked: %v", why)
		}
		return
	}
	// An aborted navigation leaves the tab on its page, where any other failure shows an error.
	s.Start("Fetch.failRequest", cdp.Params{"requestId": r.RequestID, "errorReason": "Aborted"})
	if t.asked {
		t.blocked = why
		return
	}
	b.note("a navigation was blocked: %v", why)
	if t.blank && t != l.current {
		b.discard(t, errClosed)
	}
}
