//go:build linux

package desktop_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentkit/bridges/desktop"
	"agentkit/bridges/desktop/desktoptest"
	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/internal/screen"
)

type fields = map[string]any

func called(role, name string) fields { return fields{"role": role, "name": name} }

// bench is a node on a program that prints what happens to it.
type bench struct {
	*testing.T
	script
	node *nodetest.Node
	seen int
}

// kindOn serves the common actions on the desktop of some variables. The real kind takes them from its process.
func kindOn(env []string) *node.Kind {
	return node.Define("bench", "A desktop.", func(d *node.Decl, c screen.Config) node.Opener {
		actor := screen.Declare(d, c)
		return func(ctx context.Context) (io.Closer, error) {
			s, err := desktop.Open(ctx, desktop.Options{Env: append(os.Environ(), env...)})
			if err != nil {
				return nil, err
			}
			actor.Serve(ctx, s)
			return s, nil
		}
	})
}

// startToolkit starts a program, and a node that has some more variables.
func startToolkit(t *testing.T, kit toolkit, more ...string) *bench {
	desktoptest.Need(t, kit.needs)
	d := desktoptest.Start(t)
	b := &bench{T: t, script: runScript(t, d, kit.script[0], kit.script[1:]...)}
	b.node = nodetest.Start(t, kindOn(append(d.Env(), more...)), nodetest.Setup{Unheard: true, Real: true})
	b.node.Approve = func(string) bool { return false }
	b.do("", "wait", fields{"target": called("button", "Add"), "timeout": "20s"})
	return b
}

// do makes a call, which must have gone by some method.
func (b *bench) do(method, action string, params fields) fields {
	b.Helper()
	result, err := nodetest.Call[fields](b.node, action, params)
	if err != nil {
		shown, _ := nodetest.Call[fields](b.node, "snapshot", nil)
		b.Fatalf("%s %v: %s: %v\n%v", action, params, node.ClassOf(err), err, shown["text"])
	}
	if got, _ := result["method"].(string); got != method {
		b.Errorf("%s %v: the method is %q, want %q", action, params, got, method)
	}
	return result
}

func (b *bench) fails(class node.Class, action string, params fields, says string) {
	b.Helper()
	if result, err := nodetest.Call[fields](b.node, action, params); err == nil || node.ClassOf(err) != class || !strings.Contains(err.Error(), says) {
		b.Fatalf("%s %v: got %v and error %s: %v; want class %s and %q", action, params, result, node.ClassOf(err), err, class, says)
	}
}

// saw waits for the program's next events, and checks them.
func (b *bench) saw(want ...string) {
	b.Helper()
	ticker := time.NewTicker(10 * time.Millisecond)
	defer ticker.Stop()
	for start := time.Now(); len(b.events()) < b.seen+len(want) && time.Since(start) < 20*time.Second; {
		<-ticker.C
	}
	got := b.events()[b.seen:]
	if b.seen += len(got); !slices.Equal(got, want) {
		b.Fatalf("the program saw %q, want %q", got, want)
	}
}

func (b *bench) has(target fields, state string) bool {
	b.Helper()
	return slices.Contains(b.do("", "read", fields{"target": target})["states"].([]any), any(state))
}

// toolkit is a program with the same controls as the others, and the methods in which it differs.
type toolkit struct {
	name, needs string
	script      []string
	// typing is how a field is filled, ticking how a checkbox is, and so on.
	typing, ticking, choosing, tabbing, scrolling string
	// item is how one in a menu is clicked, and is empty if the program has no menu bar.
	item string
}

var toolkits = []toolkit{
	{"GTK3", pythonGI, []string{"controls_gtk.py", "3"}, "action", "action", "action", "input", "action", "action"},
	{"GTK4", typelib("Gtk-4.0"), []string{"controls_gtk.py", "4"}, "input", "input", "input", "input", "action", ""},
	{"Qt5", "/usr/lib/python3/dist-packages/PyQt5/__init__.py", []string{"controls_qt.py"}, "action", "action", "input", "action", "input", "input"},
}

