package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"agentkit/core/client"
	"agentkit/core/gate"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/home"
)

// flowHead lets the planner act unasked, and bounds a task so that a CPU gets through it.
const flowHead = `name: task
policy: {allow: ["*.*"]}
nodes:
  - {id: planner, kind: planner, config: {max_steps: 8, max_reply: 256, model_timeout: 30m}}
`

// lab is a folder with a freshly built agentkit, in which each task gets a folder.
type lab struct {
	dir, binary string
	// env chooses the model.
	env   []string
	limit time.Duration
}

func (l *lab) build(ctx context.Context) error {
	l.binary = filepath.Join(l.dir, "agentkit")
	_, err := output(ctx, []string{"CGO_ENABLED=0"}, "go", "build", "-o", l.binary, "agentkit/cmd/agentkit")
	return err
}

// try runs one task. Its error says that nothing was measured.
func (l *lab) try(ctx context.Context, t task) (outcome, error) {
	var tickets desk
	site := httptest.NewServer(&tickets)
	defer site.Close()
	dir, err := os.MkdirTemp(l.dir, t.name+"-")
	if err != nil {
		return outcome{}, err
	}
	if err := t.lay(dir, site.Listener.Addr().String()); err != nil {
		return outcome{}, err
	}
	before, err := readTree(filepath.Join(dir, "data"))
	if err != nil {
		return outcome{}, err
	}
	state := home.Home(filepath.Join(dir, "state"))
	env := append(slices.Clone(l.env), "AGENTKIT_HOME="+string(state))
	// The flow outlives `do`, because stopping it would put the pins back.
	flow, err := startDaemon(filepath.Join(dir, "flow.log"), env, l.binary, "run", "--sim", filepath.Join(dir, "dataflow.yml"))
	if err != nil {
		return outcome{}, err
	}
	defer flow.stop()
	c, err := connect(ctx, flow, state)
	if err != nil {
		return outcome{}, fmt.Errorf("the flow: %w", err)
	}
	defer c.Close()
	defer refuseQuestions(ctx, c)()

	result, answer, err := l.do(ctx, t, env, filepath.Join(dir, "do.log"))
	if err != nil {
		return outcome{}, err
	}
	on, pinErr := highPins(filepath.Join(string(state), "sim", "gpio"))
	after, fileErr := readTree(filepath.Join(dir, "data"))
	result.fault = t.want.fault(world{on: on, files: changes(before, after), tickets: tickets.filed(), answer: answer})
	return result, errors.Join(pinErr, fileErr)
}

// lay writes the task's flow, files and simulated board.
func (t task) lay(dir, site string) error {
	texts := map[string]string{
		"dataflow.yml":                 flowHead + strings.ReplaceAll("  - "+strings.Join(t.nodes, "\n  - ")+"\n", "SITE", site),
		"state/sim/temperature/sensor": t.celsius,
	}
	maps.Copy(texts, t.files)
	for _, folder := range []string{"data", "skills", "state/sim/gpio", "state/sim/temperature"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
			return err
		}
	}
	for name, text := range texts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// connect returns once every node runs.
func connect(ctx context.Context, flow *daemon, state home.Home) (c *client.Client, err error) {
	err = flow.await(ctx, func(ctx context.Context) bool {
		if c == nil {
			// Looking for the credentials leaves the flow's lock alone while the flow claims it.
			flows, _ := state.Flows()
			if len(flows) == 0 || !exists(flows[0].Bus()) {
				return false
			}
			if c, _ = client.Open(ctx, flows[0], patience); c == nil {
				return false
			}
		}
		status, err := c.Status(ctx)
		return err == nil && !slices.ContainsFunc(status.Nodes, func(n supervisor.NodeStatus) bool { return n.State != supervisor.Running })
	})
	if err != nil && c != nil {
		c.Close()
	}
	return c, err
}

// refuseQuestions plays an owner who gives no help, and does not keep the planner waiting.
func refuseQuestions(ctx context.Context, c *client.Client) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var refusing sync.WaitGroup
	refusing.Go(func() {
		for pace := time.Tick(time.Second); ; {
			select {
			case <-ctx.Done():
				return
			case <-pace:
			}
			waiting, _ := c.Approvals(ctx) // what is missed is found next time
			for _, approval := range waiting {
				_ = c.Decide(ctx, gate.Decision{ID: approval.ID, By: "bench/models"})
			}
		}
	})
	return func() {
		cancel()
		refusing.Wait()
	}
}

// do runs `agentkit do`, and interrupts it at the limit.
func (l *lab) do(ctx context.Context, t task, env []string, log string) (result outcome, answer string, err error) {
	progress, err := os.Create(log)
	if err != nil {
		return result, "", err
	}
	defer progress.Close()
	limited, cancel := context.WithTimeout(ctx, l.limit)
	defer cancel()
	cmd := exec.CommandContext(limited, l.binary, "do", "--json", t.goal)
	cmd.Env, cmd.Stderr, cmd.WaitDelay = append(os.Environ(), env...), progress, time.Minute
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	began := time.Now()
	printed, exit := cmd.Output()
	result = outcome{task: t.name, took: time.Since(began), timedOut: limited.Err() != nil}
	if _, err := progress.Write(printed); err != nil || ctx.Err() != nil {
		return result, "", errors.Join(err, context.Cause(ctx))
	}
	var report struct {
		Verdict, Reason, Answer string
		Usage                   client.Usage
	}
	if err := json.Unmarshal(printed, &report); err != nil || report.Verdict == "" {
		said, _ := os.ReadFile(log) // it only adds to the error
		return result, "", fmt.Errorf("agentkit do gave no verdict: %w\n%s", errors.Join(exit, err), said[max(0, len(said)-2000):])
	}
	result.verdict, result.reason, result.tokens = report.Verdict, report.Reason, int(report.Usage.Tokens)
	return result, report.Answer, nil
}
