package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"agentkit/bridges/browser/page"
	"agentkit/bridges/uitree"
)

// Look returns what the current tab shows, unless that is out of reach.
func (b *Browser) Look(ctx context.Context) (*uitree.Tree, error) {
	return read(ctx, b, func(t *tab) (*uitree.Tree, error) {
		tree, err := t.page.Look(ctx)
		if err == nil {
			err = cmp.Or(b.lostTo(tree.Root().URL), t.link.reach.mayShow(tree.Root().URL))
		}
		if err != nil {
			return nil, err
		}
		return tree, nil
	})
}

// lostTo refuses to pass off the blank tab that a crash left as the caller's page.
func (b *Browser) lostTo(address string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.loss != "" && address == blankPage {
		return uitree.Refuse(uitree.Unavailable, "%s; navigate to the page again", b.loss)
	}
	return nil
}

// Screenshot pictures the current tab's viewport, unless its page is out of reach.
func (b *Browser) Screenshot(ctx context.Context) (uitree.Picture, error) {
	return read(ctx, b, func(t *tab) (uitree.Picture, error) {
		if err := b.inReach(ctx, t); err != nil {
			return uitree.Picture{}, err
		}
		return t.page.Screenshot(ctx)
	})
}

// Query returns the elements that a CSS selector matches.
func (b *Browser) Query(ctx context.Context, css string) ([]uitree.ID, error) {
	return read(ctx, b, func(t *tab) ([]uitree.ID, error) { return t.page.Query(ctx, css) })
}

// Aim brings an element into view, and finds a point at which it takes the pointer.
func (b *Browser) Aim(ctx context.Context, id uitree.ID) (uitree.Spot, error) {
	return read(ctx, b, func(t *tab) (uitree.Spot, error) { return t.page.Aim(ctx, id) })
}

// At finds the element that takes the pointer at a point.
func (b *Browser) At(ctx context.Context, at uitree.Point) (uitree.Spot, error) {
	return read(ctx, b, func(t *tab) (uitree.Spot, error) { return t.page.At(ctx, at) })
}

// Held reads back what a field holds.
func (b *Browser) Held(ctx context.Context, field uitree.ID) (string, error) {
	return read(ctx, b, func(t *tab) (string, error) { return t.page.Held(ctx, field) })
}

// Click clicks.
func (b *Browser) Click(ctx context.Context, at uitree.Spot, how uitree.Tap) error {
	return mayClose(b.act(ctx, func(t *tab) error { return t.page.Click(ctx, at, how) }))
}

// Hover moves the pointer onto an element.
func (b *Browser) Hover(ctx context.Context, at uitree.Spot) error {
	return b.act(ctx, func(t *tab) error { return t.page.Hover(ctx, at) })
}

// Type replaces a field's text, or adds to it.
func (b *Browser) Type(ctx context.Context, field uitree.ID, text string, add bool) error {
	return b.act(ctx, func(t *tab) error { return t.page.Type(ctx, field, text, add) })
}

// Focus gives an element the keyboard.
func (b *Browser) Focus(ctx context.Context, id uitree.ID) error {
	return b.act(ctx, func(t *tab) error { return t.page.Focus(ctx, id) })
}

// Press sends a key to the element that has the keyboard.
func (b *Browser) Press(ctx context.Context, focus uitree.ID, key uitree.Chord) error {
	return mayClose(b.act(ctx, func(t *tab) error { return t.page.Press(ctx, focus, key) }))
}

// TypeKeys types a line into whatever has the keyboard.
func (b *Browser) TypeKeys(ctx context.Context, focus uitree.ID, text string) error {
	return b.act(ctx, func(t *tab) error { return t.page.TypeKeys(ctx, focus, text) })
}

// Choose selects options of a list.
func (b *Browser) Choose(ctx context.Context, list uitree.ID, options []uitree.ID) error {
	return b.act(ctx, func(t *tab) error { return t.page.Choose(ctx, list, options) })
}

// Scroll moves an area's content by some pixels.
func (b *Browser) Scroll(ctx context.Context, area uitree.ID, by uitree.Point) error {
	return b.act(ctx, func(t *tab) error { return t.page.Scroll(ctx, area, by) })
}

// Drag drags from one spot to another.
func (b *Browser) Drag(ctx context.Context, from, to uitree.Spot) error {
	return b.act(ctx, func(t *tab) error { return t.page.Drag(ctx, from, to) })
}

// Back goes one step back in the current tab's history.
func (b *Browser) Back(ctx context.Context) error {
	return b.act(ctx, func(t *tab) error { return t.page.Back(ctx) })
}

// Fullscreen makes an element, or the document for 0, fill the screen, or ends that.
func (b *Browser) Fullscreen(ctx context.Context, id uitree.ID, on bool) error {
	return b.act(ctx, func(t *tab) error {
		if err := b.inReach(ctx, t); err != nil {
			return err
		}
		return t.page.Fullscreen(ctx, id, on)
	})
}

// Playback watches the video and audio in an element, or in the page for 0, until one plays or patience runs out.
func (b *Browser) Playback(ctx context.Context, id uitree.ID, patience time.Duration) (page.Playback, error) {
	return read(ctx, b, func(t *tab) (page.Playback, error) {
		playback, err := t.page.Playback(ctx, id, patience)
		if err == nil {
			err = b.inReach(ctx, t) // It may have gone elsewhere meanwhile.
		}
		return playback, err
	})
}

// Eval runs a script in the current tab's page, and returns its value.
func (b *Browser) Eval(ctx context.Context, script string) (value json.RawMessage, err error) {
	err = b.act(ctx, func(t *tab) (err error) {
		if err = b.inReach(ctx, t); err == nil {
			value, err = t.page.Eval(ctx, script)
		}
		return err
	})
	return value, err
}

// Answer answers the dialog that the current tab shows, if allow lets it go by its message.
func (b *Browser) Answer(ctx context.Context, accept bool, text *string, allow func(message string) error) error {
	return mayClose(b.act(ctx, func(t *tab) error {
		message, open := t.page.Dialog()
		if !open {
			return uitree.Refuse(uitree.NotFound, "no alert, confirm or prompt dialog is open; use click for a dialog that is part of the page")
		}
		if err := allow(message); err != nil {
			return err
		}
		return t.page.Answer(ctx, accept, text)
	}))
}