// typelib returns the path of one of GObject's type libraries, which is in a folder named for the machine.
func typelib(name string) string {
	pattern := "/usr/lib/*/girepository-1.0/" + name + ".typelib"
	found, _ := filepath.Glob(pattern)
	return append(found, pattern)[0]
}

func TestControls(t *testing.T) {
	t.Parallel()
	for _, kit := range toolkits {
		t.Run(kit.name, func(t *testing.T) {
			t.Parallel()
			b := startToolkit(t, kit)
			for _, part := range []func(*bench, toolkit){buttons, texts, numbers, lists, dialogs, hanging} {
				part(b, kit)
			}
		})
	}
}

func buttons(b *bench, kit toolkit) {
	add := called("button", "Add")
	b.do("action", "click", fields{"target": add})
	b.do("action", "click", fields{"target": add})
	b.saw("add", "add")
	var x, y float64
	box := b.do("", "read", fields{"target": add})["bounds"].(fields)
	_, _ = fmt.Sscan(fmt.Sprint(box["x"], box["y"]), &x, &y)
	b.do("input", "click", fields{"target": fields{"x": x + 9, "y": y + 9}})
	b.do("input", "click", fields{"target": add, "count": 2})
	b.do("input", "click", fields{"target": add, "button": "right"})
	b.do(kit.ticking, "click", fields{"target": called("checkbox", "Agree")})
	b.do(kit.tabbing, "click", fields{"target": called("tab", "Two")})
	b.do("action", "click", fields{"target": called("button", "Inner")})
	b.saw("add", "add", "add", "agree", "inner")
}

func texts(b *bench, kit toolkit) {
	name, secret := called("textbox", "Name"), called("textbox", "Secret")
	b.do(kit.typing, "type", fields{"target": name, "text": "张伟"})
	b.do("action", "type", fields{"target": name, "text": " Zoë 🙂!", "append": true})
	b.do("input", "press", fields{"key": "Backspace"})
	b.do("input", "press", fields{"key": "Enter"})
	b.saw("entered 张伟 Zoë 🙂")

	defer func() { b.node.SecretSites = nil }()
	typing := fields{"target": secret, "text": "hunter🙂"}
	b.node.SecretSites = []string{"app:/usr/bin/env", "app:Controls", "app:python3", "example.com"}
	b.fails(node.Denied, "type", typing, "app:/usr/bin/python3")
	b.node.SecretSites = []string{"app:" + systemPython}
	b.fails(node.Denied, "type", fields{"target": name, "text": "hunter"}, "only into a password field")
	if shown := fmt.Sprint(b.do(kit.typing, "type", typing)); strings.Contains(shown, "hunter") {
		b.Errorf("the password shows in %s", shown)
	}
	b.do("input", "press", fields{"key": "Enter"})
	b.saw("entered hunter🙂")
}

func numbers(b *bench, kit toolkit) {
	count, volume := called("spinbutton", "Count"), called("slider", "Volume")
	b.fails(node.Invalid, "type", fields{"target": count, "text": "101"}, "from 0 to 100")
	b.fails(node.Invalid, "type", fields{"target": volume, "text": "loud"}, "takes a number")
	b.do(kit.typing, "type", fields{"target": count, "text": "42"})
	if got := b.do("action", "type", fields{"target": volume, "text": "70"})["value"]; got != "70" {
		b.Errorf("the slider holds %v", got)
	}
	b.saw("count 42", "volume 70")
}

