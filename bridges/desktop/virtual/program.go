package virtual

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"agentkit/internal/process"
)

// stopLimit is how long a program has to remove its sockets.
const stopLimit = 3 * time.Second

// AccessibilityPackage holds the accessibility bus, which any desktop needs.
const AccessibilityPackage = "at-spi2-core"

// tool is a program that a display needs, with its package in Debian.
type tool struct{ name, pkg string }

var (
	xvfb        = tool{"Xvfb", "xvfb"}
	busDaemon   = tool{"dbus-daemon", "dbus-daemon"}
	busLauncher = tool{"at-spi-bus-launcher", AccessibilityPackage}
)

func (t tool) find() (path string, found bool) {
	places := []string{""}
	if t == busLauncher {
		places = append(places, "/usr/libexec", "/usr/lib", "/usr/lib/at-spi2-core", "/usr/libexec/at-spi2")
	}
	for _, dir := range places {
		if path, err := exec.LookPath(filepath.Join(dir, t.name)); err == nil {
			return path, true
		}
	}
	return t.name, false
}

// MissingPackages names, as Debian does, the packages that a virtual display needs and this machine lacks.
func MissingPackages() (packages []string) {
	for _, t := range []tool{xvfb, busDaemon, busLauncher} {
		if _, found := t.find(); !found {
			packages = append(packages, t.pkg)
		}
	}
	return packages
}

// Check says why this machine can have no virtual display, if it cannot.
func Check() error {
	if runtime.GOOS != "linux" {
		return errors.New("a virtual display needs Linux")
	}
	if missing := MissingPackages(); len(missing) > 0 {
		return fmt.Errorf("a virtual display needs programs that are not installed: run `sudo apt install %s`, or your system's equivalent", strings.Join(missing, " "))
	}
	return nil
}

type program struct {
	name, log string
	cmd       *exec.Cmd
	ended     chan struct{}
}

func (d *Display) start(t tool, stdout *os.File, args ...string) (*program, error) {
	path, _ := t.find()
	p := &program{name: t.name, log: filepath.Join(d.dir, t.name+".log"), cmd: exec.Command(path, args...), ended: make(chan struct{})}
	log, err := os.Create(p.log)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p.cmd.Dir, p.cmd.Stderr, p.cmd.SysProcAttr = d.dir, log, endWithParent()
	if stdout != nil {
		p.cmd.Stdout = stdout
	}
	// With settings in memory, switching accessibility on leaves the user's own as they are.
	p.cmd.Env = append(append(os.Environ(), d.env...), "XDG_RUNTIME_DIR="+d.dir, "GSETTINGS_BACKEND=memory", "ATSPI_DBUS_IMPLEMENTATION=dbus-daemon")
	// The launcher takes even an empty one for Wayland, and then does not name its bus on the root window.
	// Qt 5 has to ask for it in that case, and often starts before the answer and never joins.
	p.cmd.Env = slices.DeleteFunc(p.cmd.Env, func(v string) bool { return strings.HasPrefix(v, "WAYLAND_DISPLAY=") })
	started := make(chan error)
	go func() {
		// To the kernel the parent is this thread, which must therefore last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.ended)
		err := p.cmd.Start()
		started <- err
		if err == nil {
			_ = p.cmd.Wait()
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	d.programs = append(d.programs, p)
	return p, nil
}

// ask starts a program, and returns the line that it prints when it is ready.
func (d *Display) ask(ctx context.Context, t tool, args ...string) (string, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer read.Close()
	p, err := d.start(t, write, args...)
	_ = write.Close()
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, func() { _ = read.Close() })()
	if line, err := bufio.NewReader(read).ReadString('\n'); err == nil {
		return strings.TrimSpace(line), nil
	}
	select {
	case <-p.ended:
		return "", p.failure()
	case <-ctx.Done():
		return "", fmt.Errorf("%s: %w", p.name, context.Cause(ctx))
	}
}

// failure describes a program that has ended, with its last words.
func (p *program) failure() error {
	const kept = 500
	said, _ := os.ReadFile(p.log)
	return fmt.Errorf("%s ended (%v): %s", p.name, p.cmd.ProcessState, strings.Join(strings.Fields(string(said[max(0, len(said)-kept):])), " "))
}

func (p *program) stop() {
	select {
	case <-p.ended:
		return
	default:
	}
	process.Terminate(p.cmd.Process.Pid)
	select {
	case <-p.ended:
	case <-time.After(stopLimit):
	}
	process.KillGroup(p.cmd.Process.Pid)
	<-p.ended
}
