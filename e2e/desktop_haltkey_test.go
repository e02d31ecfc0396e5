//go:build linux

package e2e

import (
	"testing"

	"agentkit/bridges/desktop/desktoptest"
)

const haltKeyFlow = `
nodes:
  - {id: lamp, kind: led, config: {line: GPIO17}}
  - id: desk
    kind: desktop
    config:
      halt_key: Control+Alt+Escape
      apps: {slow: [sh, -c, 'echo begun >slow']}
`

func TestTheHaltKey(t *testing.T) {
	t.Parallel()
	desktoptest.Need(t, "xdotool")
	display := desktoptest.Start(t)
	e := example{testWorld(t, haltKeyFlow), t}
	e.env = append(e.env, display.Env()...)
	e.serve()
	e.agentkit(0, "call", "lamp.set", "state=true")
	e.wantLevel("GPIO17", "1")

	// The node is in a long action, and both locks are on.
	check(t, e.start("busy", "agentkit", "call", "desk.launch", "app=slow", "timeout=2m"))
	e.await("the program's mark", "begun", func() string { return e.read("slow") })
	display.Output(t, "xdotool", "key", "Num_Lock", "Caps_Lock", "ctrl+alt+Escape")
	e.awaitPin("lamp", "GPIO17", 0, "halt")
	e.await("the log", `"desk" halts the flow: Control+Alt+Escape was pressed`, func() string { return e.read("flow.err") })
	check(t, match(`"halted": ?true`, e.agentkit(0, "status", "--json").stdout))
	if r, err := e.wait("busy"); err != nil || r.code == 0 {
		t.Errorf("the action ended with %+v, %v", r, err)
	}

	second := example{testWorld(t, "nodes: [{id: desk, kind: desktop, config: {halt_key: Control+Alt+Escape}}]"), t}
	second.env = append(second.env, display.Env()...)
	check(t, match("halt_key Control.Alt.Escape: another program already uses this key", second.agentkit(1, "run").stderr))
	second.env = append(second.env, "DISPLAY=", "WAYLAND_DISPLAY=wayland-0", "XDG_SESSION_TYPE=wayland")
	check(t, match("halt_key needs X11, and this is a Wayland session", second.agentkit(1, "run").stderr))

	check(t, display.Close())
	e.await("the log", "halt_key Control+Alt+Escape no longer works: the X server", func() string { return e.read("flow.err") })
	_, _ = e.run("agentkit", "stop")
	_, err := e.wait("flow")
	check(t, err)
}
