//go:build linux

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// shows waits until the last whole frame on the screen has this size, and matches pattern.
func (s screen) shows(columns, rows int, pattern string) {
	s.t.Helper()
	check(s.t, until(func() error {
		frames := strings.Split(s.w.read("screen.out"), "\x1b[H")
		frame := regexp.MustCompile(`\x1b\[[\d;]*m|\r`).ReplaceAllString(frames[len(frames)-1], "")
		lines := strings.Split(frame, "\n")
		if len(lines) != rows || len(lines[0]) != columns || len(lines[rows-1]) != columns {
			return fmt.Errorf("the screen is not %d by %d:\n%s", columns, rows, frame)
		}
		return match(pattern, frame)
	}))
}

func (s screen) resize(columns, rows uint16) {
	check(s.t, unix.IoctlSetWinsize(int(s.keys.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Col: columns, Row: rows}))
}

// restored checks that the command has left the terminal as a shell needs it.
func (s screen) restored(pattern string) {
	s.t.Helper()
	s.ends(0, `\x1b\[\?25h\x1b\[\?1049l`+pattern+`\z`)
	modes, err := unix.IoctlGetTermios(int(s.keys.Fd()), unix.TCGETS)
	if check(s.t, err); modes.Lflag&(unix.ECHO|unix.ICANON) != unix.ECHO|unix.ICANON {
		s.t.Errorf("the terminal is left in mode %#x", modes.Lflag)
	}
}

func TestTopInATerminal(t *testing.T) {
	t.Parallel()
	w := testWorld(t, `
name: room
nodes:
  - {id: sensor, kind: temperature, inputs: {tick: timer/100ms}}
  - {id: too-hot, kind: rule, config: {when: reading.celsius > 30}, inputs: {reading: sensor/reading}}
  - {id: silent, kind: exec, config: {command: [cat]}, outputs: [state]}
  - {id: led, kind: led, config: {line: GPIO17}, inputs: {set: {source: silent/state, input_timeout: 100ms}}}
`)
	check(t, w.start("run", "agentkit", "run", "--sim"))
	check(t, until(func() error { return match(`led +started`, w.read("run.err")) }))

	s := openScreen(t, w, "agentkit", "top")
	s.shows(80, 24, `room \(simulated board\): 1 machine, 4 nodes, 4 running`)
	s.shows(80, 24, `too-hot +rule +running +0 +[1-9]\d*\.\d +0\.0 +0 +\d+\.\d +[1-9]\d*\.\d`)
	s.resize(120, 5)
	s.shows(120, 5, `\nlocal .*\n  sensor .*\n1-2 of 5`)
	s.answer("", "\x1b[6~")
	s.shows(120, 5, `\n  too-hot .*\n  silent .*\n3-4 of 5`)
	s.answer("", "s")
	s.shows(120, 5, `\nlocal .*\n  led .* input "set" is timed out *\n1-2 of 5 .* order: trouble`)
	s.answer("", "q")
	s.restored("")

	s = openScreen(t, w, "agentkit", "top")
	s.shows(80, 24, "q quits")
	check(t, w.jobs["screen"].cmd.Process.Signal(syscall.SIGTERM))
	s.restored("")

	s = openScreen(t, w, "agentkit", "top")
	s.shows(80, 24, "q quits")
	_, err := w.run("agentkit", "stop")
	check(t, err)
	s.restored(`room: ended\r\n`)
	_, err = w.wait("run")
	check(t, err)
}
