//go:build unix

package command_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/command"
)

type object = map[string]any

type result struct {
	Stdout    string `json:"stdout"`
	Stderr    string `json:"stderr"`
	ExitCode  int    `json:"exit_code"`
	Truncated bool   `json:"truncated"`
}

func setup(c object) nodetest.Setup {
	return nodetest.Setup{Config: object{"commands": object{"it": c}}, Secrets: map[string]string{"KEY": "a 'b'"}}
}

func script(text string, args ...string) []string { return append([]string{"sh", "-c", text}, args...) }

func TestParameters(t *testing.T) {
	n := nodetest.Start(t, command.Kind, setup(object{
		"run": []string{"printf", "[%s]", "{{text}}", "{{n}}", "{{mode}}", "{{secret.KEY}}"},
		"params": object{
			"text": object{}, "n": object{"type": "number", "default": 0.00001, "allow_dash": true},
			"mode": object{"enum": []any{"-v", 2}, "default": 2},
		},
	}))
	for want, params := range map[string]object{
		"[$(x); \"{{secret.KEY}}\"\n][0.00001][2][a 'b']": {"text": "$(x); \"{{secret.KEY}}\"\n"},
		"[][-3][-v][a 'b']": {"text": "", "n": -3, "mode": "-v"},
	} {
		if got, err := nodetest.Call[result](n, "it", params); err != nil || got.Stdout != want {
			t.Errorf("got %+v, %v, want %s", got, err, want)
		}
	}
	for _, params := range []object{{}, {"text": "--help"}, {"text": "a\x00"}, {"text": "", "mode": "x"}, {"text": "", "n": "x"}, {"text": "", "more": 1}} {
		if _, err := nodetest.Call[result](n, "it", params); node.ClassOf(err) != node.Invalid {
			t.Errorf("%v: got %v", params, err)
		}
	}
}

func TestFailures(t *testing.T) {
	for _, c := range []struct {
		command object
		class   node.Class
		text    string
	}{
		{object{"run": script("seq 5000 >&2; echo why >&2; exit 3")}, node.Business, "5000\nwhy"},
		{object{"run": script("exit 3")}, node.Business, "code 3"},
		{object{"run": []string{"no-such-program"}}, node.Fatal, "not found"},
		{object{"run": script("kill $$")}, node.Unknown, "terminated"},
		{object{"run": script("sleep 600"), "timeout": "50ms", "repeatable": true}, node.Transient, "more than 50ms"},
	} {
		_, err := nodetest.Call[result](nodetest.Start(t, command.Kind, setup(c.command)), "it", nil)
		if node.ClassOf(err) != c.class || !strings.Contains(err.Error(), c.text) {
			t.Errorf("%v: got %v (%v)", c.command, err, node.ClassOf(err))
		}
	}
}

func TestOutputIsBounded(t *testing.T) {
	got, err := nodetest.Call[result](nodetest.Start(t, command.Kind, setup(object{"run": script("yes abcd | head -n 500000; echo e >&2")})), "it", nil)
	if err != nil || !got.Truncated || len(got.Stdout) != 512<<10/5*5 || got.Stderr != "e\n" {
		t.Errorf("got %d bytes, %q, %v", len(got.Stdout), got.Stderr, err)
	}
}

func TestTimeoutKillsWhatTheProgramStarted(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	ended := make(chan string, 1)
	go func() {
		reader, _ := os.Open(fifo)
		defer reader.Close()
		text, _ := io.ReadAll(reader) // ends when the child is gone
		ended <- string(text)
	}()
	n := nodetest.Start(t, command.Kind, setup(object{"run": script(`(echo up; sleep 600) >"$0" & wait`, fifo), "timeout": "2s"}))
	if _, err := nodetest.Call[result](n, "it", nil); node.ClassOf(err) != node.Unknown {
		t.Errorf("got %v", err)
	}
	select {
	case text := <-ended:
		if text != "up\n" {
			t.Errorf("the child printed %q", text)
		}
	case <-time.After(time.Minute):
		t.Error("the child lives on")
	}
}

func TestBadConfig(t *testing.T) {
	for want, c := range map[string]object{
		"names no program":   {"run": []string{}},
		"program itself":     {"run": []string{"bin/{{a}}"}, "params": object{"a": object{}}},
		"did you mean":       {"run": []string{"p", "{{nmae}}"}, "params": object{"name": object{}}},
		"is not used":        {"run": []string{"p"}, "params": object{"a": object{}}},
		`"a": default`:       {"run": []string{"p", "{{a}}"}, "params": object{"a": object{"type": "integer", "default": "x"}}},
		"a batch file canno": {"run": []string{"p.BAT", "{{a}}"}, "params": object{"a": object{}}},
	} {
		if _, err := nodetest.Try(t, command.Kind, setup(c)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v", c, err)
		}
	}
}
