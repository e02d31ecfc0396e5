//go:build linux

package e2e

import (
	"context"
	"fmt"
	"io"
	"os"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const attendedFlow = `
nodes:
  - {id: led, kind: led, config: {line: GPIO17}}
  - {id: agent, path: programs, args: agent}
`

// screen is a pseudo-terminal with one command in its foreground.
type screen struct {
	t    *testing.T
	w    *world
	keys *os.File
}

func openScreen(t *testing.T, w *world, args ...string) screen {
	t.Helper()
	keys, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	check(t, err)
	t.Cleanup(func() { keys.Close() })
	check(t, unix.IoctlSetPointerInt(int(keys.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keys.Fd()), unix.TIOCGPTN)
	check(t, err)
	tty, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	check(t, err)
	defer tty.Close()
	shown, err := os.Create(w.path("screen.out"))
	check(t, err)

	j := &job{cmd: w.command(context.Background(), args), done: make(chan struct{})}
	j.cmd.Stdin, j.cmd.Stdout, j.cmd.Stderr, j.cmd.SysProcAttr = tty, tty, tty, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	check(t, j.cmd.Start())
	w.jobs["screen"] = j
	go func() {
		defer close(j.done)
		defer shown.Close()
		_, _ = io.Copy(shown, keys) // it ends with EIO, when the command has let go of the terminal
		_ = j.cmd.Wait()
	}()
	return screen{t: t, w: w, keys: keys}
}

// answer types once the screen shows pattern.
func (s screen) answer(pattern, typed string) {
	s.t.Helper()
	check(s.t, until(func() error { return match(pattern, s.w.read("screen.out")) }))
	_, err := s.keys.WriteString(typed)
	check(s.t, err)
}

func (s screen) ends(code int, pattern string) {
	s.t.Helper()
	r, err := s.w.wait("screen")
	check(s.t, err)
	if check(s.t, match(pattern, r.stdout)); r.code != code {
		s.t.Fatalf("exit %d, want %d:\n%s", r.code, code, r.stdout)
	}
}

func TestACriticalApprovalNeedsATypedWord(t *testing.T) {
	t.Parallel()
	w := testWorld(t, attendedFlow)
	for typed, code := range map[string]int{"\n": 1, "y\n": 1, "yes\n": 0} {
		s := openScreen(t, w, "agentkit", "call", "-f", "dataflow.yml", "--sim", "agent.wipe", "text=wiped")
		s.answer(`Type "yes"`, typed)
		s.ends(code, `"ok":`)
		if done := os.Remove(w.path("wiped")) == nil; done != (code == 0) {
			t.Errorf("after %q, carried out: %v", typed, done)
		}
	}
}

func TestEscCancelsASkillAndTheLEDIsSafe(t *testing.T) {
	t.Parallel()
	w := testWorld(t, attendedFlow)
	check(t, os.WriteFile(w.path("long.yml"), []byte(`
schema_version: "1.1"
skill_id: long
workflow:
  - {step_id: light, action: led.set, params: {state: true}, confirm: true}
  - {step_id: nap, action: core.sleep, params: {for: 1h}}
`), 0o600))
	check(t, w.start("run", "agentkit", "run", "--sim"))
	check(t, until(func() error { return match(`led +started`, w.read("run.err")) }))
	s := openScreen(t, w, "agentkit", "skill", "run", "long.yml")
	s.answer(`\[Y\]es`, "\n")
	s.answer(`running +nap`, "")
	check(t, match(`^1$`, w.read("state/sim/gpio/GPIO17")))
	s.answer(`running +nap`, "\x1b")
	s.ends(1, `fail \(run .*cancelled`)
	check(t, match(`^0$`, w.read("state/sim/gpio/GPIO17")))
}

func TestRunAsksInItsOwnTerminal(t *testing.T) {
	t.Parallel()
	w := testWorld(t, attendedFlow)
	s := openScreen(t, w, "agentkit", "run", "--sim")
	s.answer(`agent +started`, "yes\n") // typed ahead, so it must answer nothing
	check(t, w.start("call", "agentkit", "call", "agent.wipe", "text=wiped"))
	s.answer(`Type "yes"`, "no\n")
	r, err := w.wait("call")
	check(t, err)
	check(t, match(`denied by owner .*in the terminal`, r.stdout))
	s.answer(`Type "yes"`, "\x03")
	s.ends(0, `ended`)
}

func TestExportedTextDoesNotSteerTheTerminal(t *testing.T) {
	t.Parallel()
	w := testWorld(t, `nodes: [{id: say, kind: exec, config: {command: [cat, line]}, outputs: [out]}]`)
	check(t, os.WriteFile(w.path("line"), []byte(`{"output":"out","value":"\u001b[2Jgone"}`+"\n"), 0o600))
	openScreen(t, w, "agentkit", "record", "-f", "dataflow.yml", "--sim", "-o", "a.akrec").ends(0, "complete")
	openScreen(t, w, "agentkit", "record", "export", "a.akrec", "say").ends(0, `\\u001b\[2Jgone`)
}
