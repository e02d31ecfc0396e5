package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentkit/core/client"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/home"
)

// patience bounds every wait for something that should take a moment.
const patience = time.Minute

// lastWords is how many bytes are shown of what a failed flow printed.
const lastWords = 4 << 10

// lab is a scratch folder with a freshly built agentkit in it.
type lab struct {
	effort
	dir, binary string
	// module is the root of the source tree.
	module   string
	profiles string
}

func newLab(ctx context.Context, dir string, amount effort) (*lab, error) {
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "agentkit").Output()
	if err != nil {
		return nil, fmt.Errorf("find the agentkit module; run this inside its source tree: %w", err)
	}
	l := &lab{effort: amount, dir: dir, binary: filepath.Join(dir, "agentkit"), module: strings.TrimSpace(string(root))}
	build := exec.CommandContext(ctx, "go", "build", "-o", l.binary, "agentkit/cmd/agentkit")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("build agentkit: %w\n%s", err, output)
	}
	return l, nil
}

// flow is one `agentkit run --sim` or one daemon, with a state folder of its own.
type flow struct {
	home   home.Home
	state  home.Flow
	client *client.Client
	run    *exec.Cmd
	// output may be read once ended is closed.
	output bytes.Buffer
	ended  chan struct{}
	err    error
	began  time.Time
}

// start runs a dataflow file's text, and returns once the flow answers.
func (l *lab) start(ctx context.Context, text string, flags ...string) (*flow, error) {
	dir, file, err := l.writeFlow(text)
	if err != nil {
		return nil, err
	}
	f, err := launch(dir, append([]string{l.binary, "run", "--sim", file}, flags...))
	if err != nil {
		return nil, err
	}
	return f, f.connect(ctx)
}

// writeFlow puts a dataflow file into a new folder.
func (l *lab) writeFlow(text string) (dir, file string, err error) {
	if dir, err = os.MkdirTemp(l.dir, "flow-"); err != nil {
		return "", "", err
	}
	file = filepath.Join(dir, "dataflow.yml")
	return dir, file, os.WriteFile(file, []byte(text), 0o600)
}

// launch starts a command with dir as its state folder.
func launch(dir string, command []string) (*flow, error) {
	f := &flow{home: home.Home(dir), run: exec.Command(command[0], command[1:]...), ended: make(chan struct{}), began: time.Now()}
	f.run.Env, f.run.Stdout, f.run.Stderr = f.environment(), &f.output, &f.output
	if err := f.run.Start(); err != nil {
		return nil, err
	}
	go func() {
		f.err = f.run.Wait()
		close(f.ended)
	}()
	return f, nil
}

// connect returns once the flow answers, and stops it if it does not.
func (f *flow) connect(ctx context.Context) error {
	// Looking for the credentials leaves the flow's lock alone while the flow claims it.
	err := f.poll(ctx, func() (bool, error) {
		flows, _ := f.home.Flows()
		if len(flows) == 0 {
			return false, nil
		}
		f.state = flows[0]
		_, err := os.Stat(f.state.Bus())
		return err == nil, nil
	})
	if err == nil {
		f.client, err = client.Open(ctx, f.state, patience)
	}
	if err != nil {
		return errors.Join(err, f.stop())
	}
	return nil
}

func (f *flow) environment() []string { return append(os.Environ(), "AGENTKIT_HOME="+string(f.home)) }

// poll asks less often as time passes, so that it times any wait to about 3% and adds little to it.
func (f *flow) poll(ctx context.Context, done func() (bool, error)) error {
	for began := time.Now(); time.Since(began) < patience; {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-time.After(max(time.Millisecond, time.Since(began)/32)):
		case <-f.ended:
			return errors.New("the flow ended early")
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return fmt.Errorf("the flow was not ready after %s", patience)
}

// awaitRunning returns once every node runs, but for those whose ids have the prefix "bare".
func (f *flow) awaitRunning(ctx context.Context) error {
	return f.poll(ctx, func() (bool, error) {
		status, err := f.client.Status(ctx)
		return !slices.ContainsFunc(status.Nodes, func(n supervisor.NodeStatus) bool {
			return n.State != supervisor.Running && !strings.HasPrefix(n.ID, bare.id)
		}), err
	})
}

// healthy returns the nodes' status, unless a node's trouble has spoilt the measurement.
func (f *flow) healthy(ctx context.Context) ([]supervisor.NodeStatus, error) {
	status, err := f.client.Status(ctx)
	return status.Nodes, errors.Join(err, allWell(status.Nodes))
}

func allWell(nodes []supervisor.NodeStatus) error {
	for _, n := range nodes {
		if n.State != supervisor.Running || n.Restarts > 0 {
			return fmt.Errorf("node %q is %s after %d restarts: %s", n.ID, n.State, n.Restarts, n.Error)
		}
	}
	return nil
}

// stop returns once the flow has ended. It may be called again.
func (f *flow) stop() error { return f.end(os.Interrupt) }

func (f *flow) end(signal os.Signal) error {
	if f.client != nil {
		f.client.Close()
		f.client = nil
	}
	_ = f.run.Process.Signal(signal) // it may have ended already
	select {
	case <-f.ended:
	case <-time.After(patience):
		_ = f.run.Process.Kill() // its guardian clears up
		<-f.ended
	}
	if f.err != nil {
		return fmt.Errorf("agentkit %s: %w\n%s", f.run.Args[1], f.err, f.output.Bytes()[max(0, f.output.Len()-lastWords):])
	}
	return nil
}

// with runs a flow of built-in nodes for as long as use does, from when they all run.
func (l *lab) with(ctx context.Context, text string, use func(*flow) error) error {
	f, err := l.start(ctx, text)
	if err != nil {
		return err
	}
	if err = f.awaitRunning(ctx); err == nil {
		err = use(f)
	}
	return errors.Join(err, f.stop())
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
