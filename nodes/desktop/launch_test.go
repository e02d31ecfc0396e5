//go:build linux

package desktop

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"agentkit/bridges/desktop/desktoptest"
	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
)

// desk is a node under test.
type desk struct {
	*nodetest.Node
	t *testing.T
}

type params = map[string]any

func titled(title string) params { return params{"target": params{"role": "window", "name": title}} }

func must[R any](d desk, action string, p params) R {
	d.t.Helper()
	r, err := nodetest.Call[R](d.Node, action, p)
	if err != nil {
		d.t.Fatalf("%s %v: %v", action, p, err)
	}
	return r
}

func (d desk) refuses(action string, p params, class node.Class, text string) {
	d.t.Helper()
	if _, err := nodetest.Call[any](d.Node, action, p); node.ClassOf(err) != class || !strings.Contains(err.Error(), text) {
		d.t.Errorf("%s %v: got %v (%v), want %q (%v)", action, p, err, node.ClassOf(err), text, class)
	}
}

// wantFront checks the number of windows, and returns the first, which must have the keyboard.
func (d desk) wantFront(title string, count int) window {
	d.t.Helper()
	all := must[windowsResult](d, "windows", nil).Windows
	if len(all) != count || all[0].Title != title || !all[0].Active {
		d.t.Fatalf("want %d windows with %q in front, got %+v", count, title, all)
	}
	return all[0]
}

func setEnv(t *testing.T, env ...string) {
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func TestProgramsAndWindowsOnAVirtualDisplay(t *testing.T) {
	desktoptest.Need(t, "/usr/lib/python3/dist-packages/gi")
	home, env := desktoptest.Home(t)
	setEnv(t, append(env, "AGENTKIT_SECRET_PIN=hidden", "OPENAI_API_KEY=hidden", "NATS_PASSWORD=hidden", "Gh_Token=hidden", "LLMKEY=hidden", "MQTT_PASS=hidden", "DB_PASSWD=hidden",
		"NO_AT_BRIDGE=1", "APP_MODE=shown")...)
	const python, single = "/usr/bin/python3", "testdata/single.py"
	d := desk{nodetest.Start(t, Kind, nodetest.Setup{Config: params{"display": "virtual", "size": "900x700", "apps": map[string]command{
		"draft":     {python, single},
		"single.py": {python, single, "new"},
		"absent":    {"no-such-program"},
		"broken":    {"sh", "-c", `echo "$0" >&2; exit 3`, "no $(licence); sorry"},
		"crashes":   {"sh", "-c", "ulimit -c 0; kill -SEGV $$"},
		"hidden":    {"sh", "-c", "sleep 1000 & echo $! >~/pid; wait"},
	}}}), t}

	info := must[infoResult](d, "info", nil)
	if _, err := os.Stat(info.Xauthority); err != nil || info.Session != "virtual" || info.Width != 900 || info.Height != 700 || len(info.Cannot) > 0 {
		t.Errorf("got %+v, %v", info, err)
	}
	d.refuses("launch", params{"app": "draf"}, node.Denied, `did you mean "draft"`)
	d.refuses("launch", params{"app": "sh"}, node.Denied, "not among this node's apps")
	d.refuses("launch", params{"app": "draft", "args": []string{"new"}}, node.Invalid, "args")
	d.refuses("launch", params{"app": "absent"}, node.Business, "install it")
	d.refuses("launch", params{"app": "broken"}, node.Business, `ended with status 3, saying "no $(licence); sorry"`)
	d.refuses("launch", params{"app": "crashes"}, node.Business, "status 139 (segmentation fault)")
	d.refuses("launch", params{"app": "hidden", "timeout": "100ms"}, node.Business, "is running, but has shown no window")

	first := must[launchResult](d, "launch", params{"app": "draft", "timeout": "80s"})
	if first.Window.Title != "Draft 1" {
		t.Fatalf("got %+v", first)
	}
	given, err := os.ReadFile(filepath.Join(home, "environment"))
	for text, want := range map[string]bool{"=hidden": false, "NO_AT_BRIDGE": false, "APP_MODE=shown": true, "ACCESSIBILITY_ENABLED=1": true, "DISPLAY=" + info.Display + "\n": true} {
		if err != nil || strings.Contains(string(given), text) != want {
			t.Errorf("%q is in the program's environment: got %v, %v", text, !want, err)
		}
	}

	// A new window of the running copy may come after the wait for one, which is then no fault.
	must[launchResult](d, "launch", params{"app": "single.py", "timeout": "80s"})
	must[any](d, "wait", params{"target": params{"text": "Text 2"}, "timeout": "25s"})
	must[any](d, "focus", params{"target": params{"text": "Text 1"}})
	d.wantFront("Draft 1", 2)
	must[any](d, "maximize", titled("Draft 1"))
	if w := d.wantFront("Draft 1", 2); !w.Accessible || !w.Maximized || *w.Bounds != (bounds{0, 0, 900, 700}) {
		t.Errorf("got %+v at %v", w, w.Bounds)
	}
	if r := must[closeResult](d, "close", titled("Draft 2")); !r.Closed {
		t.Errorf("got %+v", r)
	}
	again := must[launchResult](d, "launch", params{"app": "draft", "timeout": "80s"})
	if again.Window.Ref != d.wantFront("Draft 1", 1).Ref || !strings.Contains(strings.Join(again.Notes, ""), "already running") {
		t.Errorf("got %+v", again)
	}
	if r := must[closeResult](d, "close", titled("Draft 1")); r.Closed || !strings.Contains(strings.Join(r.Notes, ""), "still open") {
		t.Errorf("got %+v", r)
	}
	d.refuses("close", params{"target": params{"role": "application"}}, node.Invalid, "name a window")

	text, _ := os.ReadFile(filepath.Join(home, "pid"))
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		t.Fatal(err)
	}
	if err := d.Stop(); err != nil {
		t.Error(err)
	}
	if line, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline"); strings.HasPrefix(string(line), "sleep") {
		t.Errorf("a program's child has outlived the display")
	}
}

// No compositor runs: the session has its buses, and only names a Wayland display.
func TestWhatWaylandLacksIsNamed(t *testing.T) {
	setEnv(t, append(desktoptest.Start(t).Env(), "DISPLAY=", "WAYLAND_DISPLAY=wayland-test")...)
	d := desk{nodetest.Start(t, Kind, nodetest.Setup{}), t}
	if info := must[infoResult](d, "info", nil); info.Session != "wayland" || info.Display != "" || len(info.Cannot) != 1 || !strings.Contains(info.Cannot[0], "Wayland") {
		t.Errorf("got %+v", info)
	}
	for _, action := range []string{"focus", "maximize", "close"} {
		d.refuses(action, params{"target": params{"role": "application"}}, node.Invalid, "Wayland")
	}
	d.refuses("launch", params{"app": "sh"}, node.Denied, "may start nothing")
}
