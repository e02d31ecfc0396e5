package views

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentkit/bridges/uitree"
)

func drawn(order int) func(*View) { return func(v *View) { v.DrawingOrder = order } }

func TestReachNamesWhatIsInTheWay(t *testing.T) {
	t.Parallel()
	typing := activity(button(line(15), "Under"))
	typing.Covers = []Cover{{"the keyboard", rect(0, 1200, 1000, 2000), true}}
	popup := activity(button(line(6), "Under"))
	popup.Roots = append(popup.Roots, view("FrameLayout", rect(0, 500, 1000, 800), text(line(6), "Tip")))
	for want, s := range map[string]Scene{
		`covered by the keyboard`:     typing,
		`covered by button "Curtain"`: activity(button(line(1), "Under"), text(line(1), "Curtain", clickable)),
		`covered by button "Scrim"`:   activity(view("View", screen(), desc("Scrim"), clickable, drawn(2)), button(line(1), "Under", drawn(1))),
		`covered by heading "Tip"`:    popup,
		`would go to button "Pay"`:    activity(button(line(1), "Pay"), text(line(1), "Under")),
		`would go to button "Two"`:    activity(view("LinearLayout", line(1), desc("Under"), clickable, button(left(1), "One"), button(right(1), "Two"))),
	} {
		p := newPhone(t).see(s)
		under := p.one(uitree.Locator{Regex: "^Under$"})
		_, err := p.Reach(under.ID)
		if refusal, ok := errors.AsType[*uitree.Refusal](err); !ok || refusal.Cause != uitree.Obscured || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if covered := under.State&uitree.Covered != 0; covered != strings.HasPrefix(want, "covered") {
			t.Errorf("%s: covered is %v", want, covered)
		}
	}
}

func TestReachFindsRoom(t *testing.T) {
	t.Parallel()
	p := newPhone(t).see(activity(
		view("LinearLayout", line(1), clickable, text(left(1), "Alice"), button(rect(400, 100, 1000, 200), "Delete")),
		button(line(2), "Through"), text(line(2), "Watermark"),
		view("ListView", line(3), desc("Rows"), scrollable, button(line(3), "Row")),
	))
	for name, want := range map[string]uitree.Spot{
		"Alice":   {Point: uitree.Point{X: 200, Y: 150}, ID: p.id("Alice")},
		"Through": {Point: uitree.Point{X: 500, Y: 250}, ID: p.id("Through")},
		"Rows":    {Point: uitree.Point{X: 500, Y: 350}, ID: p.id("Row")},
	} {
		if spot, err := p.Reach(p.id(name)); err != nil || spot != want {
			t.Errorf("%s: got %v, %v, want %v", name, spot, err, want)
		}
	}
	if _, err := p.Reach(99); err == nil || p.View(99) != nil {
		t.Error("an unknown id is reached")
	}
	if id, ok := p.At(uitree.Point{X: 1000, Y: 5}); ok {
		t.Errorf("%s is off the screen", id.Ref())
	}
}

// dispatch hands a touch down as a ViewGroup does: to the last child first, and then to itself.
func dispatch(v *View, p uitree.Point) *View {
	if !v.Bounds.Contains(p) {
		return nil
	}
	for i := len(v.Children) - 1; i >= 0; i-- {
		if taker := dispatch(v.Children[i], p); taker != nil {
			return taker
		}
	}
	if v.Clickable {
		return v
	}
	return nil
}

func TestATouchAtAReachedSpotGoesToThatControl(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		count := 0
		var fill func(v *View, depth int) *View
		fill = func(v *View, depth int) *View {
			span := func(from, to float64) (int, int) {
				start := rapid.IntRange(int(from)/100, int(to)/100-1).Draw(t, "start")
				return 100 * start, 100 * rapid.IntRange(start+1, int(to)/100).Draw(t, "end")
			}
			for range rapid.IntRange(0, depth).Draw(t, "children") {
				x0, x1 := span(v.Bounds.X0, v.Bounds.X1)
				y0, y1 := span(v.Bounds.Y0, v.Bounds.Y1)
				count++
				child := view("FrameLayout", rect(x0, y0, x1, y1), desc(fmt.Sprint("View ", count)))
				child.Clickable = rapid.Bool().Draw(t, "clickable")
				v.Children = append(v.Children, fill(child, depth-1))
			}
			return v
		}
		s := activity()
		root := fill(s.Roots[0], 4)
		p := newPhone(t).see(s)
		for n := range p.tree.All() {
			spot, err := p.Reach(n.ID)
			if v := p.View(n.ID); err == nil && v.Clickable && (dispatch(root, spot.Point) != v || spot.ID != n.ID) {
				t.Fatalf("a touch at %v misses %s in:\n%s", spot, n.Name, p.snapshot())
			} else if err != nil && v.Clickable && dispatch(root, v.Bounds.Center()) == v {
				t.Fatalf("%v, though its middle is free", err)
			}
		}
	})
}
