package virtual_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"agentkit/bridges/desktop/desktoptest"
	"agentkit/bridges/desktop/virtual"
	"agentkit/bridges/desktop/x11"
)

// TestMain is also the process that TestNothingOutlivesItsOwner kills.
func TestMain(m *testing.M) {
	if dir := os.Getenv("OWN_A_DISPLAY_IN"); dir != "" {
		d, err := virtual.Start(context.Background(), virtual.Options{Dir: dir, Width: 64, Height: 64})
		if err != nil {
			panic(err)
		}
		fmt.Println(value(d.Env(), "XAUTHORITY"))
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	os.Exit(m.Run())
}

func value(env []string, name string) string {
	i := slices.IndexFunc(env, func(v string) bool { return strings.HasPrefix(v, name+"=") })
	return env[i][len(name)+1:]
}

// processesOf finds a display's processes by the folder in their environment.
func processesOf(dir string) (pids []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		if env, _ := os.ReadFile(file); strings.Contains(string(env), "XDG_RUNTIME_DIR="+dir+"\x00") {
			pids = append(pids, filepath.Base(filepath.Dir(file)))
		}
	}
	return pids
}

func awaitEnd(t *testing.T, dir string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); len(processesOf(dir)) > 0; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("these processes are left: %v", processesOf(dir))
		}
	}
}

func TestDisplaysAreApartAndPrivate(t *testing.T) {
	desktoptest.Need(t)
	t.Parallel()
	started := make(chan *virtual.Display, 2)
	for _, dir := range []string{"", filepath.Join(t.TempDir(), strings.Repeat("long, odd; ", 12))} {
		go func() {
			d, err := virtual.Start(t.Context(), virtual.Options{Dir: dir, Width: 64, Height: 64})
			if err != nil {
				t.Error(err)
			} else {
				t.Cleanup(func() { _ = d.Close() })
			}
			started <- d
		}()
	}
	one, other := <-started, <-started
	if t.Failed() {
		return
	}
	if value(one.Env(), "DISPLAY") == value(other.Env(), "DISPLAY") {
		t.Error("both have the same number")
	}
	for _, authority := range []string{value(other.Env(), "XAUTHORITY"), "/nonexistent"} {
		if _, err := x11.Open(t.Context(), append(one.Env(), "XAUTHORITY="+authority)); err == nil || !strings.Contains(err.Error(), "does not let this program in") {
			t.Errorf("with the cookie in %s: %v", authority, err)
		}
	}
	for _, d := range []*virtual.Display{one, other} {
		dir := filepath.Dir(value(d.Env(), "XAUTHORITY"))
		if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("its folder: %v, %v", info, err)
		}
		checkAccessibility(t, d, dir)
		checkNoTCP(t, processesOf(dir))
		if err := d.Close(); err != nil {
			t.Error(err)
		}
		awaitEnd(t, dir)
		if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("its folder after Close: %v", err)
		}
	}
}

func checkAccessibility(t *testing.T, d *virtual.Display, dir string) {
	t.Helper()
	session, err := dbus.Connect(value(d.Env(), "DBUS_SESSION_BUS_ADDRESS"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = session.Close() }()
	launcher := session.Object("org.a11y.Bus", "/org/a11y/bus")
	for name, want := range map[string]bool{"IsEnabled": true, "ScreenReaderEnabled": false} {
		if got, err := launcher.GetProperty("org.a11y.Status." + name); err != nil || got.Value() != want {
			t.Errorf("%s is %v, %v", name, got, err)
		}
	}
	var address string
	if err := launcher.Call("org.a11y.Bus.GetAddress", 0).Store(&address); err != nil || !strings.HasPrefix(address, "unix:path="+dir) {
		t.Errorf("the accessibility bus is at %q, %v", address, err)
	}
}

func checkNoTCP(t *testing.T, pids []string) {
	t.Helper()
	if len(pids) < 4 {
		t.Errorf("want a server, two buses and a launcher; found %v", pids)
	}
	four, _ := os.ReadFile("/proc/net/tcp")
	six, _ := os.ReadFile("/proc/net/tcp6")
	for line := range strings.Lines(string(four) + string(six)) {
		for _, pid := range pids {
			files, _ := filepath.Glob("/proc/" + pid + "/fd/*")
			for _, file := range files {
				const state, listening, inode = 3, "0A", 9
				if fields := strings.Fields(line); fields[state] != listening {
					break
				} else if target, _ := os.Readlink(file); target == "socket:["+fields[inode]+"]" {
					t.Errorf("process %s listens: %s", pid, line)
				}
			}
		}
	}
}

func TestNothingOutlivesItsOwner(t *testing.T) {
	desktoptest.Need(t)
	t.Parallel()
	home, _ := desktoptest.Home(t)
	owner := exec.Command(os.Args[0])
	owner.Env, owner.Stderr = append(os.Environ(), "OWN_A_DISPLAY_IN="+home), os.Stderr
	_, inErr := owner.StdinPipe()
	out, outErr := owner.StdoutPipe()
	if err := errors.Join(inErr, outErr, owner.Start()); err != nil {
		t.Fatal(err)
	}
	authority, err := bufio.NewReader(out).ReadString('\n')
	dir := filepath.Dir(authority)
	running := processesOf(dir)
	// A start clears the folder before it fails.
	outlastsAStart := func() bool {
		ended, end := context.WithCancel(t.Context())
		end()
		if d, err := virtual.Start(ended, virtual.Options{Dir: home, Width: 64, Height: 64}); err == nil {
			_ = d.Close()
		}
		_, err := os.Stat(dir)
		return err == nil
	}
	if !outlastsAStart() {
		t.Error("the folder of a running display was removed")
	}
	_ = owner.Process.Kill()
	_ = owner.Wait()
	if err != nil || len(running) < 4 {
		t.Fatalf("it started %v: %v", running, err)
	}
	awaitEnd(t, dir)
	if outlastsAStart() {
		t.Error("the folder of a killed display is left")
	}
}

func TestFailuresSayWhatToDo(t *testing.T) {
	programs, dir := t.TempDir(), t.TempDir()
	t.Setenv("PATH", programs)
	fails := func(o virtual.Options, want string) {
		t.Helper()
		if _, err := virtual.Start(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	fails(virtual.Options{Width: 9000}, "cannot be 9000x800: each side takes 64 to 8192")
	fails(virtual.Options{}, "apt install xvfb dbus-daemon")
	for _, name := range []string{"Xvfb", "dbus-daemon", "at-spi-bus-launcher"} {
		if err := os.WriteFile(filepath.Join(programs, name), []byte("#!/bin/sh\necho no fonts >&2; exit 3\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	fails(virtual.Options{Dir: dir}, "Xvfb ended (exit status 3): no fonts")
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}
