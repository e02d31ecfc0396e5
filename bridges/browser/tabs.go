package browser

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/uitree"
)

const (
	// tabTimeout bounds the wait for the browser to open or close a tab.
	tabTimeout = 10 * time.Second
	// maxLabel bounds a title or an address that a page chose.
	maxLabel = 2000
)

// Tab describes an open tab.
type Tab struct {
	ID      string `json:"id"`
	URL     string `json:"url"`
	Title   string `json:"title"`
	Current bool   `json:"current"`
}

// Tabs lists the open tabs, oldest first.
func (b *Browser) Tabs(ctx context.Context) ([]Tab, error) {
	current, err := b.current(ctx)
	if err != nil {
		return nil, err
	}
	l := current.link
	var reply struct{ TargetInfos []targetInfo }
	if err := l.root.Call(ctx, "Target.getTargets", nil, &reply); err != nil {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	list := make([]Tab, 0, len(l.tabs))
	for _, t := range l.tabs {
		for _, info := range reply.TargetInfos {
			if info.TargetID == t.target {
				list = append(list, Tab{t.id, clip(info.URL, maxLabel), clip(info.Title, maxLabel), t == l.current})
			}
		}
	}
	return list, nil
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// OpenTab opens a tab at an address, which may be "", and makes it current.
// If the page cannot be loaded, the tab is closed again.
func (b *Browser) OpenTab(ctx context.Context, address string) (id string, status int, err error) {
	if address != "" {
		if address, err = b.check(address); err != nil {
			return "", 0, err
		}
	}
	from, err := b.current(ctx)
	if err != nil {
		return "", 0, err
	}
	t, err := b.create(ctx, from.link, false)
	if err != nil {
		return "", 0, err
	}
	if address != "" {
		status, err = b.load(ctx, t, address)
	}
	b.update(func() {
		if err != nil {
			b.discard(t, errClosed)
		} else if t.fate == nil {
			t.opener, b.gesture, b.recent, b.loss = from, &gesture{tab: t}, nil, ""
			b.show(t)
		}
	})
	return t.id, status, err
}

// create opens a blank tab, which does not become current.
func (b *Browser) create(ctx context.Context, l *link, background bool) (t *tab, err error) {
	b.mu.Lock()
	full := l.full()
	b.mu.Unlock()
	if full {
		return nil, uitree.Refuse(uitree.Declined, "%d tabs are open, which is the limit; close one with close_tab", maxTabs)
	}
	var reply struct{ TargetID string }
	err = l.root.Call(ctx, "Target.createTarget", cdp.Params{"url": blankPage, "background": background}, &reply)
	if refused(err) {
		return nil, uitree.Refuse(uitree.Declined, "this browser opens no tabs (%v); use navigate", err)
	}
	if err != nil {
		return nil, err
	}
	if !b.await(ctx, tabTimeout, func() bool {
		if t = l.byTarget(reply.TargetID); t != nil {
			t.known, t.blank = true, false
			b.equip(t)
		}
		return t != nil
	}) {
		return nil, errors.New("the browser opened a tab, and did not hand it over")
	}
	return t, nil
}

// named returns the tab with an id, the newest that shows an address, or the current one for "".
func (b *Browser) named(ctx context.Context, id string) (*tab, error) {
	current, err := b.current(ctx)
	if err != nil || id == "" {
		return current, err
	}
	if strings.Contains(id, ":") {
		open, err := b.Tabs(ctx)
		if err != nil {
			return nil, err
		}
		address := plainAddress(id)
		for _, each := range open {
			if plainAddress(each.URL) == address {
				id = each.ID
			}
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	var ids []string
	for _, t := range current.link.tabs {
		if t.id == id {
			return t, nil
		}
		ids = append(ids, t.id)
	}
	return nil, uitree.Refuse(uitree.Stale, "there is no tab %q; the open ones are %s", clip(id, 40), strings.Join(ids, ", "))
}

// SwitchTab makes a tab the current one.
func (b *Browser) SwitchTab(ctx context.Context, id string) error {
	t, err := b.named(ctx, id)
	if err != nil {
		return err
	}
	b.update(func() {
		if t.fate != nil {
			err = uitree.Refuse(uitree.Stale, "tab %s is gone: %v", t.id, t.fate)
			return
		}
		b.show(t)
	})
	return err
}

// CloseTab closes a tab, or the current one for "". A blank tab takes the place of the last.
func (b *Browser) CloseTab(ctx context.Context, id string) error {
	t, err := b.named(ctx, id)
	if err != nil {
		return err
	}
	l := t.link
	b.mu.Lock()
	last := l.find(func(other *tab) bool { return other != t && other.page != nil }) == nil
	b.mu.Unlock()
	if last {
		if _, err := b.create(ctx, l, true); err != nil {
			return err
		}
	}
	if err := l.root.Call(ctx, "Target.closeTarget", cdp.Params{"targetId": t.target}, nil); refused(err) {
		return uitree.Refuse(uitree.Declined, "this browser does not close tab %s: %v", t.id, err)
	} else if err != nil {
		return err
	}
	if !b.await(ctx, tabTimeout, func() bool { return t.fate != nil }) {
		return fmt.Errorf("tab %s has not closed yet", t.id)
	}
	return nil
}
