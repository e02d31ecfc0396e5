//go:build linux

package desktop

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/desktop/desktoptest"
	"agentkit/bridges/desktop/virtual"
	"agentkit/bridges/uitree"
)

// viewer is a screen on a display of its own.
type viewer struct {
	*Screen
	t       *testing.T
	display *desktoptest.Desktop
}

// puppet is a program that runs the Python that it is sent.
type puppet struct {
	*desktoptest.Program
	t    *testing.T
	line net.Conn
}

func newViewer(t *testing.T) viewer {
	t.Parallel()
	v := viewer{t: t, display: desktoptest.StartWith(t, virtual.Options{Width: 1400, Height: 1200})}
	v.Screen = v.open()
	t.Cleanup(func() { _ = v.Close() })
	return v
}

func (v viewer) open() *Screen {
	s, err := Open(v.t.Context(), Options{Env: append(os.Environ(), v.display.Env()...)})
	if err != nil {
		v.t.Fatal(err)
	}
	return s
}

func (v viewer) puppet(script, setting string) puppet {
	const python = "/usr/bin/python3"
	desktoptest.Need(v.t, python)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(v.display.Home, script)})
	if err != nil {
		v.t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	path, _ := filepath.Abs("testdata/" + script)
	p := puppet{t: v.t, Program: v.display.Run(v.t, "env", setting, python, path, listener.Addr().String())}
	go func() {
		<-p.Ended
		_ = listener.Close()
	}()
	if p.line, err = listener.Accept(); err != nil && strings.Contains(p.Output(), "No module named") && os.Getenv("CI") != "true" {
		v.t.Skip("needs python3-gi with GTK 3, and python3-pyqt5: ", p.Output())
	} else if err != nil {
		v.t.Fatal(err)
	}
	v.t.Cleanup(func() { _ = p.line.Close() })
	return p
}

func (p puppet) do(python string) {
	p.t.Helper()
	_ = p.line.SetDeadline(time.Now().Add(time.Minute))
	_, _ = fmt.Fprintln(p.line, python)
	if _, err := p.line.Read(make([]byte, 1)); err != nil {
		p.t.Fatalf("%s: %v", python, err)
	}
}

// until looks until nothing is wrong.
func (v viewer) until(wrong func(*uitree.Tree) string) *uitree.Tree {
	v.t.Helper()
	changes := v.Watch(v.t.Context())
	for began := time.Now(); ; {
		tree, err := v.Look(v.t.Context())
		if err != nil {
			v.t.Fatal(err)
		}
		what := wrong(tree)
		if what == "" {
			return tree
		} else if time.Since(began) > lookTime {
			v.t.Fatalf("%s\n%s", what, tree.Snapshot(0, 0).Text)
		}
		select {
		case <-changes:
		case <-time.After(200 * time.Millisecond):
		}
	}
}

const lookTime = time.Minute

var refs = regexp.MustCompile(` \[e\d+\]`)

// shows waits until the snapshot, less its refs, has each text, and lacks those that start with "!".
func (v viewer) shows(texts ...string) *uitree.Tree {
	v.t.Helper()
	return v.until(func(tree *uitree.Tree) string {
		snapshot := refs.ReplaceAllString(tree.Snapshot(0, 0).Text, "") + "\n"
		for _, text := range texts {
			if part, lacks := strings.CutPrefix(text, "!"); strings.Contains(snapshot, part) == lacks {
				return fmt.Sprintf("the snapshot does not fit %q", text)
			}
		}
		return ""
	})
}

// spelt writes all of a tree but its IDs.
func spelt(tree *uitree.Tree) string {
	var text strings.Builder
	for n := range tree.All() {
		c := *n
		c.ID, c.Children, c.Range, c.Scroll = 0, nil, nil, nil
		fmt.Fprintln(&text, c, len(n.Children), n.Range, n.Scroll, n.ID == tree.Focus())
	}
	return text.String()
}

// isFresh waits until the mirror is what a new connection reads. One that has missed a change never is.
func (v viewer) isFresh() {
	v.t.Helper()
	v.until(func(tree *uitree.Tree) string {
		s := v.open()
		defer func() { _ = s.Close() }()
		if fresh, err := s.Look(v.t.Context()); err != nil || spelt(fresh) != spelt(tree) {
			return fmt.Sprintf("the mirror has\n%s\nand a fresh walk (%v)\n%s", spelt(tree), err, spelt(fresh))
		}
		return ""
	})
}

func (v viewer) one(tree *uitree.Tree, name string) *uitree.Node {
	v.t.Helper()
	n, err := tree.One(uitree.Locator{Name: name}, nil)
	if err != nil {
		v.t.Fatal(err)
	}
	return n
}

