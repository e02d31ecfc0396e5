package browser

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"agentkit/bridges/browser/page"
	"agentkit/bridges/uitree"
)

const (
	// openedWithin is how soon after a gesture a new tab, or a tab's closing, counts as its doing.
	openedWithin = 3 * time.Second
	// wentBackWithin is the same for a step back in the history, which no event tells from the browser's own button.
	wentBackWithin = 700 * time.Millisecond
)

// followed is a tab as a recording knows it.
type followed struct {
	tab     *tab
	release func()
	// seen is its latest look. The browser's lock guards it, and the rest belongs to the recording's goroutine.
	seen    *uitree.Tree
	history history
	// before is its page before the last gesture in it, and nil after a typed address.
	before *uitree.Tree
	// closedItself is set for a tab that closed just after a gesture in it, as a pop-up does.
	closedItself bool
	// known is set once a replay would have this tab.
	known bool
	// first is the earliest page of its history that a replay would have.
	first int
	// touched is when it last had a click or a key that no navigation has yet followed.
	touched time.Time
	// asked is set when the page has asked for a navigation, and traversed when one through the history began.
	asked     bool
	traversed time.Time
	// dialog is the type of the last that opened, and leaving is set while a step owes it an answer.
	dialog  string
	leaving bool
}

// follow begins to watch a tab. The caller holds the browser's lock.
func (r *Recording) follow(t *tab, isNew bool) {
	b, f, now := r.b, &followed{tab: t}, time.Now()
	r.tabs[t] = f
	post := func(event func(context.Context)) {
		b.mu.Lock()
		defer b.mu.Unlock()
		r.post(event)
	}
	t.page.Witness(func(report page.Report) {
		when := time.Now()
		post(func(ctx context.Context) { r.hearDeed(f, report.Read(ctx), when) })
	})
	stop := t.session.Listen(func(method string, params json.RawMessage) {
		if event := r.eventOf(f, method, params); event != nil {
			post(event)
		}
	})
	f.release = func() { stop(); t.page.Witness(nil) }
	byPage := t.opener != nil
	r.post(func(ctx context.Context) {
		if !isNew {
			f.history, _ = readHistory(ctx, t, nil)
			f.first = f.history.CurrentIndex
			return
		}
		// A middle click names no opener. The person's own new tab begins on one of the browser's pages.
		prompt := now.Sub(r.touched) < openedWithin && !strings.HasPrefix(t.firstURL, "chrome:") && !strings.HasPrefix(t.firstURL, "edge:")
		if f.known = byPage || prompt && r.script.button == "middle"; f.known && prompt {
			r.at = f
		}
	})
}

// followNew is told of each tab that opens. The caller holds the lock.
func (b *Browser) followNew(t *tab) {
	if r := b.recorded(t.link); r != nil {
		// The person's own tab must outlive a new-tab page that allow blocks.
		t.blank = t.blank && t.opener != nil
		b.equip(t)
		r.follow(t, true)
	}
}

// unfollow is told of each tab that has closed, and ends the recording with the last. The caller holds the lock.
func (b *Browser) unfollow(t *tab) {
	r := b.recorded(t.link)
	if r == nil || r.tabs[t] == nil {
		return
	}
	others := slices.ContainsFunc(t.link.tabs, func(other *tab) bool { return r.tabs[other] != nil })
	if !others {
		b.closedAt = time.Now()
		r.stop()
	}
	f, now := r.tabs[t], time.Now()
	r.post(func(context.Context) {
		if f.closedItself = others && r.at == f && now.Sub(r.touched) < openedWithin; f.known && !f.closedItself {
			r.script.owed = "the closing of a tab was not recorded, so a replay leaves it open; add a close_tab step if that matters"
		}
	})
}

