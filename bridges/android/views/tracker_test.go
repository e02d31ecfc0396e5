package views

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"agentkit/bridges/uitree"
)

func TestWhatKeepsItsID(t *testing.T) {
	t.Parallel()
	list := func(parts ...any) *View { return view("RecyclerView", rect(0, 100, 1000, 1900), parts...) }
	row := func(n int, parts ...any) *View { return view("LinearLayout", line(n), parts...) }
	for _, test := range []struct {
		name string
		// scene is called with 0 and then 1.
		scene      func(i int) Scene
		kept, lost []string
	}{
		{"a status that changes in place", func(i int) Scene {
			return activity(toolbar("Lamp"), text(line(1), resID("status"), []string{"Disconnected", "Connected"}[i]))
		}, []string{"Lamp", "Disconnected"}, nil},
		{"a text with no id that changes in place", func(i int) Scene {
			return activity(text(line(1), []string{"Idle", "Busy"}[i]))
		}, []string{"Idle"}, nil},
		{"a button with an id that is reworded", func(i int) Scene {
			return activity(button(left(1), resID("play"), []string{"Play", "Pause"}[i]), button(right(1), "Next"))
		}, []string{"Play", "Next"}, nil},
		{"a button with no id in another's place", func(i int) Scene {
			return activity(toolbar("Cart"), button(line(1), []string{"Next", "Empty the cart"}[i]))
		}, []string{"Cart"}, []string{"Next"}},
		{"a countdown beside a button", func(i int) Scene {
			return activity(text(left(1), fmt.Sprintf("Expires in %d s", 10-i)), button(right(1), "Copy"))
		}, []string{"Expires in 10 s", "Copy"}, nil},
		{"a text that appears beside a button", func(i int) Scene {
			return activity(row(1, []*View{button(left(1), "Save"), text(right(1), "Saved")}[:i+1]), button(line(2), "Idle"))
		}, []string{"Save", "Idle"}, nil},
		{"a button that vanishes", func(i int) Scene {
			if i == 0 {
				return activity(button(line(1), "Vanish"), button(line(2), "Under"))
			}
			return activity(button(line(1), "Under"))
		}, []string{"Under"}, []string{"Vanish"}},
		{"the same screen for another person", func(i int) Scene {
			return activity(toolbar("Contact"), text(line(1), resID("name"), []string{"Alice", "Bob"}[i]), text(line(2), "Friend"),
				button(left(3), "Call"), button(right(3), resID("delete"), "Delete"))
		}, []string{"Contact"}, []string{"Call", "Delete"}},
		{"the same screen for the next order", func(i int) Scene {
			return activity(button(line(0), "Cancel"), text(line(1), fmt.Sprintf("Order %d", 1041+i)))
		}, nil, []string{"Cancel"}},
		{"another title", func(i int) Scene {
			return activity(toolbar([]string{"Alice", "Bob"}[i]), text(line(1), "Friend"), button(line(2), "Delete"))
		}, nil, []string{"app", "Alice", "Friend", "Delete"}},
		{"a count in the title", func(i int) Scene {
			return activity(toolbar(fmt.Sprintf("Inbox (%d)", i)), button(line(2), "Write"))
		}, []string{"app", "Write"}, nil},
		{"another window that looks the same", func(i int) Scene {
			s := activity(button(line(1), "Delete"))
			s.Window = fmt.Sprint(i)
			return s
		}, nil, []string{"app", "Delete"}},
		{"a button that goes to the row that was opened", func(i int) Scene {
			return activity(slices.Insert([]*View{text(line(1), "Alice"), text(line(2+1-i), "Bob")}, i+1, button(line(2+i), "Delete")))
		}, []string{"Alice", "Bob"}, []string{"Delete"}},
		{"a download's progress in a row", func(i int) Scene {
			return activity(list(row(1, text(left(1), "Maps")), row(2, text(left(2), "Music"), text(left(2), fmt.Sprintf("4%d%%", i)), button(right(2), "Stop"))))
		}, []string{"Maps", "Music", "Stop"}, nil},
		{"a row that is filled with another message", func(i int) Scene {
			return activity(list(row(1, text(left(1), "Bob")), row(2, clickable, text(left(2), "Alice"), text(right(2), []string{"Lunch", "Invoice"}[i]))))
		}, []string{"Bob"}, []string{"Alice"}},
		{"a switch that is turned on", func(i int) Scene {
			return activity(list(row(1, clickable, text(left(1), "Wi-Fi"), view("Switch", right(1), []string{"OFF", "ON"}[i], []func(*View){checkable, checked}[i]))))
		}, []string{"Wi-Fi"}, nil},
		{"typing that changes the text beside the field", func(i int) Scene {
			return activity(field(line(1), hint("Name"), []string{"Name", "Ann"}[i], focused), text(line(2), []string{"Required", "Available"}[i]))
		}, []string{"Name"}, nil},
		{"typing where the hint is only a text", func(i int) Scene {
			return activity(field(line(1), []string{"Name", "Ann"}[i], focused), field(line(2), "Town"))
		}, []string{"Name", "Town"}, nil},
		{"another field in the same place", func(i int) Scene {
			return activity(toolbar("Order"), field(line(1), []string{"Name", "Amount"}[i]))
		}, []string{"Order"}, []string{"Name"}},
		{"fields of a list that scroll by a whole row", func(i int) Scene {
			items := []string{"milk", "eggs", "tea"}[i:]
			return activity(list(scrollable, field(line(1), items[0]), field(line(2), items[1])))
		}, nil, []string{"milk", "eggs"}},
		{"a Flutter form that scrolls once the keyboard shows", func(i int) Scene {
			form := view("View", rect(0, 0, 1000, 2000-1000*i), view("View", line(0), desc("Sign in")), field(line(1), hint("Name")), button(line(2), "Go"))
			form.Scrollable = i == 1
			return activity(form)
		}, []string{"Name", "Go"}, nil},
		{"an area that is scrolled far", func(i int) Scene {
			return activity(view("ScrollView", screen(), desc("Rows"), scrollable, button(line(1), fmt.Sprint("Row ", 1+9*i)), button(line(2), fmt.Sprint("Row ", 2+9*i))))
		}, []string{"app", "Rows"}, []string{"Row 1", "Row 2"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			p := newPhone(t).see(test.scene(0))
			before, ids := p.snapshot(), map[string]uitree.ID{}
			for _, name := range slices.Concat(test.kept, test.lost) {
				ids[name] = p.id(name)
			}
			p.see(test.scene(1))
			for name, id := range ids {
				if kept := p.tree.Node(id) != nil; kept != slices.Contains(test.kept, name) {
					t.Errorf("%q kept its id: %v\nbefore:\n%s\nnow:\n%s", name, kept, before, p.snapshot())
				}
			}
		})
	}
}