// swatchIsInPlace waits until the magenta pixels of a screenshot are just the bounds of the label that has them.
func (v viewer) swatchIsInPlace() {
	v.t.Helper()
	v.until(func(tree *uitree.Tree) string {
		shot, err := v.Screenshot(v.t.Context())
		if err != nil {
			return err.Error()
		}
		pixels, err := png.Decode(bytes.NewReader(shot.Data))
		if err != nil {
			return err.Error()
		}
		// A program that is starved of time is unread for a moment.
		swatch, err := tree.One(uitree.Locator{Name: "Swatch"}, nil)
		if err != nil {
			return err.Error()
		}
		box := swatch.Bounds
		x0, y0, x1, y1 := int(box.X0), int(box.Y0), int(box.X1), int(box.Y1)
		for at, want := range map[image.Point]bool{
			{x0, y0}: true, {x1 - 1, y1 - 1}: true, {x0 - 1, y0}: false, {x0, y0 - 1}: false, {x1, y1 - 1}: false, {x1 - 1, y1}: false,
		} {
			if r, g, b, _ := pixels.At(at.X, at.Y).RGBA(); (r == 0xffff && g == 0 && b == 0xffff) != want {
				return fmt.Sprintf("the swatch is not at %v, by the pixel at %v", box, at)
			}
		}
		return ""
	})
}

// lateChangeIsWaitedFor has a GTK program stand in for Chromium, which tells of a change long after the gesture.
func (v viewer) lateChangeIsWaitedFor(app puppet) {
	v.t.Helper()
	w := *v.lastSight().windows[0]
	w.view = &atspi.View{Program: w.view.Program, Toolkit: "Chromium"}
	app.do(`GLib.timeout_add(200, lambda: name.set_text("Late"), priority=GLib.PRIORITY_HIGH)`)
	_ = v.made(&w, byInput, nil)
	_, _, _ = v.Settle(v.t.Context())
	// Only a program that is too starved to be read may lack it.
	if tree, err := v.Look(v.t.Context()); err != nil || !v.lastSight().windows[0].silent() && !strings.Contains(spelt(tree), "Late") {
		v.t.Errorf("the screen had settled before the change: %v", err)
	}
}

func TestLookAtGTK3(t *testing.T) {
	v := newViewer(t)
	app := v.puppet("look_gtk.py", "GDK_SCALE=2")
	app.do("window.move(30, 20)")
	first := v.shows(`application "Desktop"
  window "GTK form"
    textbox "Name" value="Ann" focused
    textbox "Password" password filled
    combobox "Colour" value="Red" options="Red","Green"
    checkbox "Agree" unchecked
    slider value=3 range=0..10
    "Swatch"
    tablist
      tab "One" selected
      tab "Two"
    "Page One"
    scrollview scroll=0/`, `
    table
      row header: columnheader "Who" | columnheader "Age"
      row: cell "Ann" | cell "31"
      row: cell "Bob" | cell "42"
    button "Save"
`)
	if far := v.one(first, "Far"); far.State != uitree.Offscreen || v.one(first, "Near").State != 0 || first.Node(first.Focus()).Submits != "Save" {
		t.Errorf("%+v, with the focus on %+v", far, first.Node(first.Focus()))
	}
	v.swatchIsInPlace()

	app.do(`name.set_text("李雷"); labels[0].set_text("Full name"); agree.set_active(True); colour.set_active(1); colour.append_text("Blue");` +
		`volume.set_range(0, 20); tabs.next_page(); hidden.show(); people.prepend(("Cy", "5")); people[2][1] = "43";` +
		`area.get_vadjustment().set_value(999); save.set_label("Pay"); secret.set_text(""); column.pack_start(Gtk.Label(label="Packed", visible=True), False, False, 0)`)
	tree := v.shows(`textbox "Full name" value="李雷"`, `"Password" password`+"\n", `"Agree" checked`, `value="Green" options="Red","Green","Blue"`,
		"range=0..20", "Page Two", "!Page One", `"Hidden"`, `"Packed"`, `row: cell "Cy"`, `cell "Bob" | cell "43"`, "!scroll=0/", `button "Pay"`)
	if v.one(tree, "Far").State != 0 || v.one(tree, "Near").State != uitree.Offscreen || v.one(tree, "Pay").ID != v.one(first, "Save").ID {
		t.Errorf("after the changes:\n%s", spelt(tree))
	}
	v.isFresh()

	app.do(`grid.set_sensitive(False); agree.destroy(); agree = Gtk.CheckButton(label="Agree", visible=True); column.add(agree); window.move(90, 40);` +
		`overlay.add_overlay(Gtk.Label(label="Toast", visible=True, valign="end", height_request=30)); swatch.set_margin_start(25);` +
		`save.set_tooltip_text("Keeps it")`)
	tree = v.shows(`value="李雷" disabled`, `"Agree" unchecked covered`, `!"Near" covered`)
	if v.one(tree, "Agree").ID == v.one(first, "Agree").ID {
		t.Error("a new check box has the ref of the old one")
	}
	v.swatchIsInPlace()
	v.isFresh()

	v.lateChangeIsWaitedFor(app)

	app.do(`ask = Gtk.MessageDialog(transient_for=window, modal=True, title="Sure?", text="Delete it?", buttons=Gtk.ButtonsType.OK); ask.show()`)
	v.shows(`Desktop"`+"\n"+`  alertdialog "Sure?" modal`, `"Delete it?"`, `button "Pay" description="Keeps it" covered`, `!"OK" covered`)
	app.do(`ask.destroy(); people.clear(); [people.append((f"p{i}", "1")) for i in range(3000)]; table.scroll_to_cell(2000, None, True, 0, 0)`)
	if tree = v.shows(`row: cell "p2000"`, "scrollview partial", "table partial", "!Sure?"); tree.Len() > 60 {
		t.Errorf("%d elements", tree.Len())
	}
}

