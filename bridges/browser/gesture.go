package browser

import (
	"context"
	"errors"
	"fmt"
	"time"

	"agentkit/bridges/uitree"
)

const (
	// restartTimeout bounds the wait for a browser that is starting, or loading its start page.
	restartTimeout = time.Minute
	// popUpTimeout bounds the wait for a tab that a page has asked for.
	popUpTimeout = 3 * time.Second
	// quickDownload is how long Settle waits to report a download as done, and not as begun.
	quickDownload = time.Second
)

// gesture is what has been done to a tab since the last Settle.
type gesture struct {
	tab *tab
	// expecting is set when the page has asked for a new tab, and opened when one has come.
	expecting bool
	opened    *tab
}

// current returns the current tab, waiting out a restart.
func (b *Browser) current(ctx context.Context) (*tab, error) {
	return b.awaitTab(ctx, func(*tab) (bool, error) { return true, nil })
}

// showing is current for whoever needs the tab's page, which the start page may yet have to be.
func (b *Browser) showing(ctx context.Context) (*tab, error) {
	return b.awaitTab(ctx, func(t *tab) (bool, error) {
		if t.start != nil && t.start.err != nil {
			return true, uitree.Refuse(uitree.Unavailable, "the start page has not loaded, and is being tried again: %v", t.start.err)
		}
		return t.start == nil, nil
	})
}

func (b *Browser) awaitTab(ctx context.Context, ready func(*tab) (bool, error)) (t *tab, err error) {
	if b.await(ctx, restartTimeout, func() (ok bool) {
		switch t = nil; {
		case b.down != nil:
			ok, err = true, uitree.Refuse(uitree.Unavailable, "the browser went away, and is not back yet: %v", b.down)
		case b.link != nil && b.link.current != nil && !b.link.lost():
			t = b.link.current
			ok, err = ready(t)
		}
		return ok
	}) {
		return t, err
	}
	if t != nil {
		return nil, uitree.Refuse(uitree.Unavailable, "the start page is still loading")
	}
	return nil, uitree.Refuse(uitree.Unavailable, "the browser is being started again")
}

// fateOf returns why a tab is gone, or nil.
func (b *Browser) fateOf(t *tab) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if t.fate == nil && t.link.lost() {
		return errors.New("the browser went away")
	}
	return t.fate
}

// read does something that changes nothing, and so may go on to the tab that replaces a lost one.
func read[T any](ctx context.Context, b *Browser, do func(*tab) (T, error)) (result T, err error) {
	for range 2 {
		var t *tab
		if t, err = b.showing(ctx); err != nil {
			break
		}
		if result, err = do(t); err == nil {
			break
		}
		fate := b.fateOf(t)
		if fate == nil {
			break
		}
		err = uitree.Refuse(uitree.Unavailable, "%v", fate)
	}
	return result, err
}

// act makes a gesture on the current tab.
func (b *Browser) act(ctx context.Context, do func(*tab) error) error {
	t, err := b.showing(ctx)
	if err != nil {
		return err
	}
	var first bool
	b.update(func() {
		if first = b.gesture == nil || b.gesture.tab != t; first {
			b.gesture = &gesture{tab: t}
		}
		b.recent = nil
	})
	if err = do(t); err == nil {
		return nil
	}
	var refusal *uitree.Refusal
	if fate := b.fateOf(t); fate != nil && !errors.As(err, &refusal) {
		err = interrupted(fate)
	}
	if first && !errors.Is(err, errClosed) {
		b.update(func() { b.gesture = nil })
	}
	return err
}

func interrupted(fate error) error {
	return fmt.Errorf("%w during the action, which may or may not have taken effect", fate)
}

// mayClose forgives a gesture for closing its own tab, which then cannot acknowledge it.
func mayClose(err error) error {
	if errors.Is(err, errClosed) {
		return nil
	}
	return err
}

// Settle waits for what the latest gestures set off. A tab that they opened becomes current.
func (b *Browser) Settle(ctx context.Context) (notes []string, pending string, err error) {
	b.mu.Lock()
	g := b.gesture
	if l := b.link; g == nil && l != nil && l.current != nil && l.current.start == nil {
		g = &gesture{tab: l.current} // An Aim scrolls, and a tab that comes to the front is drawn.
	}
	b.mu.Unlock()
	if g != nil {
		notes, pending, err = b.follow(ctx, g)
		b.await(ctx, quickDownload, func() bool { return b.running() == nil })
	}
	b.update(func() {
		if b.gesture = nil; err != nil {
			return // The notes keep for a result that can carry them.
		}
		if d := b.running(); d != nil {
			b.note("%s is downloading", d.name)
		}
		if b.link != nil {
			b.announce(b.link)
		}
		notes, b.notes = append(b.notes, notes...), nil
	})
	return notes, pending, err
}

// follow settles a gesture's tab, and then the one that it opened.
func (b *Browser) follow(ctx context.Context, g *gesture) (notes []string, pending string, err error) {
	if notes, pending, err = b.settle(ctx, g.tab); err != nil {
		return nil, "", err
	}
	var opened, returned *tab
	b.await(ctx, popUpTimeout, func() bool {
		if opened = g.opened; g.tab.fate != nil {
			returned = g.tab.link.current
		}
		return opened != nil || !g.expecting || g.tab.fate != nil
	})
	var more []string
	switch {
	case opened != nil && b.fateOf(opened) == nil:
		opened.page.Arrive()
		more, pending, err = b.settle(ctx, opened)
		b.update(func() {
			if opened.fate == nil {
				b.show(opened)
				b.note("tab %s opened, and is now the current tab", opened.id)
			}
		})
	case returned != nil: // A pop-up that closes itself has often told its opener something.
		more, pending, err = b.settle(ctx, returned)
	}
	return append(notes, more...), pending, err
}

func (b *Browser) settle(ctx context.Context, t *tab) (notes []string, pending string, err error) {
	if b.fateOf(t) == nil {
		notes, pending, err = t.page.Settle(ctx)
	}
	if fate := b.fateOf(t); fate != nil {
		return notes, "", mayClose(interrupted(fate))
	}
	return notes, pending, err
}
