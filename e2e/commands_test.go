//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
)

type worldKey struct{}

// script is a world as the commands of a script see it.
type script struct {
	*world
	ts *testscript.TestScript
}

var commands = map[string]func(*testscript.TestScript, bool, []string){
	"agentkit":     command("agentkit ARG...", 0, script.agentkit),
	"exits":        command("exits CODE PROGRAM ARG...", 2, script.exits),
	"start":        command("start JOB PROGRAM ARG...", 2, script.startJob),
	"up":           command("up [FILE]", 0, script.up),
	"ends":         command("ends JOB CODE", 2, script.ends),
	"down":         command("down", 0, script.down),
	"signal":       command("signal NAME JOB|NODE|guardian", 2, script.signal),
	"eventually":   command("eventually PATTERN PROGRAM ARG...", 2, script.eventually),
	"await":        command("await PATTERN FILE", 2, script.await),
	"stays":        command("stays PATTERN FILE DURATION", 3, script.stays),
	"node":         command("node ID FIELD=PATTERN...", 2, script.awaitNode),
	"write":        command("write FILE [TEXT...]", 1, script.write),
	"nothing-left": command("nothing-left [-soon]", 0, script.awaitNothing),
}

func command(usage string, least int, run func(script, []string) error) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < least {
			ts.Fatalf("usage: %s", usage)
		}
		ts.Check(run(script{ts.Value(worldKey{}).(*world), ts}, args))
	}
}

// agentkit runs a verb that must succeed.
func (s script) agentkit(args []string) error {
	return s.exits(append([]string{"0", "agentkit"}, args...))
}

// exits runs a program that must end with this code.
func (s script) exits(args []string) error {
	r, err := s.run(args[1:]...)
	return errors.Join(err, s.expect(r, args[0]))
}

func (s script) expect(r result, code string) error {
	r.show(s.ts.Stdout(), s.ts.Stderr())
	got := strconv.Itoa(r.code)
	if r.code < 0 {
		got = "killed"
	}
	if got != code {
		return fmt.Errorf("exit: got %s, want %s", got, code)
	}
	return nil
}

// startJob runs a program in the background, printing to JOB.out and JOB.err.
func (s script) startJob(args []string) error { return s.start(args[0], args[1:]...) }

// up starts `agentkit run --sim` as the job "run", and waits until no node is starting.
func (s script) up(args []string) error {
	if err := s.start("run", append([]string{"agentkit", "run", "--sim"}, args...)...); err != nil {
		return err
	}
	var ended error
	err := until(func() error {
		select {
		case <-s.jobs["run"].done:
			ended = errors.New("the flow has ended")
			return nil
		default:
		}
		nodes, err := s.nodes()
		for _, node := range nodes {
			if node["state"] == "starting" {
				return fmt.Errorf("%s is starting", node["id"])
			}
		}
		return err
	})
	return errors.Join(ended, err)
}

// ends waits for a job, which must end with this code or be "killed". What it printed
// becomes stdout and stderr.
func (s script) ends(args []string) error {
	r, err := s.wait(args[0])
	if err != nil {
		return err
	}
	return s.expect(r, args[1])
}

// down gives the job "run" a Ctrl-C, which must end it well and leave nothing behind.
func (s script) down([]string) error {
	if err := s.signal([]string{"INT", "run"}); err != nil {
		return err
	}
	return errors.Join(s.ends([]string{"run", "0"}), s.nothingLeft())
}

// signal reaches a job's whole group, as a terminal does, or else one process of the flow.
func (s script) signal(args []string) error {
	number := unix.SignalNum("SIG" + args[0])
	if number == 0 {
		return fmt.Errorf("there is no signal %s", args[0])
	}
	pid, err := s.find(args[1])
	if err != nil {
		return err
	}
	if s.jobs[args[1]] != nil {
		err = syscall.Kill(-pid, number)
	} else {
		err = syscall.Kill(pid, number)
	}
	if err != nil || number != syscall.SIGSTOP {
		return err
	}
	return until(func() error { return match(`^State:\tT`, procFile(pid, "status")) })
}

func (s script) find(target string) (int, error) {
	if j := s.jobs[target]; j != nil {
		return j.cmd.Process.Pid, nil
	}
	var reported string
	if target != "guardian" {
		node, err := s.node(target)
		if err != nil {
			return 0, err
		}
		reported = fmt.Sprint(node["pid"])
	}
	for pid, line := range s.processes() {
		if strconv.Itoa(pid) == reported || target == "guardian" && strings.Contains(line, "agentkit guardian ") {
			return pid, nil
		}
	}
	return 0, fmt.Errorf("%s has no process", target)
}

func match(pattern, text string) error {
	matched, err := regexp.MatchString("(?m)"+pattern, text)
	if err == nil && !matched {
		err = fmt.Errorf("no match for %#q in:\n%.4000s", pattern, text)
	}
	return err
}

// eventually repeats a program until what it prints matches.
func (s script) eventually(args []string) error {
	var r result
	defer func() { r.show(s.ts.Stdout(), s.ts.Stderr()) }()
	return until(func() (err error) {
		r, err = s.run(args[1:]...)
		return errors.Join(err, match(args[0], r.stdout+r.stderr))
	})
}

func (s script) matchFile(pattern, file string) error {
	text, err := os.ReadFile(s.ts.MkAbs(file))
	if err != nil {
		return err
	}
	return match(pattern, string(text))
}

// await waits until a file matches.
func (s script) await(args []string) error {
	return until(func() error { return s.matchFile(args[0], args[1]) })
}

// stays requires that a file matches for a whole while. A slow machine can only make it pass.
func (s script) stays(args []string) error {
	span, err := time.ParseDuration(args[2])
	for end := time.Now().Add(span); err == nil && time.Now().Before(end); time.Sleep(poll / 5) {
		err = s.matchFile(args[0], args[1])
	}
	return err
}

// awaitNode waits until each named field of a node's status matches as a whole.
func (s script) awaitNode(args []string) error {
	return until(func() error {
		node, err := s.node(args[0])
		for _, want := range args[1:] {
			field, pattern, _ := strings.Cut(want, "=")
			if err == nil && match("^(?:"+pattern+")$", fmt.Sprint(node[field])) != nil {
				err = fmt.Errorf("want %s in %v", want, node)
			}
		}
		return err
	})
}

// write replaces a file in one step, so that no reader finds half of it.
func (s script) write(args []string) error {
	path, draft := s.ts.MkAbs(args[0]), s.path(".draft")
	return errors.Join(
		os.MkdirAll(filepath.Dir(path), 0o700),
		os.WriteFile(draft, []byte(strings.Join(args[1:], " ")+"\n"), 0o600),
		os.Rename(draft, path))
}

// awaitNothing requires that no process of this script is left: now, or with -soon, in the end.
func (s script) awaitNothing(args []string) error {
	if len(args) > 0 {
		return until(s.nothingLeft)
	}
	return s.nothingLeft()
}
