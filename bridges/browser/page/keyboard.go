package page

import (
	"context"
	"errors"
	"strings"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/uitree"
)

const (
	keyInput = "Input.dispatchKeyEvent"
	// maxKeystrokes is the longest text that is typed key by key. A longer one goes in as if pasted.
	maxKeystrokes = 200
)

// Focus gives an element the keyboard, without a click.
func (p *Page) Focus(ctx context.Context, id uitree.ID) error {
	if d := p.openDialog(); d != nil && d.part(id) != "" {
		return nil
	}
	return p.change(ctx, id, func(in *shown, local int) error {
		var kept bool
		if err := in.ask(ctx, &kept, "focus", local); err != nil {
			return err
		}
		if !kept {
			return uitree.Refuse(uitree.Unready, "%s does not take the keyboard", p.view.latest().tree.Describe(id))
		}
		if in.session != p.session { // the browser learns a little later which process gets the keys
			return in.ask(ctx, nil, "nextFrame")
		}
		return nil
	})
}

// Type gives a field the keyboard and replaces its text, or adds to it.
func (p *Page) Type(ctx context.Context, field uitree.ID, text string, add bool) error {
	if d := p.openDialog(); d != nil && d.part(field) == "field" {
		d.edit(func(old string) string {
			if add {
				return old + text
			}
			return text
		})
		return nil
	}
	if picked, err := p.pick(ctx, field, text); picked || err != nil {
		return err
	}
	if err := p.Focus(ctx, field); err != nil {
		return err
	}
	g, err := p.guard(ctx, "keys", field)
	if err != nil {
		return err
	}
	defer g.release()
	// Editors keep a selection of their own, which follows keys and not the DOM's.
	first := withCommand(strokes(uitree.Chord{Key: "a", Control: true}), "selectAll")
	if add {
		first = withCommand(strokes(uitree.Chord{Key: "End", Control: true}), "moveToEndOfDocument")
	} else if text == "" {
		first = append(first, strokes(uitree.Chord{Key: "Delete"})...)
	}
	if err := p.send(ctx, keyInput, first...); err != nil {
		return made(err)
	}
	return made(p.enter(ctx, strings.ReplaceAll(text, "\r\n", "\n")))
}

// pick sets a field that is not typed into, and says whether this is one.
func (p *Page) pick(ctx context.Context, field uitree.ID, text string) (bool, error) {
	var outcome struct {
		Picked bool
		Wants  string
	}
	err := p.change(ctx, field, func(in *shown, local int) error { return in.ask(ctx, &outcome, "pick", local, text) })
	if err == nil && outcome.Wants != "" {
		err = uitree.Refuse(uitree.Malformed, "%s takes %s", p.view.latest().tree.Describe(field), outcome.Wants)
	}
	return outcome.Picked, err
}

// enter types what a keyboard has, and inserts the rest as an input method would.
// A line break is an editing command, since Enter may send what has been written.
func (p *Page) enter(ctx context.Context, text string) error {
	whole := len(text) > maxKeystrokes
	for text != "" {
		n := 1
		var err error
		switch {
		case text[0] == '\n':
			err = p.send(ctx, keyInput, withCommand([]cdp.Params{{"type": "rawKeyDown"}, {"type": "keyUp"}}, "insertParagraph")...)
		case !whole && onKeyboard(rune(text[0])):
			// One at a time, so that a page that redraws after each key keeps up.
			err = p.send(ctx, keyInput, strokes(uitree.Chord{Key: text[:1]})...)
		default:
			if n = strings.IndexFunc(text, func(r rune) bool { return r == '\n' || !whole && onKeyboard(r) }); n < 0 {
				n = len(text)
			}
			err = p.send(ctx, "Input.insertText", cdp.Params{"text": text[:n]})
		}
		if err == nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		if err != nil {
			return err
		}
		text = text[n:]
	}
	return nil
}

// Held reads back what a field holds, even a password.
func (p *Page) Held(ctx context.Context, field uitree.ID) (text string, err error) {
	if d := p.openDialog(); d != nil && d.part(field) == "field" {
		return d.edit(nil), nil
	} else if d != nil {
		return "", refusal(errDialog, field)
	}
	in, local, err := p.view.latest().find(field)
	if err == nil {
		err = in.ask(ctx, &text, "held", local)
	}
	return text, refusal(err, field)
}

// Press sends a key to the element that has the keyboard, which must still be focus.
func (p *Page) Press(ctx context.Context, focus uitree.ID, key uitree.Chord) error {
	if d := p.openDialog(); d != nil && (key.Key == "Enter" || key.Key == "Escape") {
		return p.Answer(ctx, key.Key == "Enter", nil)
	} else if d != nil {
		return refusal(errDialog, 0)
	}
	events := strokes(key)
	if events == nil {
		return uitree.Refuse(uitree.Malformed, "a browser has no key %q", key.Key)
	}
	return p.withKeyboard(ctx, focus, func() error { return p.send(ctx, keyInput, events...) })
}

// TypeKeys is like Press, for a line of text.
func (p *Page) TypeKeys(ctx context.Context, focus uitree.ID, text string) error {
	if p.openDialog() != nil {
		return refusal(errDialog, 0)
	}
	return p.withKeyboard(ctx, focus, func() error { return p.enter(ctx, text) })
}

func (p *Page) withKeyboard(ctx context.Context, focus uitree.ID, send func() error) error {
	tree, err := p.Look(ctx)
	if err != nil {
		return err
	}
	if tree.Focus() != focus {
		return uitree.Refuse(uitree.Unready, "the keyboard has moved to another element")
	}
	if focus == 0 {
		focus = tree.Root().ID
	}
	err = p.change(ctx, focus, func(*shown, int) error { return send() })
	if errors.Is(err, cdp.ErrGone) {
		return errors.New("the tab closed or crashed as the key was pressed")
	}
	return err
}

// Choose selects options of a select element. Its list is a window of the browser's
// own, which takes no input from here, so the page gets the events of a choice.
func (p *Page) Choose(ctx context.Context, list uitree.ID, options []uitree.ID) error {
	return p.change(ctx, list, func(in *shown, local int) error {
		locals := make([]int, len(options))
		for i, option := range options {
			locals[i] = in.localOf(option)
		}
		var native bool
		if err := in.ask(ctx, &native, "choose", local, locals); err != nil || native {
			return err
		}
		return uitree.Refuse(uitree.Malformed, "%s is not a select element", p.view.latest().tree.Describe(list))
	})
}
