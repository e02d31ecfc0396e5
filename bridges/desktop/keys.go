package desktop

import (
	"cmp"
	"context"
	"slices"
	"time"

	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/desktop/x11"
	"agentkit/bridges/uitree"
)

// focusTime is how long a program that answers has to move its focus.
const focusTime = time.Second

// Focus activates an element's window and asks the program to give it the keyboard. A field of a program that cannot be asked is clicked.
func (s *Screen) Focus(ctx context.Context, id uitree.ID) error {
	e, err := s.workable(id)
	if err != nil {
		return err
	}
	if e, err = s.raise(ctx, e); err != nil || id == e.window.id || s.lastSight().tree.Focus() == id {
		return err
	}
	err = atspi.ErrRefused
	if e.object != nil {
		err = focusable(e.object).GrabFocus(ctx)
	}
	if declined(err) {
		if !isTextField(e.node.Role) && e.node.Role != "terminal" {
			return uitree.Refuse(uitree.Malformed, "the program does not give %s the keyboard on request; click it, or press Tab until it has it", e)
		}
		err = s.realClick(ctx, uitree.Spot{Point: e.visible.Center(), ID: id}, oneClick, "giving "+e.String()+" the keyboard")
	}
	if err != nil {
		return unmade(e, err)
	}
	return s.awaitFocus(ctx, e)
}

// focusable returns the part of a control that takes the keyboard, such as the button of a combo box.
func focusable(o *atspi.Object) *atspi.Object {
	for inner := range o.All() {
		if inner.States.Has(atspi.Focusable) {
			return inner
		}
	}
	return o
}

func (s *Screen) awaitFocus(ctx context.Context, e *element) error {
	for limit := time.Now().Add(focusTime); ; pause(ctx, time.Now().Add(stillTime)) {
		last := time.Now().After(limit)
		if err := s.catchUp(ctx, e.window); err != nil {
			return unmade(e, err)
		}
		seen, err := s.see(ctx)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(seen.around(seen.elements[seen.tree.Focus()]), func(at *element) bool { return at.node.ID == e.node.ID }) {
			return nil
		} else if last {
			return uitree.Refuse(uitree.Unready, "%s does not take the keyboard", e)
		}
	}
}

// keyboard looks again, and returns the element that has the keyboard if that is still focus.
func (s *Screen) keyboard(ctx context.Context, focus uitree.ID, deed string) (*element, *x11.Display, error) {
	if _, err := s.X11(deed); err != nil {
		return nil, nil, err
	}
	seen, err := s.see(ctx)
	switch {
	case err != nil:
		return nil, nil, err
	case seen.tree.Focus() != focus:
		return nil, nil, uitree.Refuse(uitree.Unready, "the keyboard has moved to something else")
	case focus == 0:
		return nil, nil, uitree.Refuse(uitree.Unready, "no window has the keyboard; give a target")
	}
	// A toolkit hands the keys of a blocked window to its dialog, which nobody has looked at.
	e, err := s.workable(focus)
	return e, s.x, err
}

// Press sends a real key.
func (s *Screen) Press(ctx context.Context, focus uitree.ID, key uitree.Chord) error {
	e, x, err := s.keyboard(ctx, focus, "pressing a key")
	if err != nil {
		return err
	}
	return s.made(e.window, byInput, x.Press(ctx, e.window.x.ID, key))
}

// TypeKeys types a text with real keys, where the tree has no field for it.
func (s *Screen) TypeKeys(ctx context.Context, focus uitree.ID, text string) error {
	e, x, err := s.keyboard(ctx, focus, "typing with keys")
	if err != nil {
		return err
	}
	return s.made(e.window, byInput, x.TypeText(ctx, e.window.x.ID, text))
}

// Back closes an open menu, or else presses Alt+Left, which is Back in the programs that have one.
func (s *Screen) Back(ctx context.Context) error {
	if _, err := s.X11("back"); err != nil {
		return err
	}
	seen, err := s.see(ctx)
	if err != nil {
		return err
	}
	e, x, err := s.keyboard(ctx, seen.tree.Focus(), "back")
	if err != nil {
		return err
	}
	var menu, terminal *element
	s.lastSight().elements[e.window.id].all(func(inner *element) {
		if inner.surface != nil && inner.surface.Popup {
			menu = inner
		} else if inner.node.Role == "terminal" && (inner == e || e.node.ID == e.window.id) {
			terminal = inner
		}
	})
	key := uitree.Chord{Key: "ArrowLeft", Alt: true}
	if menu != nil || s.lastSight().hasMenu(e.window) {
		key = uitree.Chord{Key: "Escape"}
	} else if terminal != nil {
		return uitree.Refuse(uitree.Malformed, "%s has the keyboard, and no way back; use press", terminal)
	}
	return s.made(e.window, byInput, x.Press(ctx, e.window.x.ID, key))
}

// hasMenu reports whether a window's program has a menu open as a window of its own.
func (seen *sight) hasMenu(w *window) bool {
	return slices.ContainsFunc(seen.windows, func(other *window) bool {
		return other.pid == w.pid && other.object != nil && cmp.Or(other.x, w.x).Popup && seen.elements[other.id].node.Role != "tooltip"
	})
}
