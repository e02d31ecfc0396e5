//go:build linux

package install

import (
	"context"
	"debug/elf"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience allows for a cold build cache.
const patience = 30 * time.Minute

// scratch is outside the checkout, and other users may enter it.
var scratch string

func TestMain(m *testing.M) {
	err := flag.Set("test.parallel", "4") // the scripts mostly wait
	if err == nil {
		scratch, err = os.MkdirTemp("", "agentkit-install-")
	}
	if err == nil {
		defer os.RemoveAll(scratch)
		err = os.Chmod(scratch, 0o755)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

// need makes a test parallel, and skips it where one of these tools is missing.
func need(t *testing.T, tools ...string) {
	t.Helper()
	if testing.Short() {
		t.Skip("builds and runs the binary")
	}
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			lack(t, tool+"; run make test-tools")
		}
	}
	t.Parallel()
}

func lack(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal("needs " + what)
	}
	t.Skip("needs " + what)
}

// release builds this machine's archive and package, and unpacks the former for the tests that only need a binary.
var release = sync.OnceValue(func() error {
	only := "linux-" + strings.Replace(runtime.GOARCH+" ", "arm ", "armv7", 1)
	build := exec.Command("sh", "-ec", `go run ./cmd/dist -trimpath=false -only $1 -o "$0/dist"
		mkdir "$0/bin" && tar -xzf "$0"/dist/*.tar.gz --strip-components=1 -C "$0/bin"`, scratch, only)
	build.Dir, build.Env = "../..", append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

// released returns the path of the released binary.
func released(t *testing.T) string {
	t.Helper()
	if err := release(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(scratch, "bin", "agentkit")
}

// script runs testdata/NAME.sh after lib.sh, in an empty folder that it returns, and behind any wrapper.
func script(t *testing.T, name string, wrapper ...string) (dir string) {
	t.Helper()
	checkout, err := filepath.Abs("../..")
	if err == nil {
		dir, err = os.MkdirTemp(scratch, name)
	}
	if err == nil {
		err = os.Chmod(dir, 0o755)
	}
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	argv := slices.Concat(wrapper, []string{"sh", "-ec", `. "$0/lib.sh"; . "$0/$1.sh"`, filepath.Join(checkout, "e2e/install/testdata"), name})
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.WaitDelay, cmd.SysProcAttr = dir, time.Second, &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "CHECKOUT="+checkout, "DIST="+filepath.Join(scratch, "dist"), "BIN="+filepath.Join(scratch, "bin"),
		"AGENTKIT_HOME="+filepath.Join(dir, "state"))
	out, err := cmd.CombinedOutput()
	if cmd.Process != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // what a failure left running
	}
	if err != nil {
		t.Fatalf("%s.sh: %v\n%s", name, err, out)
	}
	return dir
}

// loader returns the machine that a program is for, and its dynamic loader, if it needs one.
func loader(t *testing.T, path string) (elf.Machine, string) {
	t.Helper()
	program, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = program.Close() }()
	var name []byte
	if section := program.Section(".interp"); section != nil {
		if name, err = section.Data(); err != nil {
			t.Fatal(err)
		}
	}
	return program.Machine, strings.TrimRight(string(name), "\x00")
}

func TestArchive(t *testing.T) {
	need(t)
	if _, needs := loader(t, released(t)); needs != "" {
		t.Errorf("agentkit is not static: it needs %s", needs)
	}
	script(t, "archive")
}

func TestDebianPackage(t *testing.T) {
	need(t, "dpkg")
	released(t)
	script(t, "deb")
}

func TestGoInstall(t *testing.T) {
	need(t, "git")
	script(t, "go_install")
}

func TestUnits(t *testing.T) {
	need(t, "systemd-analyze", "systemd-sysusers", "systemctl")
	released(t)
	script(t, "units")
}

func TestOtherLogins(t *testing.T) {
	need(t, "unshare", "setpriv", "systemd-sysusers")
	namespaces := []string{"unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"}
	if exec.Command(namespaces[0], append(namespaces[1:], "true")...).Run() != nil {
		lack(t, "root, for several users in a mount namespace")
	}
	released(t)
	script(t, "logins", namespaces...)
}
