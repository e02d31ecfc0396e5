// Package desktoptest gives tests a virtual display, and runs real programs on it.
package desktoptest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"agentkit/bridges/desktop/virtual"
	"agentkit/internal/process"
)

// settings keep gnome-calculator from downloading currency rates.
const settings = "[org/gnome/calculator]\nrefresh-interval=0\n"

// Need skips a test under -short, or where a virtual display's tools or one of the programs is
// missing. Under CI=true, what is missing fails it. A program may be any file's absolute path.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a virtual display, which -short leaves out")
	}
	missing := virtual.Check()
	for _, program := range programs {
		_, err := exec.LookPath(program)
		if filepath.IsAbs(program) {
			_, err = os.Stat(program)
		}
		if err != nil {
			missing = errors.Join(missing, fmt.Errorf("%s is not installed", program))
		}
	}
	if missing != nil && os.Getenv("CI") == "true" {
		t.Fatal(missing)
	} else if missing != nil {
		t.Skip(missing)
	}
}

// Desktop is a display with a home folder of its own.
type Desktop struct {
	// Home is HOME for its programs.
	Home string

	display *virtual.Display
	env     []string
}

// Start calls [Need], and starts a display of 1280x800 that ends with the test.
func Start(t testing.TB) *Desktop {
	t.Helper()
	return StartWith(t, virtual.Options{})
}

// StartWith is [Start] for another size or depth.
func StartWith(t testing.TB, o virtual.Options) *Desktop {
	t.Helper()
	Need(t)
	home, env := Home(t)
	display, err := virtual.Start(context.Background(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := display.Close(); err != nil {
			t.Error(err)
		}
	})
	return &Desktop{Home: home, display: display, env: append(env, display.Env()...)}
}

// Home makes a home folder that goes with the test, and returns the variables under which programs
// keep to it, draw with no GPU and download nothing. It is for a test whose node starts the display.
func Home(t testing.TB) (dir string, env []string) {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "desk-") // short, since it holds sockets
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	keyfile := filepath.Join(dir, ".config/glib-2.0/settings/keyfile")
	if err := errors.Join(os.MkdirAll(filepath.Dir(keyfile), 0o700), os.WriteFile(keyfile, []byte(settings), 0o600)); err != nil {
		t.Fatal(err)
	}
	return dir, []string{
		"HOME=" + dir, "XDG_RUNTIME_DIR=" + dir, "XDG_CONFIG_HOME=" + dir + "/.config", "XDG_CACHE_HOME=" + dir + "/.cache",
		"XDG_DATA_HOME=" + dir + "/.local/share", "XDG_STATE_HOME=" + dir + "/.local/state",
		"LANG=C.UTF-8", "LC_ALL=C.UTF-8", "LANGUAGE=", "GSETTINGS_BACKEND=keyfile", "GIO_USE_VFS=local",
		"GSK_RENDERER=cairo", "GDK_GL=disable", "QT_XCB_GL_INTEGRATION=none",
	}
}

// Env returns the variables that put a program on the desktop, to follow those that it inherits.
func (d *Desktop) Env() []string { return slices.Clone(d.env) }

// Close ends the display before the test does.
func (d *Desktop) Close() error { return d.display.Close() }

// Program is a program that runs on a desktop.
type Program struct {
	*os.Process
	// Ended is closed once it has.
	Ended <-chan struct{}

	log string
}

// Output returns what the program has printed so far, on both streams.
func (p *Program) Output() string {
	said, _ := os.ReadFile(p.log)
	return string(said)
}

// Run starts a program, which with all that it starts ends with the test. It does not wait for a window.
// It calls [Need] for the program, and shows the program's output if the test fails.
func (d *Desktop) Run(t testing.TB, argv ...string) *Program {
	t.Helper()
	Need(t, argv[0])
	log, err := os.CreateTemp(d.Home, ".output-")
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	family := process.NewFamily()
	cmd, err := family.Start("program", process.Spec{Args: argv, Env: d.env}, nil, log, log)
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = cmd.Wait()
	}()
	p := &Program{Process: cmd.Process, Ended: ended, log: log.Name()}
	t.Cleanup(func() {
		family.Kill(map[string]int{"program": p.Pid})
		<-ended
		if said := p.Output(); t.Failed() && said != "" {
			t.Logf("%s said:\n%s", argv[0], said)
		}
	})
	return p
}

// Output runs a program to its end, which must be a good one, and returns what it printed.
func (d *Desktop) Output(t testing.TB, argv ...string) string {
	t.Helper()
	Need(t, argv[0])
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), d.env...)
	said, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", argv, err, said)
	}
	return string(said)
}