func TestLookAtQtBesideAProgramThatHangs(t *testing.T) {
	v := newViewer(t)
	app := v.puppet("look_qt.py", "QT_SCALE_FACTOR=2")
	app.do("window.move(30, 20); table.scrollTo(rows.index(700_000, 0))")
	tree := v.shows(`
  dialog "Qt form"
    textbox "Name" value="Ann" focused
    textbox "Password" password filled
    combobox "Colour" value="Red" options="Red","Green"
    "Swatch"
    table partial description="only the part in view is listed" scrollable
      row header: "1" | "2"
`, `row: "700001" | cell "r700000c0" | cell "r700000c1"`)
	if focus := tree.Node(tree.Focus()); focus.Submits != "Save" || tree.Len() > 60 {
		t.Errorf("%d elements, with the focus on %+v", tree.Len(), focus)
	}
	app.do(`name.setText("Bob"); colour.setCurrentIndex(1); secret.hide(); form.addRow(W.QCheckBox("New")); save.setEnabled(False)`)
	tree = v.shows(`value="Bob"`, `value="Green"`, `!textbox "Password"`, `checkbox "New"`, `"Save" disabled`)
	v.swatchIsInPlace()
	app.do(`name.setEchoMode(W.QLineEdit.Password); name.setReadOnly(True); save.setToolTip("Keeps it"); swatch.setAccessibleDescription("Pink")`)
	v.isFresh()
	app.do(`name.setEchoMode(W.QLineEdit.Normal)`)
	v.shows(`value="Bob"`)

	other := v.puppet("look_gtk.py", "GDK_SCALE=1")
	other.do("window.move(900, 0)")
	v.shows(`window "GTK form"`, `"Agree" unchecked`+"\n")
	if err := app.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	other.do("agree.set_active(True)")
	v.shows(`dialog "Qt form" unread description="the program does not answer"`, `!value="Bob"`, `"Agree" checked`)
	if err := app.Signal(syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	if again := v.shows("!unread", `value="Bob"`); again.Node(v.one(tree, "New").ID) == nil {
		t.Error("the refs have not outlasted the pause")
	}

	// With nothing drawn, only a read asks for a cell.
	app.do(`import os; window.setUpdatesEnabled(False); Million.data = lambda *_: os._exit(0)`)
	v.shows("!Qt form", `"Agree" checked`)
	<-app.Ended
}

func TestLookAtGTK4(t *testing.T) {
	v := newViewer(t)
	desktoptest.Need(t, "gnome-calculator")
	v.display.Run(t, "env", "GDK_SCALE=2", "gnome-calculator")
	// The pointer proves the bounds, since what it reaches does not depend on AT-SPI.
	click := func(tree *uitree.Tree, name string) {
		t.Helper()
		at := v.one(tree, name).Bounds.Center()
		if err := v.x.Click(t.Context(), 0, image.Pt(int(at.X), int(at.Y)), uitree.Tap{Button: "left", Count: 1}); err != nil {
			t.Fatal(err)
		}
	}
	tree := v.shows(`button "7"`+"\n"+`    button "8"`, `button "π"`, "!Gtk", "!Adw", "!disabled", " focused")
	click(tree, "3")
	click(v.shows(`textbox value="3"`), "Primary menu")
	tree = v.shows(`menuitemradio "Fixed" unchecked`+"\n", `button "8" covered`)
	v.isFresh()
	click(tree, "About Calculator")
	click(v.shows(`dialog "About" modal`, "!menuitem", `button "7" covered`, "!Code by"), "Credits")
	v.shows("Code by", "!Website", `!"Back" covered`)

	script, _ := filepath.Abs("testdata/look_gtk4.py")
	v.display.Run(t, "/usr/bin/python3", script)
	click(v.shows(`"GTK 4 form"`+"\n    textbox password filled", "!hunter2", `textbox value="*3"`, `tab "One" selected`, `value="Red"`), "Colour")
	click(v.shows(`option "Green"`), "Green")
	v.shows(`value="Green"`, `!option "Green"`)
}
