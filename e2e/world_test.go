//go:build linux

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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

const (
	// patience bounds every wait. It is only ever used up by a test that fails.
	patience = 60 * time.Second
	poll     = 50 * time.Millisecond
)

// world is one test's folder, state folder and processes.
type world struct {
	logger    interface{ Log(...any) }
	dir, home string
	env       []string
	jobs      map[string]*job
}

// job is a command in the background. What it prints goes to NAME.out and NAME.err.
type job struct {
	cmd  *exec.Cmd
	done chan struct{}
}

type result struct {
	stdout, stderr string
	// code is -1 after a signal.
	code int
}

func newWorld(logger interface{ Log(...any) }, dir string) *world {
	w := &world{logger: logger, dir: dir, home: filepath.Join(dir, "state"), jobs: map[string]*job{}}
	w.env = []string{"AGENTKIT_HOME=" + w.home, "PATH=" + binDir + ":" + os.Getenv("PATH")}
	return w
}

// testWorld is for a Go test, whose flow is given.
func testWorld(t *testing.T, flow string) *world {
	w := newWorld(t, t.TempDir())
	t.Cleanup(w.close)
	check(t, os.WriteFile(w.path("dataflow.yml"), []byte(flow), 0o600))
	return w
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

func (w *world) command(ctx context.Context, args []string) *exec.Cmd {
	program := args[0]
	if own := filepath.Join(binDir, program); isFile(own) {
		program = own
	}
	cmd := exec.CommandContext(ctx, program, args[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.dir, w.env, patience
	return cmd
}

func isFile(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// run fails only if the command cannot start or does not end.
func (w *world) run(args ...string) (result, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := w.command(ctx, args)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		err = ctx.Err()
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}, err
}

func (w *world) start(name string, args ...string) error {
	stdout, outErr := os.Create(w.path(name + ".out"))
	stderr, errErr := os.Create(w.path(name + ".err"))
	defer stdout.Close()
	defer stderr.Close()
	if err := errors.Join(outErr, errErr); err != nil {
		return err
	}
	j := &job{cmd: w.command(context.Background(), args), done: make(chan struct{})}
	// A group of its own, as a shell gives it.
	j.cmd.Stdout, j.cmd.Stderr, j.cmd.SysProcAttr = stdout, stderr, &syscall.SysProcAttr{Setpgid: true}
	if err := j.cmd.Start(); err != nil {
		return err
	}
	w.jobs[name] = j
	go func() {
		defer close(j.done)
		_ = j.cmd.Wait() // wait reads its ProcessState
	}()
	return nil
}

func (w *world) wait(name string) (result, error) {
	j := w.jobs[name]
	if j == nil {
		return result{}, fmt.Errorf("there is no job %q", name)
	}
	select {
	case <-j.done:
	case <-time.After(patience):
		return result{}, fmt.Errorf("%s is still running", name)
	}
	delete(w.jobs, name)
	return result{w.read(name + ".out"), w.read(name + ".err"), j.cmd.ProcessState.ExitCode()}, nil
}

func (w *world) read(name string) string {
	text, _ := os.ReadFile(w.path(name))
	return string(text)
}

// until returns once try succeeds, or with its last error when patience has run out.
func until(try func() error) error {
	deadline := time.Now().Add(patience)
	for pause := poll; ; pause = min(2*pause, 5*poll) {
		if err := try(); err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

// nodes returns the nodes of `agentkit status --json`.
func (w *world) nodes(flags ...string) ([]map[string]any, error) {
	r, err := w.run(append([]string{"agentkit", "status", "--json"}, flags...)...)
	if err != nil || r.code != 0 {
		return nil, errors.Join(err, errors.New(r.stderr))
	}
	var status struct{ Nodes []map[string]any }
	decoder := json.NewDecoder(strings.NewReader(r.stdout))
	decoder.UseNumber()
	err = decoder.Decode(&status)
	return status.Nodes, err
}

func (w *world) node(id string) (map[string]any, error) {
	nodes, err := w.nodes()
	for _, node := range nodes {
		if node["id"] == id {
			return node, nil
		}
	}
	return nil, errors.Join(err, fmt.Errorf("status has no node %q", id))
}

// processes returns the command line of every live process that has this world's state folder, or that of one of its machines.
func (w *world) processes() map[int]string {
	found := map[int]string{}
	ours := func(variable string) bool { return variable == w.env[0] || strings.HasPrefix(variable, w.env[0]+"-") }
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if environ := procFile(pid, "environ"); slices.ContainsFunc(strings.Split(environ, "\x00"), ours) {
			found[pid] = strings.ReplaceAll(procFile(pid, "cmdline"), "\x00", " ")
		}
	}
	return found
}

func procFile(pid int, name string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(text)
}

// nothingLeft judges the flow's processes at once. A job of the test's own, such as an
// echo, only learns that the flow has ended, and so is given time to follow it.
func (w *world) nothingLeft() error {
	left := w.processes()
	for _, j := range w.jobs {
		if _, running := left[j.cmd.Process.Pid]; running {
			select {
			case <-j.done:
				delete(left, j.cmd.Process.Pid)
			case <-time.After(patience):
			}
		}
	}
	if len(left) > 0 {
		return fmt.Errorf("still running: %v", left)
	}
	return nil
}

// close ends what a failed test has left, and shows what that had printed.
func (w *world) close() {
	for name := range w.jobs {
		w.logger.Log(fmt.Sprintf("%s printed:\n%s%s", name, w.tail(name+".out"), w.tail(name+".err")))
	}
	_ = until(func() error {
		for pid := range w.processes() {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		return w.nothingLeft()
	})
	// A dying process loses its environment before its locks and sockets.
	for name := range w.jobs {
		_, _ = w.wait(name)
	}
}

func (w *world) tail(name string) []byte {
	const limit = 4 << 10
	text, _ := os.ReadFile(w.path(name))
	text = text[max(0, len(text)-limit):]
	return bytes.ToValidUTF8(text, nil)
}

func (r result) show(stdout, stderr io.Writer) {
	_, _ = io.WriteString(stdout, r.stdout) // both are buffers
	_, _ = io.WriteString(stderr, r.stderr)
}