func TestAWindowThatComesBackHasItsIDs(t *testing.T) {
	t.Parallel()
	notes := func() Scene { return activity(toolbar("Notes"), button(line(1), "Delete")) }
	sure := func() Scene { return dialog(text(line(6), "Delete it?"), button(line(7), "Yes")) }
	p := newPhone(t).see(notes())
	before := p.snapshot()
	first := p.see(sure()).id("Yes")
	expect(t, p.see(notes()).snapshot(), before)
	if p.see(sure()).id("Yes") == first {
		t.Error("a second dialog has the ids of the first")
	}
}

func TestWhatTheKeyboardPushedOutComesBack(t *testing.T) {
	t.Parallel()
	form := func(parts ...any) Scene {
		return activity(field(line(1), hint("Name")), view("FrameLayout", line(15), parts...))
	}
	p := newPhone(t).see(form(button(line(15), "Save")))
	before, typing := p.snapshot(), form()
	typing.Covers = []Cover{{"the keyboard", rect(0, 1200, 1000, 2000), true}}
	expect(t, p.see(typing).see(form(button(line(15), "Save"))).snapshot(), before)
}

func TestAFieldGoesByItsFirstTextWhereHintsAreNotTold(t *testing.T) {
	t.Parallel()
	p := newPhone(t).see(activity(field(line(1), "Name"))).see(activity(field(line(1), "Ann", focused)))
	expect(t, p.one(uitree.Locator{Role: "textbox", Name: "Name"}).Value, "Ann")
}

func TestAPasswordFieldGoesOnlyByATextThatAsksForOne(t *testing.T) {
	t.Parallel()
	for shown, want := range map[string]string{
		"Password": "Password", "Enter your 4-digit PIN": "Enter your 4-digit PIN", "请输入密码": "请输入密码",
		"hunter2": "", "password1": "", "mypassword": "", "correct horse": "", "••••": "",
	} {
		p := newPhone(t).see(activity(field(line(1), shown, password))).see(activity(field(line(1), "••", password)))
		expect(t, p.one(uitree.Locator{Role: "textbox"}).Placeholder, want)
	}
}

func TestAPasswordThatIsShownStaysHidden(t *testing.T) {
	t.Parallel()
	p := newPhone(t).see(activity(field(line(1), "•••••••", password, focused)))
	for range 2 {
		expect(t, outline(p.see(activity(field(line(1), "hunter2", focused)))), "textbox [] password filled focused")
	}
	p.see(activity(field(line(1), "•••••••", password)))
	expect(t, outline(p.see(activity(field(line(1), "hunter2")))), "textbox [] password filled")
}

func TestReadings(t *testing.T) {
	t.Parallel()
	for _, readings := range [][2]string{
		{"0:42", "10:43"}, {"482 913", "100 200"}, {"Battery 9%", "Battery 10%"}, {"Count: 3", "Count: 4"},
		{"1.5 MB", "12 MB"}, {"12分钟前", "13分钟前"}, {"21 °C", "22 °C"}, {"3 selected", "4 selected"},
	} {
		expect(t, withoutReadings(readings[0]), withoutReadings(readings[1]))
	}
	for _, name := range []string{"Row 7", "Order #12 shipped", "4 Elm Street", "Step 2 of 5", "SKU-19", "Room 4 east"} {
		expect(t, withoutReadings(name), name)
	}
}

func TestASceneHasLimits(t *testing.T) {
	t.Parallel()
	crowd := make([]*View, maxShown)
	for i := range crowd {
		crowd[i] = button(line(1), "Twin")
	}
	deep := text(line(1))
	for range maxDepth {
		deep = view("FrameLayout", screen(), deep)
	}
	for want, s := range map[error]Scene{ErrNoRoot: {}, errCrowded: activity(crowd), errTooDeep: activity(deep)} {
		if _, err := newPhone(t).See(s); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestAShownPasswordStaysHiddenUnderANewID(t *testing.T) {
	t.Parallel()
	login := func(toggle string, parts ...any) Scene {
		return activity(toolbar("Log in"), field(line(1), "someone@example.org"), field(left(2), parts...), button(right(2), toggle))
	}
	hidden, shown, elsewhere := login("Show password", "•••••••", password), login("Hide password", "hunter2"), activity(toolbar("Help"))
	turned := login("Hide password", "hunter2")
	turned.Window = "another"
	for name, scenes := range map[string][]Scene{"its button is renamed": {shown}, "it was out of view": {elsewhere, shown}, "it has a new window": {turned}} {
		p := newPhone(t).see(hidden)
		for _, scene := range scenes {
			p.see(scene)
		}
		if got := p.snapshot(); strings.Contains(got, "hunter2") || !strings.Contains(got, "someone") {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}
