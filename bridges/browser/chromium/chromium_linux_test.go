package chromium_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/browser/chromium"
	"agentkit/bridges/browser/chromium/chromiumtest"
)

// TestMain also plays a node that is about to be killed.
func TestMain(m *testing.M) {
	profile, isNode := os.LookupEnv("CHROMIUM_TEST_PROFILE")
	if !isNode {
		os.Exit(m.Run())
	}
	p, err := chromium.Start(context.Background(), chromium.Options{Profile: profile})
	if err != nil {
		panic(err)
	}
	fmt.Println(p.PID(), p.Scratch())
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = p.Close()
}

func start(t *testing.T, o chromium.Options) *chromium.Process {
	t.Helper()
	chromiumtest.Need(t)
	p, err := chromium.Start(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func stop(t *testing.T, p *chromium.Process) {
	t.Helper()
	if err := p.Close(); err != nil {
		t.Error(err)
	}
}

// survivors lists the live processes that name a folder in their command line, as all of a browser's do.
func survivors(folder string) (found []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if text, _ := os.ReadFile(file); strings.Contains(string(text), folder) {
			found = append(found, filepath.Dir(file))
		}
	}
	return found
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); <-time.After(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestCloseLeavesNothing(t *testing.T) {
	t.Setenv("AGENTKIT_SECRET_PIN", "4711")
	p := start(t, chromium.Options{})
	processes := survivors(p.Scratch())
	if len(processes) < 2 {
		t.Errorf("found only %v", processes)
	}
	listening, _ := os.ReadFile("/proc/net/tcp")
	for _, process := range processes {
		if text, _ := os.ReadFile(process + "/environ"); strings.Contains(string(text), "AGENTKIT_SECRET_PIN") {
			t.Errorf("%s was given a secret", process)
		}
		files, _ := filepath.Glob(process + "/fd/*")
		for _, file := range files {
			link, _ := os.Readlink(file)
			if inode, ok := strings.CutPrefix(link, "socket:["); ok && strings.Contains(string(listening), " "+strings.TrimSuffix(inode, "]")+" ") {
				t.Errorf("%s has a TCP socket", process)
			}
		}
	}
	stop(t, p)
	eventually(t, "all its processes end", func() bool { return len(survivors(p.Scratch())) == 0 })
	if exists(p.Scratch()) {
		t.Error("the temporary profile is left")
	}
}

func TestNoBrowserOutlivesAKilledNode(t *testing.T) {
	chromiumtest.Need(t)
	for _, name := range []string{"temporary", "frozen", "kept"} {
		t.Run(name, func(t *testing.T) {
			var profile string
			if name == "kept" {
				profile = t.TempDir()
			}
			node := exec.CommandContext(t.Context(), os.Args[0])
			node.Env, node.Stderr = append(os.Environ(), "CHROMIUM_TEST_PROFILE="+profile), os.Stderr
			_, _ = node.StdinPipe()
			out, _ := node.StdoutPipe()
			var pid int
			var scratch string
			err := node.Start()
			if err == nil {
				_, err = fmt.Fscan(bufio.NewReader(out), &pid, &scratch)
			}
			if err != nil {
				t.Fatal(err)
			}
			stop(t, start(t, chromium.Options{}))
			if !exists(scratch) {
				t.Fatal("another start removed the folder of a live browser")
			}
			if name == "frozen" { // It cannot notice that its pipes close.
				_ = syscall.Kill(pid, syscall.SIGSTOP)
			}
			_ = node.Process.Kill()
			_ = node.Wait()
			eventually(t, "all its processes end", func() bool {
				return len(survivors(scratch)) == 0 && (profile == "" || len(survivors(profile)) == 0)
			})
			stop(t, start(t, chromium.Options{Profile: profile}))
			eventually(t, "the next start removes what was left", func() bool { return !exists(scratch) })
		})
	}
}

func TestAKeptProfile(t *testing.T) {
	o := chromium.Options{Profile: t.TempDir()}
	// This is what a power cut leaves, on a machine that has since been renamed.
	for name, target := range map[string]string{"SingletonLock": "old-name-1", "SingletonSocket": filepath.Join(o.Profile, "gone")} {
		if err := os.Symlink(target, filepath.Join(o.Profile, name)); err != nil {
			t.Fatal(err)
		}
	}
	p := start(t, o)
	cookie := cdp.Params{"name": "login", "value": "kept", "domain": "localhost", "expires": time.Now().Add(time.Hour).Unix()}
	if err := p.Conn.Session("").Call(t.Context(), "Storage.setCookies", cdp.Params{"cookies": []any{cookie}}, nil); err != nil {
		t.Error(err)
	}
	if _, err := chromium.Start(t.Context(), o); err == nil || !strings.Contains(err.Error(), "is in use by a running browser") {
		t.Errorf("a second browser: %v", err)
	}
	stop(t, p)

	p = start(t, o)
	defer stop(t, p)
	var cookies json.RawMessage
	if err := p.Conn.Session("").Call(t.Context(), "Storage.getCookies", nil, &cookies); err != nil || !strings.Contains(string(cookies), `"kept"`) {
		t.Errorf("got %s, %v", cookies, err)
	}
}

func TestABrowserThatDoesNotStart(t *testing.T) {
	script := filepath.Join(t.TempDir(), "chromium")
	if err := os.WriteFile(script, []byte("#!/bin/sh\necho 'libnss3.so: cannot open' >&2\nexit 127\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", t.TempDir())
	for executable, want := range map[string]string{
		script:          "did not start: exit status 127; it said:\n  libnss3.so: cannot open",
		script + "-not": "executable: ",
		"":              "install one (sudo apt install chromium)",
	} {
		if _, err := chromium.Start(t.Context(), chromium.Options{Executable: executable}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", executable, err)
		}
	}
}
