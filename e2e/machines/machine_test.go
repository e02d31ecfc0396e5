//go:build linux

package machines

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"agentkit/e2e/machines/lab"
)

// machine is a host with a state folder, on which `agentkit run` or `agentkit daemon` lives.
type machine struct {
	*lab.Host
	name, dir, home string
	// cable leads to the hub, which has none.
	cable *lab.Cable
	// service is the command that boot starts.
	service []string

	mu sync.Mutex
	// supervisor is the latest process that boot started, and ended closes when that has.
	supervisor lab.Process
	ended      chan struct{}
}

type result struct {
	stdout, stderr string
	// code is -1 after a signal, and for a command that did not start or end.
	code int
}

func (r result) String() string { return fmt.Sprintf("exit %d\n%s%s", r.code, r.stdout, r.stderr) }

func (m *machine) command(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(binDir, "agentkit"), args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = m.dir, []string{"AGENTKIT_HOME=" + m.home, "PATH=" + binDir + ":" + os.Getenv("PATH")}, patience
	return cmd
}

// try runs a verb.
func (m *machine) try(args ...string) result {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := m.command(ctx, args)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := m.Start(cmd); err != nil {
		return result{stderr: err.Error(), code: -1}
	}
	_ = cmd.Wait() // the code tells
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// answers runs a verb, which must exit with this code and print this pattern.
func (m *machine) answers(code int, pattern string, args ...string) error {
	r := m.try(args...)
	if r.code != code || !matches(pattern, r.stdout+r.stderr) {
		return fmt.Errorf("%s$ agentkit %s: want exit %d and %q, got %v", m.name, strings.Join(args, " "), code, pattern, r)
	}
	return nil
}

// boot starts the service, as systemd would. What it prints goes to the file "console".
func (m *machine) boot(extra ...string) error {
	console, err := os.OpenFile(filepath.Join(m.dir, "console"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer console.Close()
	if _, err := fmt.Fprintf(console, "-- boot at %v\n", now()); err != nil {
		return err
	}
	cmd := m.command(context.Background(), slices.Concat(m.service, extra))
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = console, console, &syscall.SysProcAttr{Setsid: true}
	if err := m.Start(cmd); err != nil {
		return err
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = cmd.Wait() // the console says why
	}()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.supervisor, m.ended = lab.Process{PID: cmd.Process.Pid}, ended
	return nil
}

// live returns the supervisor, unless it has ended.
func (m *machine) live() (lab.Process, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	select {
	case <-m.ended:
		return lab.Process{}, false
	default:
		return m.supervisor, m.ended != nil
	}
}

func (m *machine) down() error {
	if p, ok := m.live(); ok {
		return fmt.Errorf("%s's supervisor, process %d, still runs", m.name, p.PID)
	}
	return nil
}

// cutPower ends every process at once, and lets every output fall as a board's pins do.
func (m *machine) cutPower(actuators ...string) error {
	m.KillAll()
	pins, _ := filepath.Glob(m.sim("gpio", "*"))
	err := until(m.down)
	for _, pin := range pins {
		err = errors.Join(err, replace(pin, "0\n"))
	}
	for _, id := range actuators {
		err = errors.Join(err, appendMark(m.sim("witness", id), mark{now(), 0}))
	}
	return err
}

// nodeID returns the node that a process is, or "".
func nodeID(p lab.Process) string {
	switch {
	case len(p.Args) == 4 && p.Args[1] == nodeVerb:
		return p.Args[3]
	case len(p.Args) == 3 && filepath.Base(p.Args[0]) == "probe":
		return p.Args[2]
	}
	return ""
}

// nodeVerb and guardianVerb are the first arguments of the product's own processes.
const nodeVerb, guardianVerb = "node", "guardian"

// nodes returns the processes of each node, from /proc.
func (m *machine) nodes() map[string][]lab.Process {
	nodes := map[string][]lab.Process{}
	for _, p := range m.Processes() {
		if id := nodeID(p); id != "" {
			nodes[id] = append(nodes[id], p)
		}
	}
	return nodes
}

type status struct {
	Halted bool
	Nodes  []struct {
		ID, Machine, State string
		Restarts           int
	}
	Machines []struct {
		Name, State string
		Halted      bool
	}
}

func (m *machine) status() (s status, err error) {
	r := m.try("status", "--json")
	if err := json.Unmarshal([]byte(r.stdout), &s); err != nil || r.code != 0 {
		return s, fmt.Errorf("%s$ agentkit status: %v", m.name, r)
	}
	return s, nil
}

// sees says whether status gives another machine this state.
func (m *machine) sees(other *machine, state string) error {
	s, err := m.status()
	for _, listed := range s.Machines {
		if listed.Name == other.name && listed.State == state {
			return nil
		}
	}
	return errors.Join(err, fmt.Errorf("%s does not list %s as %s: %+v", m.name, other.name, state, s.Machines))
}

// allRunning says whether status has every machine connected and every node running.
func (m *machine) allRunning() error {
	s, err := m.status()
	for _, other := range s.Machines {
		if other.State != "connected" {
			err = errors.Join(err, fmt.Errorf("%s says that %s is %s", m.name, other.Name, other.State))
		}
	}
	for _, node := range s.Nodes {
		if node.State != "running" {
			err = errors.Join(err, fmt.Errorf("%s says that %s is %s", m.name, node.ID, node.State))
		}
	}
	return err
}
