package browser

import (
	"context"
	"time"

	"agentkit/bridges/browser/cdp"
)

// setUpPatience bounds the wait for a tab to be ready for a navigation.
const setUpPatience = 10 * time.Second

// Navigate loads an address in the current tab, and returns the HTTP status, or 0 if there is none.
func (b *Browser) Navigate(ctx context.Context, address string) (status int, err error) {
	if address, err = b.check(address); err != nil {
		return 0, err
	}
	if _, err := b.current(ctx); err != nil {
		return 0, err
	}
	b.giveUpStart()
	err = b.act(ctx, func(t *tab) (err error) {
		status, err = b.load(ctx, t, address)
		return err
	})
	if err == nil {
		b.update(func() { b.loss = "" })
	}
	return status, err
}

// load navigates a tab, and reports a redirect that the fence stopped.
func (b *Browser) load(ctx context.Context, t *tab, address string) (status int, err error) {
	var focusing *cdp.Call
	var first bool
	b.update(func() {
		focusing, first = t.focusing, !t.loaded
		t.asked, t.blocked, t.loaded = true, nil, true
	})
	// A navigation must not overtake the tab's set-up, and a page knows the status only of
	// a frame that it has seen. A tab that is too busy for this can still be navigated.
	setUp, cancel := context.WithTimeout(ctx, setUpPatience)
	defer cancel()
	if first {
		_, _ = t.page.Look(setUp)
	}
	if focusing != nil && !t.inDialog() {
		_ = focusing.Wait(setUp, nil)
	}
	status, err = t.page.Navigate(ctx, address)
	b.update(func() {
		if t.asked = false; t.blocked != nil {
			status, err = 0, t.blocked
		}
	})
	return status, err
}
