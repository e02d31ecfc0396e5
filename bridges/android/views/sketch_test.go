package views

import (
	"strings"

	"agentkit/bridges/uitree"
)

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

type (
	resID string
	desc  string
	hint  string
)

func rect(x0, y0, x1, y1 int) uitree.Rect {
	return uitree.Rect{X0: float64(x0), Y0: float64(y0), X1: float64(x1), Y1: float64(y1)}
}

func screen() uitree.Rect { return rect(0, 0, 1000, 2000) }

// line is the nth of the screen's twenty lines, and left and right are its halves.
func line(n int) uitree.Rect  { return rect(0, n*100, 1000, n*100+100) }
func left(n int) uitree.Rect  { return rect(0, n*100, 500, n*100+100) }
func right(n int) uitree.Rect { return rect(500, n*100, 1000, n*100+100) }

func clickable(v *View)  { v.Clickable, v.Focusable = true, true }
func scrollable(v *View) { v.Scrollable = true }
func focused(v *View)    { v.Focused = true }
func checkable(v *View)  { v.Checkable = true }
func checked(v *View)    { v.Checkable, v.Checked = true, true }
func password(v *View)   { v.Password = true }

// view takes a text, an id, a description, a hint, children, and functions that set the rest.
func view(class string, bounds uitree.Rect, parts ...any) *View {
	v := &View{Class: "android.widget." + class, Package: "app", Bounds: bounds}
	for _, part := range parts {
		switch part := part.(type) {
		case string:
			v.Text = part
		case resID:
			if part != "" {
				v.ResourceID = "app:id/" + string(part)
			}
		case desc:
			v.Description = string(part)
		case hint:
			v.Hint, v.Detail = string(part), Hinted
		case *View:
			v.Children = append(v.Children, part)
		case []*View:
			v.Children = append(v.Children, part...)
		case func(*View):
			part(v)
		default:
			panic(part)
		}
	}
	return v
}

func text(at uitree.Rect, parts ...any) *View { return view("TextView", at, parts...) }

func button(at uitree.Rect, parts ...any) *View {
	return view("Button", at, append(parts, clickable)...)
}

func field(at uitree.Rect, parts ...any) *View {
	return view("EditText", at, append(parts, clickable)...)
}

func toolbar(title string) *View {
	return view("ViewGroup", line(0), resID("toolbar"), text(left(0), title))
}

func activity(parts ...any) Scene {
	return Scene{Roots: []*View{view("FrameLayout", screen(), parts...)}, Screen: screen()}
}

func dialog(parts ...any) Scene {
	return Scene{Roots: []*View{view("FrameLayout", rect(0, 500, 1000, 1200), parts...)}, Screen: screen()}
}

// phone is a tracker and its latest tree.
type phone struct {
	*Tracker
	t    failer
	tree *uitree.Tree
}

func newPhone(t failer) *phone {
	var last uitree.ID
	return &phone{Tracker: NewTracker(func() uitree.ID { last++; return last }), t: t}
}

func (p *phone) see(s Scene) *phone {
	p.t.Helper()
	var err error
	if p.tree, err = p.See(s); err != nil {
		p.t.Fatalf("%v", err)
	}
	return p
}

func (p *phone) snapshot() string { return p.tree.Snapshot(0, 0).Text }

func (p *phone) one(l uitree.Locator) *uitree.Node {
	p.t.Helper()
	n, err := p.tree.One(l, nil)
	if err != nil {
		p.t.Fatalf("%v, in:\n%s", err, p.snapshot())
	}
	return n
}

func (p *phone) id(name string) uitree.ID {
	p.t.Helper()
	return p.one(uitree.Locator{Name: name}).ID
}

func expect(t failer, got, want string) {
	t.Helper()
	if want = strings.TrimPrefix(want, "\n"); got != want {
		t.Fatalf("got:\n%s\nwant:\n%s", got, want)
	}
}