// eventOf runs on the connection's reader, and returns what the recording is to do about an event, or nil.
func (r *Recording) eventOf(f *followed, method string, params json.RawMessage) func(context.Context) {
	var e struct {
		FrameID, NavigationType, Type, UserInput string
		Result                                   bool
		Frame                                    struct{ ID, UnreachableURL string }
	}
	if !strings.HasPrefix(method, "Page.") || json.Unmarshal(params, &e) != nil {
		return nil
	}
	top, now := e.FrameID == f.tab.target || e.Frame.ID == f.tab.target, time.Now()
	switch method {
	case "Page.frameRequestedNavigation":
		return func(context.Context) { f.asked = f.asked || top }
	case "Page.frameStartedNavigating":
		if strings.HasPrefix(e.NavigationType, "history") || strings.HasPrefix(e.NavigationType, "restore") {
			return func(context.Context) { f.traversed = now }
		}
	case "Page.frameNavigated", "Page.navigatedWithinDocument":
		call := askHistory(f.tab) // at once, since the page may move on
		loaded := top && method == "Page.frameNavigated"
		return func(ctx context.Context) {
			if h, ok := readHistory(ctx, f.tab, call); ok {
				r.hearMove(f, h, loaded, e.Frame.UnreachableURL != "")
			}
		}
	case "Page.javascriptDialogOpening":
		return func(context.Context) {
			f.dialog, f.leaving = e.Type, e.Type == "beforeunload" && now.Sub(f.touched) > wentBackWithin
		}
	case "Page.javascriptDialogClosed":
		return func(context.Context) { r.hearAnswer(f, e.Result, e.UserInput, now) }
	case "Page.fileChooserOpened":
		return func(context.Context) { r.script.hear(page.Deed{Kind: "files"}) }
	}
	return nil
}

func (r *Recording) hearAnswer(f *followed, accept bool, text string, when time.Time) {
	if f.leaving { // The step that raised it is known only once the tab has moved.
		f.leaving = accept
		return
	}
	params := map[string]any{"accept": accept}
	if accept && f.dialog == "prompt" {
		params["text"] = text
	}
	r.enter(f)
	r.script.add("dialog", params)
	r.touched, f.touched = when, when
}

func (r *Recording) hearDeed(f *followed, d page.Deed, when time.Time) {
	if root := d.Tree.Root(); root != nil && r.link.reach.mayShow(root.URL) != nil {
		r.script.warn("what was done on a page that the node may not see, such as one of the browser's own, was not recorded")
		return
	}
	switch d.Kind {
	case "down", "click", "key", "type", "select":
		r.enter(f)
		f.before = d.Tree
		fallthrough
	case "up":
		r.touched, f.touched = when, when
	}
	r.script.hear(d)
}

// enter adds the step that brings a replay to a tab as it stands, if one is needed.
func (r *Recording) enter(f *followed) {
	switch address := f.history.address(); {
	case !f.known:
		r.goTo(f, address, false)
	case r.at != f:
		r.script.add("switch_tab", map[string]any{"tab": plainAddress(address)})
		if t, err := r.b.named(r.b.life, plainAddress(address)); err == nil && t != f.tab {
			r.script.warn("several tabs show " + plainAddress(address) + ", and a replay switches to the newest, which is not the one that was used")
		}
	}
	r.at = f
}

// goTo adds the step that loads an address in a tab.
func (r *Recording) goTo(f *followed, address string, typed bool) {
	u, err := url.Parse(address)
	if _, refused := r.b.check(address); err != nil || refused != nil || address == blankPage {
		return
	}
	if u.User != nil {
		u.User = nil
		r.script.warn("the name and password in an address were left out")
	}
	if !typed && len(r.script.secrets) > 0 && (u.RawQuery != "" || u.Fragment != "") {
		u.RawQuery, u.Fragment = "", "" // A form can put a password there.
		r.script.warn("the query of " + u.String() + " was left out, since it may hold the password")
	}
	action := "navigate"
	if f.known {
		r.enter(f)
	} else if r.script.begun {
		action = "open_tab"
	}
	r.script.add(action, map[string]any{"url": u.String()})
	f.known, r.at, f.before = true, f, nil
}

// plainAddress leaves out the parts of an address that change from day to day, or may hold a password.
func plainAddress(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	u.User, u.RawQuery, u.Fragment, u.ForceQuery = nil, "", "", false
	return u.String()
}
