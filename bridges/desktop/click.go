package desktop

import (
	"context"
	"slices"
	"time"

	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/uitree"
)

// These are how long a toolkit shows a button as pressed before it clicks it. A second click in that time is lost.
const (
	lateClickGTK4 = 250 * time.Millisecond
	lateClickQt   = 110 * time.Millisecond
)

var oneClick = uitree.Tap{Button: "left", Count: 1}

// Click uses the element's own action for a plain click, and the pointer for any other, for an exact spot, and if there is no such action.
func (s *Screen) Click(ctx context.Context, at uitree.Spot, how uitree.Tap) error {
	e, err := s.workable(at.ID)
	if err != nil {
		return err
	}
	deed := "a click at a point"
	switch {
	case at.Exact:
	case how.Count != 1:
		deed = "a double click"
	case how != oneClick:
		deed = "a " + how.Button + " click"
	default:
		if err := s.ownClick(ctx, e); !declined(err) {
			return s.made(e.window, byAction, acted(e, err))
		}
		deed = e.String() + " has no action of its own, so a click on it"
	}
	return s.realClick(ctx, at, how, deed)
}

// ownClick fails with [atspi.ErrRefused] if the element has no action that does what a click would.
func (s *Screen) ownClick(ctx context.Context, e *element) error {
	for _, outer := range s.lastSight().around(e) {
		if action := clickAction(outer); action != "" {
			pause(ctx, s.hands.late)
			err := outer.object.Do(ctx, action)
			s.hands.late = time.Now().Add(lateness(outer))
			return err
		}
		if s.x == nil && outer.node.Role == "tab" {
			return outer.object.Parent.Select(ctx, outer.object)
		}
		// The click on a text is meant for the control around it, which the pointer finds where there is one.
		if s.x != nil || outer.node.Role != "label" && outer.node.Role != "image" {
			break
		}
	}
	return atspi.ErrRefused
}

// clickAction returns the name of the action that stands for a click on an element, or "".
// Others have names as inviting, and do something else: "activate" is Enter in a field and
// a double click on a row, and Qt's "toggle" takes a row out of the selection again.
func clickAction(e *element) string {
	if e.object == nil || isTextField(e.node.Role) {
		return ""
	}
	names := []string{"click", "press", "jump"}
	switch role := e.node.Role; {
	case e.object.Role == atspi.RoleTableCell && e.node.State&(uitree.Checked|uitree.Unchecked) != 0 && e.window.gtk3():
		names = []string{"toggle"}
	case role == "menuListOption" || role == "listBoxOption" || role == "cell" || role == "slider":
		return ""
	case e.window.qt() && e.surface != nil && e.surface.Popup && !slices.Contains(e.object.Actions, "showmenu"):
		return "" // The action would leave the menu open.
	case isToggle(role) || e.object.Role == atspi.RoleToggleButton:
		names = append(names, "toggle", "check", "uncheck", "activate")
	case role == "menuItem" || role == "comboBox":
		names = append(names, "showmenu", "open")
	}
	if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(e.object.Actions, name) }); i >= 0 {
		return names[i]
	}
	return ""
}

func lateness(e *element) time.Duration {
	switch {
	case e.window.gtk4():
		return lateClickGTK4
	case e.window.qt():
		return lateClickQt
	}
	return 0
}

func (s *Screen) realClick(ctx context.Context, at uitree.Spot, how uitree.Tap, deed string) error {
	e, surface, err := s.landing(ctx, at, deed)
	if err != nil {
		return err
	}
	return s.made(e.window, byInput, s.x.Click(ctx, surface, pixel(at.Point), how))
}

// Drag has only the pointer.
func (s *Screen) Drag(ctx context.Context, from, to uitree.Spot) error {
	// Aiming at the start may have scrolled or hidden the end.
	if _, _, err := s.landing(ctx, to, "a drag"); err != nil {
		return err
	}
	e, surface, err := s.landing(ctx, from, "a drag")
	if err != nil {
		return err
	}
	return s.made(e.window, byInput, s.x.Drag(ctx, surface, pixel(from.Point), pixel(to.Point)))
}
