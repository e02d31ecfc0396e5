//go:build linux

package desktop_test

import (
	"path/filepath"
	"strings"
	"testing"

	"agentkit/bridges/desktop/desktoptest"
	"agentkit/nodes/desktop"
	"agentkit/nodes/internal/screen/screentest"
)

const (
	systemPython = "/usr/bin/python3"
	pythonGI     = "/usr/lib/python3/dist-packages/gi/__init__.py"
)

// TestConformance works a real GTK 3 program. Its tests take turns on one display, since that has one keyboard.
func TestConformance(t *testing.T) {
	desktoptest.Need(t, pythonGI)
	d := desktoptest.Start(t)
	for _, pair := range d.Env() {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	screentest.Run(t, func(t *testing.T) screentest.App {
		return screentest.App{Kind: desktop.Kind, Real: true, Events: runScript(t, d, "conformance.py").events}
	})
}

// script is a running program of testdata.
type script struct{ *desktoptest.Program }

func runScript(t *testing.T, d *desktoptest.Desktop, name string, args ...string) script {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return script{d.Run(t, append([]string{systemPython, path}, args...)...)}
}

// events returns those that it has printed. A toolkit's warnings come on the same stream.
func (s script) events() (events []string) {
	for line := range strings.Lines(s.Output()) {
		if event, ok := strings.CutPrefix(line, "event "); ok && strings.HasSuffix(event, "\n") {
			events = append(events, strings.TrimSuffix(event, "\n"))
		}
	}
	return events
}