func lists(b *bench, kit toolkit) {
	b.do(kit.choosing, "select", fields{"target": fields{"role": "combobox"}, "option": "Size 9"})
	b.saw("size 9")

	first, far := fields{"name": "Line 1"}, fields{"name": "Line 35"}
	b.do(kit.scrolling, "scroll", fields{"target": first, "direction": "down", "pages": 0.5})
	if !b.has(first, "offscreen") || !b.has(far, "offscreen") {
		b.Error("half a page did not hide the first line, or went as far as the last ones")
	}
	b.do("input", "click", fields{"target": far})
	b.saw("line 35")

	for _, chosen := range [][]string{{"Apple", "Plum"}, {"Pear"}} {
		b.do("action", "select", fields{"target": called("listbox", "Fruit"), "option": chosen})
		for _, name := range []string{"Apple", "Pear", "Plum"} {
			if got := b.has(called("option", name), "selected"); got != slices.Contains(chosen, name) {
				b.Errorf("after choosing %q, whether %s is selected is %t", chosen, name, got)
			}
		}
	}
}

// dialogs opens one whose handler returns only when it closes.
func dialogs(b *bench, kit toolkit) {
	answer := func() {
		b.do("", "wait", fields{"target": called("button", "No")})
		b.fails(node.Perception, "click", fields{"target": called("button", "Add"), "timeout": 0}, "modal dialog")
		b.fails(node.Denied, "click", fields{"target": called("button", "Yes")}, "Delete it?")
		b.fails(node.Denied, "press", fields{"key": "Alt+y"}, "Delete it?")
		b.do("action", "click", fields{"target": called("button", "No")})
		b.saw("no")
	}
	b.do("action", "click", fields{"target": called("button", "Ask")})
	answer()
	if kit.item == "" {
		return
	}
	file, question := fields{"target": called("menuitem", "File")}, fields{"target": called("menuitem", "Question")}
	b.do("action", "click", file)
	b.do("", "wait", question)
	b.do("input", "back", nil)
	b.do("", "wait", fields{"target": question["target"], "gone": true})
	b.do("action", "click", file)
	b.do(kit.item, "click", question)
	answer()
}

// hanging has the program take a request and then stop. It may yet do it, so no other way is tried.
func hanging(b *bench, kit toolkit) {
	if kit.name != "GTK3" {
		return
	}
	box := fields{"role": "combobox"}
	b.fails(node.Unknown, "select", fields{"target": box, "option": "Size 14"}, "does not answer")
	if err := b.Signal(syscall.SIGCONT); err != nil {
		b.Fatal(err)
	}
	b.do("action", "click", fields{"target": called("button", "Add"), "timeout": "20s"})
	b.saw("size 14", "add")
}

// TestWithoutX11 gives the screen only the accessibility bus, which is all that it has on Wayland.
func TestWithoutX11(t *testing.T) {
	t.Parallel()
	b := startToolkit(t, toolkits[0], "DISPLAY=")
	add := called("button", "Add")
	b.do("action", "click", fields{"target": add})
	b.do("action", "type", fields{"target": called("textbox", "Name"), "text": "Zoë"})
	b.do("action", "type", fields{"target": called("spinbutton", "Count"), "text": "3"})
	b.do("action", "select", fields{"target": fields{"role": "combobox"}, "option": "Size 2"})
	b.do("action", "click", fields{"target": called("tab", "Two")})
	b.do("action", "click", fields{"target": called("button", "Inner")})
	b.do("action", "scroll", fields{"target": fields{"name": "Line 1"}, "direction": "down"})
	for _, c := range []struct {
		action string
		params fields
		deed   string
	}{
		{"click", fields{"target": fields{"x": 9, "y": 9}}, "a point"},
		{"click", fields{"target": add, "count": 2}, "a double click"},
		{"click", fields{"target": add, "button": "right"}, "a right click"},
		{"press", fields{"key": "a"}, "pressing a key"},
		{"drag", fields{"target": add, "to": called("button", "Ask")}, "a drag"},
		{"back", nil, "back"},
	} {
		b.fails(node.Invalid, c.action, c.params, c.deed+" needs X11")
	}
	b.saw("add", "count 3", "size 2", "inner")
}
