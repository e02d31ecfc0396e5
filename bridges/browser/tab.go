package browser

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/browser/page"
)

// maxTabs bounds the tabs in use. Those of an attached browser count once they have been current.
const maxTabs = 20

// errClosed is the fate of a tab that ended in an orderly way.
var errClosed = errors.New("the tab was closed")

type tab struct {
	link    *link
	session cdp.Session
	// id is what users call it, and target is what the browser calls it and its top frame.
	id, target string
	// firstURL is where it was when it was attached.
	firstURL string
	opener   *tab
	// page is nil for a tab of an attached browser that nobody has switched to.
	page *page.Page
	// focusing makes the page believe that it has the keyboard. A navigation that overtakes it
	// crashes the tab (Chromium 156), so it is not sent to a new pop-up, and load waits for it.
	focusing *cdp.Call

	// known is set once the caller has asked for the tab or been told of it.
	known bool
	// blank is set while a tab that a page opened has shown nothing.
	blank      bool
	navigating bool
	// loaded is set once a caller has navigated it.
	loaded bool
	// asked is set while a caller waits for a navigation, and blocked is why the fence stopped that.
	asked   bool
	blocked error
	// start is set until the start page has loaded or been given up.
	start *start
	// fate is set when the tab is gone.
	fate error
}

func (info targetInfo) isTab() bool {
	return info.Type == "page" && info.Subtype == "" &&
		!strings.HasPrefix(info.URL, "devtools:") && !strings.HasPrefix(info.URL, "chrome-extension:")
}

// The methods in this file run under the lock.

// adopt takes in a target that the browser has attached.
func (b *Browser) adopt(l *link, s cdp.Session, info targetInfo, waiting bool) {
	opener := l.byTarget(info.OpenerID)
	if opener != nil && opener.page == nil {
		opener = nil
	}
	ours := !l.attached() || opener != nil
	switch {
	case !info.isTab() || l.byTarget(info.TargetID) != nil:
		s.Start("Runtime.runIfWaitingForDebugger", nil)
		l.root.Start("Target.detachFromTarget", cdp.Params{"sessionId": s.ID()})
		return
	case ours && l.full():
		s.Start("Runtime.runIfWaitingForDebugger", nil)
		l.root.Start("Target.closeTarget", cdp.Params{"targetId": info.TargetID})
		b.note("a new tab was closed, because %d are open; close some with close_tab", maxTabs)
		if b.gesture != nil {
			b.gesture.expecting = false
		}
		return
	}
	b.lastTab++
	t := &tab{
		link: l, session: s, id: "t" + strconv.Itoa(b.lastTab), target: info.TargetID, firstURL: info.URL,
		opener: opener, known: !ours || b.link != l, blank: waiting && ours,
	}
	l.tabs = append(l.tabs, t)
	s.Listen(func(method string, params json.RawMessage) { b.hearTab(t, method, params) })
	if fence := l.reach.fence(); fence != nil && l.attached() && !waiting {
		// The browser's own fence does not reach into a document that had already loaded.
		s.Start("Fetch.enable", fence)
	}
	if b.followNew(t); ours {
		b.equip(t)
	} else {
		s.Start("Runtime.runIfWaitingForDebugger", nil)
	}
	if g := b.gesture; g != nil && ours && g.tab.link == l && (opener == nil || opener == g.tab) {
		g.opened, t.opener = t, g.tab
	}
}

func (l *link) full() bool {
	used := 0
	for _, t := range l.tabs {
		if t.page != nil {
			used++
		}
	}
	return used >= maxTabs
}

// equip makes a tab ready to be seen and worked, and lets it run.
func (b *Browser) equip(t *tab) {
	if t.page != nil {
		return
	}
	// A crash is reported without Inspector.enable, which reports one for a tab that has yet to start.
	if o := b.o.Launch; !o.Visible && o.Width > 0 {
		t.session.Start("Emulation.setDeviceMetricsOverride", cdp.Params{
			"width": o.Width, "height": o.Height, "screenWidth": o.Width, "screenHeight": o.Height,
			"deviceScaleFactor": 1, "mobile": false,
		})
	}
	t.page = page.Open(t.session, page.Options{NextID: b.o.NextID, Changed: b.watchers.Signal})
}

// show makes a tab the current one.
func (b *Browser) show(t *tab) {
	b.equip(t)
	t.link.current, t.known = t, true
	t.session.Start("Page.bringToFront", nil)
	if t.focusing == nil {
		t.focusing = t.session.Start("Emulation.setFocusEmulationEnabled", cdp.Params{"enabled": true})
	}
	b.watchers.Signal()
}

// announce notes the tabs that the caller does not know of.
func (b *Browser) announce(l *link) {
	var ids []string
	for _, t := range l.tabs {
		if !t.known {
			t.known, ids = true, append(ids, t.id)
		}
	}
	if len(ids) > 0 {
		b.note("opened in the background: tab %s; switch_tab goes there", strings.Join(ids, ", "))
	}
}

// forget takes a tab off the list. If it was current, none is.
func (b *Browser) forget(l *link, t *tab, fate error) {
	t.fate = fate
	l.tabs = slices.DeleteFunc(l.tabs, func(other *tab) bool { return other == t })
	for _, other := range l.tabs {
		if other.opener == t {
			other.opener = t.opener
		}
	}
	if t.start != nil {
		t.start.cancel()
	}
	if t.page != nil {
		t.page.Close()
	}
	if l.current == t {
		l.current = nil
		b.watchers.Signal()
	}
}

// closed goes from a current tab that has closed to its opener, or else to the newest tab.
func (b *Browser) closed(l *link, t *tab) {
	wasCurrent := l.current == t
	b.forget(l, t, errClosed)
	b.unfollow(t)
	if !wasCurrent {
		return
	}
	next := t.opener
	for _, other := range slices.Backward(l.tabs) {
		if next == nil && other.page != nil {
			next = other
		}
	}
	if next == nil || next.fate != nil {
		b.note("tab %s closed, and a new one took its place", t.id)
		b.rouse()
		return
	}
	b.show(next)
	b.note("tab %s closed; the current tab is now %s", t.id, next.id)
}

// discard closes a tab that is not current, without waiting for it to go.
func (b *Browser) discard(t *tab, fate error) {
	if t.fate == nil {
		t.link.root.Start("Target.closeTarget", cdp.Params{"targetId": t.target})
		b.forget(t.link, t, fate)
	}
}

func (b *Browser) rouse() {
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

// hearTab takes a tab's events, and the lock.
func (b *Browser) hearTab(t *tab, method string, params json.RawMessage) {
	var event struct {
		FrameID, Disposition string
		Frame                struct{ ID string }
	}
	switch method {
	case "Fetch.requestPaused":
		b.vet(t.link, t.session, params)
	case "Inspector.targetCrashed":
		b.update(func() { b.broke(t, "crashed") })
	case "Page.windowOpen", "Page.frameRequestedNavigation":
		if json.Unmarshal(params, &event) == nil && (event.Disposition == "" || strings.HasPrefix(event.Disposition, "new")) {
			b.update(func() {
				if g := b.gesture; g != nil && g.tab == t {
					g.expecting = true
				}
			})
		}
	case "Page.frameStartedLoading", "Page.frameStoppedLoading", "Page.frameNavigated":
		if json.Unmarshal(params, &event) == nil && (event.FrameID == t.target || event.Frame.ID == t.target) {
			b.update(func() {
				t.navigating = method == "Page.frameStartedLoading"
				t.blank = t.blank && method != "Page.frameNavigated"
			})
		}
	}
}
