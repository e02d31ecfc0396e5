//go:build linux

package e2e

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	"agentkit/bridges/desktop/desktoptest"
)

// The writer stands for a program with unsaved work. It prints and saves when it is interrupted.
const sessionFlow = `
policy: {allow: [desk.*]}
nodes:
  - {id: planner, kind: planner}
  - id: desk
    kind: desktop
    config:
      apps:
        writer: [sh, -c, 'trap "echo saving; env >saved; exit" INT; echo $$ >pid; for i in $(seq 600); do sleep 0.5; done']
`

func TestADesktopSession(t *testing.T) {
	t.Parallel()
	display := desktoptest.Start(t)
	e := example{testWorld(t, sessionFlow), t}
	check(t, match("no desktop session.*display: virtual", e.agentkit(1, "call", "--with", "desktop", "desktop.info").stderr))

	e.env = append(append(e.env, display.Env()...), "AGENTKIT_SECRET_PIN=hidden", "OPENAI_API_KEY=hidden")
	check(t, match(`"session": ?"x11"`, e.agentkit(0, "call", "--with", "desktop", "desktop.info").stdout))
	e.write("twice.yml", "nodes: [{id: a, kind: desktop}, {id: b, kind: desktop}]")
	check(t, match(`display is already used by "a"`, e.agentkit(2, "validate", "twice.yml").stderr))

	model := e.scriptModel(
		always(calling("", "desk.windows", `{}`)),
		always(calling("", "finish", `{"answer":"None.","checks":[{"action":"desk.windows","condition":"len(result.windows) == 0"}]}`)))
	e.serve()
	e.agentkit(0, "do", "which windows are open?")
	check(t, match("On a screen, snapshot shows", model.Turns()[0].System))

	// The supervisor kills all that descends from a node, here while that is alive and frozen.
	launched := e.agentkit(1, "call", "desk.launch", "app=writer", "timeout=0s")
	e.await("the writer's id", "\n", func() string { return e.read("pid") })
	writer, err := strconv.Atoi(strings.TrimSpace(e.read("pid")))
	check(t, err)
	t.Cleanup(func() {
		if !isFile(e.path("saved")) {
			_ = syscall.Kill(writer, syscall.SIGKILL)
		}
	})
	check(t, match("is running, but has shown no window", launched.stdout))
	node := e.pidOf("desk")
	check(t, syscall.Kill(node, syscall.SIGSTOP))
	check(t, e.jobs["flow"].cmd.Process.Kill())
	_, err = e.wait("flow")
	check(t, err)
	check(t, until(e.nothingLeft))
	check(t, syscall.Kill(writer, syscall.SIGINT))
	e.await("what the writer saved", "DISPLAY=", func() string { return e.read("saved") })
	if saved := e.read("saved"); strings.Contains(saved, "=hidden") || strings.Contains(saved, e.home) {
		t.Errorf("the program was given:\n%s", saved)
	}
}
