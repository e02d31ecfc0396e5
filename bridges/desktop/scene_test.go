package desktop

import (
	"image"
	"testing"

	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/desktop/x11"
	"agentkit/bridges/uitree"
)

// stage makes the trees of scenes that are made up.
type stage struct {
	t    *testing.T
	ids  identities
	tree *uitree.Tree
	keys uint64
}

func newStage(t *testing.T) *stage {
	var last uitree.ID
	return &stage{t: t, ids: identities{next: func() uitree.ID { last++; return last }}}
}

func (s *stage) object(role atspi.Role, name string, extents image.Rectangle, children ...*atspi.Object) *atspi.Object {
	s.keys++
	o := &atspi.Object{Key: s.keys, Extents: extents, Children: children, Facts: atspi.Facts{Role: role, Name: name, States: atspi.Showing | atspi.Sensitive}}
	for _, child := range children {
		child.Parent = o
	}
	return o
}

func (s *stage) shows(d scene, want string) {
	s.t.Helper()
	seen, err := d.sight(&s.ids, s.tree)
	if err != nil {
		s.t.Fatal(err)
	}
	if s.tree = seen.tree; s.tree.Snapshot(0, 0).Text != want {
		s.t.Errorf("got\n%s\nwant\n%s", s.tree.Snapshot(0, 0).Text, want)
	}
}

func xWindow(id x11.WindowID, title, class string, box image.Rectangle) x11.Window {
	return x11.Window{ID: id, Title: title, Class: class, PID: int(id), Bounds: box, Frame: box, Content: box}
}

func TestWindowsWithNoAccessibility(t *testing.T) {
	s, box := newStage(t), image.Rect(0, 0, 100, 100)
	stack := []x11.Window{xWindow(1, "Tip", "", box), xWindow(2, "Game", "game", box), xWindow(3, "sh", "XTerm", box), xWindow(4, "vi", "org.kde.konsole", box)}
	stack[0].Popup, stack[0].Tooltip, stack[1].Active, stack[3].Hidden = true, true, true, true
	s.shows(scene{screen: box, stack: stack}, `application "Desktop" [e1]
  window "Game" [e2] focused
  terminal "sh"
  terminal "vi" description="minimized, or on another workspace"`)
	if game, shell := s.tree.Node(2), s.tree.Node(3); game.State != 0 || shell.State != uitree.Covered {
		t.Errorf("%+v is in front of %+v", game, shell)
	}
	s.shows(scene{screen: box}, `application "Desktop" [e1]`)
	s.shows(scene{screen: box, stack: stack[1:2]}, "application \"Desktop\" [e1]\n  window \"Game\" [e5] focused")
}

func TestATerminalThatTellsOnlyOfItsButtons(t *testing.T) {
	s, box := newStage(t), image.Rect(0, 0, 100, 100)
	stack := []x11.Window{xWindow(1, "Drawn", "kgx", box), xWindow(2, "Told", "kgx", box.Add(image.Pt(100, 0)))}
	s.shows(scene{screen: image.Rect(0, 0, 200, 100), stack: stack, views: []atspi.View{
		{PID: 1, Windows: []*atspi.Object{s.object(atspi.RoleFrame, "Drawn", box, s.object(atspi.RoleButton, "New Tab", box))}},
		{PID: 2, Windows: []*atspi.Object{s.object(atspi.RoleFrame, "Told", box, s.object(atspi.RoleTerminal, "sh", box))}},
	}}, `application "Desktop" [e1]
  terminal "Drawn"
    button "New Tab" [e3]
  window "Told" [e4]
    terminal "sh"`)
}

func TestWindowsOfOneTitleAreToldApartByPlace(t *testing.T) {
	s, left, right := newStage(t), image.Rect(0, 0, 100, 100), image.Rect(100, 0, 200, 100)
	stack := []x11.Window{xWindow(1, "Notes", "", image.Rect(150, 0, 300, 150)), xWindow(2, "Notes", "", image.Rect(0, 0, 150, 150))}
	stack[1].PID = 1
	s.shows(scene{screen: image.Rect(0, 0, 300, 300), stack: stack, views: []atspi.View{{PID: 1, Toolkit: "Qt", Windows: []*atspi.Object{
		s.object(atspi.RoleFrame, "Notes", left, s.object(atspi.RoleButton, "Left", left)),
		s.object(atspi.RoleFrame, "Notes", right, s.object(atspi.RoleButton, "Right", image.Rect(110, 10, 120, 20))),
		s.object(atspi.RoleFrame, "On another display", left),
	}}}}, `application "Desktop" [e1]
  window "Notes" [e2]
    button "Right" [e3]
  window "Notes" [e4]
    button "Left" [e5]`)
	if got := s.tree.Node(3).Bounds; got != (uitree.Rect{X0: 165, Y0: 15, X1: 180, Y1: 30}) {
		t.Errorf("at a scale of 1.5 the button is at %v", got)
	}
}

func TestADesktopWithNoX11(t *testing.T) {
	s, box := newStage(t), image.Rect(0, 0, 100, 100)
	ask := s.object(atspi.RoleDialog, "Sure?", box, s.object(atspi.RoleButton, "Yes", box))
	ask.States |= atspi.Active | atspi.Modal
	s.shows(scene{views: []atspi.View{
		{Windows: []*atspi.Object{s.object(atspi.RoleFrame, "Notes", box, s.object(atspi.RoleButton, "Save", box)), ask}},
		{Name: "never read", Err: atspi.ErrSilent, Program: new(atspi.Program)},
	}}, `application "Desktop" [e1]
  dialog "Sure?" [e2] modal focused
    button "Yes" [e3]
  window "Notes" [e4]
    button "Save" [e5] covered
  window "never read" [e6] unread description="the program does not answer"`)
}

func TestEveryRoleIsOneOfAccessKit(t *testing.T) {
	for number := range atspi.Role(200) {
		role := roleOf(&atspi.Object{Facts: atspi.Facts{Role: number}})
		tree, err := (*uitree.Tree)(nil).Apply(uitree.Update{Root: 1, Nodes: []*uitree.Node{{ID: 1, Role: role}}})
		want := map[atspi.Role]uitree.Role{
			atspi.RolePassword: "passwordInput", atspi.RoleTerminal: "terminal", atspi.RoleEntry: "textInput", atspi.RoleLink: "link",
			atspi.RoleListBox: "listBox", 18: "canvas", 116: "label", 130: "switch", 199: container,
		}[number]
		if err != nil || tree.Root().Role != role || want != "" && role != want {
			t.Errorf("role %d is %s: %v", number, role, err)
		}
	}
}
