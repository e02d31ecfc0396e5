//go:build linux

package agents

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait. It is only ever used up by a test that fails.
const patience = 2 * time.Minute

// packages are those of the folder npm. A script finds them with createRequire.
const packages = "../../.cache/npm/agents/node_modules"

// world is one test's folder, with the state folder "state" in it, and its processes.
type world struct {
	t   *testing.T
	dir string
	// env is the whole environment of every command, so no real key, address or proxy reaches one.
	env []string
}

// newWorld writes files, by their paths, into a new folder.
func newWorld(t *testing.T, files map[string]string) *world {
	w := &world{t: t, dir: t.TempDir()}
	w.env = []string{"AGENTKIT_HOME=" + w.path("state"), "HOME=" + w.dir, "PATH=" + binDir + ":" + os.Getenv("PATH"), "OTEL_SDK_DISABLED=true"}
	for name, text := range files {
		w.write(name, text)
	}
	t.Cleanup(func() {
		check(t, until(func() error {
			for pid := range w.processes() {
				_ = syscall.Kill(pid, syscall.SIGKILL) // it may have just ended
			}
			return w.nothingLeft()
		}))
	})
	return w
}

// needClients skips a test where the official clients are not installed.
func needClients(t *testing.T) {
	_, err := os.Stat(packages)
	if err == nil {
		_, err = exec.LookPath("node")
	}
	need(t, err, "Node.js and the packages of e2e/agents/npm")
}

func need(t *testing.T, absent error, what string) {
	t.Helper()
	if absent == nil {
		return
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("needs %s, which make test installs", what)
	}
	t.Skipf("needs %s, which make test installs", what)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// until returns once try succeeds, or with its last error when patience has run out.
func until(try func() error) error {
	deadline := time.Now().Add(patience)
	for pause := 25 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		if err := try(); err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

// write replaces a file at once, since a flow may be reading it.
func (w *world) write(name, text string) {
	w.t.Helper()
	check(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o700))
	check(w.t, os.WriteFile(w.path(".new"), []byte(text), 0o600))
	check(w.t, os.Rename(w.path(".new"), w.path(name)))
}

// read returns "" for a file that is not there.
func (w *world) read(name string) string {
	text, _ := os.ReadFile(w.path(name))
	return string(text)
}

// command runs a program of binDir or the PATH in the world's folder.
func (w *world) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	if own, err := exec.LookPath(filepath.Join(binDir, filepath.Base(program))); err == nil {
		program = own
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.dir, w.env, patience
	return cmd
}

// try returns a command's stdout. Its error holds all that was printed.
func (w *world) try(program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stderr strings.Builder
	cmd := w.command(ctx, program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s%s", program, strings.Join(args, " "), err, out, &stderr)
	}
	return string(out), err
}

// agentkit runs a verb that must succeed, and returns its stdout without the last newline.
func (w *world) agentkit(args ...string) string {
	w.t.Helper()
	out, err := w.try("agentkit", args...)
	check(w.t, err)
	return strings.TrimSpace(out)
}

// script returns the absolute path of a file of this package, for node to run.
func (w *world) script(name string) string {
	path, err := filepath.Abs(name)
	check(w.t, err)
	return path
}

// job is a command in the background.
type job struct {
	*exec.Cmd
	w    *world
	done chan struct{}
}

// start runs a command, which prints to the file NAME.log. A test that fails shows that.
func (w *world) start(name, program string, args ...string) *job {
	w.t.Helper()
	return w.launch(name, w.command(context.Background(), program, args...))
}

// launch is start for a command that may have its own stdin and stdout.
func (w *world) launch(name string, cmd *exec.Cmd) *job {
	w.t.Helper()
	log, err := os.Create(w.path(name + ".log"))
	check(w.t, err)
	defer log.Close()
	if cmd.Stderr = log; cmd.Stdout == nil {
		cmd.Stdout = log
	}
	check(w.t, cmd.Start())
	j := &job{Cmd: cmd, w: w, done: make(chan struct{})}
	go func() {
		defer close(j.done)
		_ = cmd.Wait() // wait reads its ProcessState
	}()
	w.t.Cleanup(func() {
		if w.t.Failed() {
			w.t.Logf("%s printed:\n%s", name, w.read(name+".log"))
		}
		j.stop()
	})
	return j
}

// wait returns the exit code, which is -1 after a signal.
func (j *job) wait() int {
	j.w.t.Helper()
	select {
	case <-j.done:
	case <-time.After(patience):
		j.w.t.Fatalf("%s is still running", j)
	}
	return j.ProcessState.ExitCode()
}

func (j *job) stop() int {
	j.w.t.Helper()
	_ = j.Process.Signal(syscall.SIGTERM) // it may have ended
	return j.wait()
}

// serve runs dataflow.yml on the simulated board and a free port. It returns the
// flow's address, such as http://127.0.0.1:40123, once every node is running.
func (w *world) serve(flags ...string) (url string, flow *job) {
	w.t.Helper()
	flow = w.start("flow", "agentkit", append([]string{"run", "--sim", "--serve=0"}, flags...)...)
	check(w.t, until(func() error {
		select {
		case <-flow.done:
			w.t.Fatal("the flow has ended")
		default:
		}
		var status struct {
			Nodes   []struct{ State string }
			Serving struct{ URL string }
		}
		out, err := w.try("agentkit", "status", "--json")
		if err = errors.Join(err, json.Unmarshal([]byte(out), &status)); err != nil {
			return err
		}
		if url = status.Serving.URL; url == "" || slices.ContainsFunc(status.Nodes, func(n struct{ State string }) bool { return n.State != "running" }) {
			return fmt.Errorf("the flow is not ready: %s", out)
		}
		return nil
	}))
	return strings.TrimSuffix(url, "/"), flow
}

// token makes a token, with the flags of `agentkit token add`.
func (w *world) token(name string, flags ...string) string {
	w.t.Helper()
	return w.agentkit(append([]string{"token", "add", name}, flags...)...)
}

// processes returns the command line of every live process that has this world's state folder.
func (w *world) processes() map[int]string {
	found := map[int]string{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)); slices.Contains(strings.Split(string(environ), "\x00"), w.env[0]) {
			line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
			found[pid] = strings.ReplaceAll(string(line), "\x00", " ")
		}
	}
	return found
}

func (w *world) nothingLeft() error {
	if left := w.processes(); len(left) > 0 {
		return fmt.Errorf("still running: %v", left)
	}
	return nil
}
