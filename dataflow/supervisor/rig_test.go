//go:build unix

package supervisor

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	"agentkit/internal/home"
	"agentkit/internal/secret"
	pb "agentkit/proto/agentkit/v1"
)

const patience = 60 * time.Second

// rig runs real supervisors and node processes. Its machines share one bus, so a
// machine that is lost here is lost to the supervisors alone.
type rig struct {
	t      testing.TB
	dir    string
	broker *broker.Broker
	flow   *graph.Flow

	mu sync.Mutex
	// said holds "MACHINE NODE: TEXT" for each line, and the same for each event's type and each withdrawn user.
	said []string
}

// machine is one supervisor of a rig.
type machine struct {
	*Supervisor
	rig  *rig
	name string
	wait func() error
}

// newRig takes the entries of a file's nodes, one a line. The program "run" takes the name of a kind, or old.
func newRig(t testing.TB, nodes string) *rig {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	r := &rig{t: t, dir: t.TempDir()}
	self, err := os.Executable()
	r.must(err)
	r.must(os.Mkdir(r.path("programs"), 0o700))
	// Written by a shell, since a file that this process has open while it forks cannot be run.
	script := fmt.Sprintf("#!/bin/sh\nexec '%s' node \"$1\"\n", self)
	r.must(exec.Command("sh", "-c", `printf %s "$1" >"$2" && chmod +x "$2"`, "sh", script, r.path("programs/run")).Run())
	r.broker, err = broker.Start()
	r.must(err)
	t.Cleanup(func() {
		r.broker.Close()
		if t.Failed() {
			t.Log("\n" + r.transcript())
		}
	})
	r.flow = r.load(nodes)
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func describers() graph.Kinds {
	kinds := graph.Kinds{}
	for name, kind := range testKinds {
		kinds[name] = kind.Describe
	}
	return kinds
}

func (r *rig) load(nodes string) *graph.Flow {
	r.t.Helper()
	text := "name: test\nhealth_check_interval: 100ms\nnodes:\n"
	for line := range strings.Lines(strings.TrimSpace(nodes)) {
		text += "  - {" + strings.TrimSpace(line) + "}\n"
	}
	r.must(os.WriteFile(r.path("programs/flow.yml"), []byte(text), 0o600))
	flow, problems := graph.Load(r.path("programs/flow.yml"), describers())
	if problems.Failed() {
		r.t.Fatal(problems)
	}
	return flow
}

// part returns what one machine runs of a flow.
func (r *rig) part(flow *graph.Flow, name string) *graph.Flow {
	r.t.Helper()
	if name == graph.Local {
		return flow
	}
	part, err := flow.Part(name)
	r.must(err)
	flow, err = graph.FromPart(part, describers(), graph.Site{Programs: r.path("programs"), Dir: r.path(name + "/sim")})
	r.must(err)
	return flow
}

func (r *rig) say(machine, node, text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.said = append(r.said, machine+" "+node+": "+text)
}

func (r *rig) transcript() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.said, "\n")
}

func (r *rig) hear(text string) {
	r.t.Helper()
	r.eventually(text, func() bool { return strings.Contains(r.transcript(), text) })
}

func (r *rig) eventually(what string, holds func() bool) {
	r.t.Helper()
	deadline := time.After(patience)
	for poll := time.Tick(5 * time.Millisecond); !holds(); {
		select {
		case <-poll:
		case <-deadline:
			r.t.Fatalf("waited in vain for: %s", what)
		}
	}
}

func (r *rig) closes(what string, c <-chan struct{}) {
	r.t.Helper()
	r.eventually(what, func() bool { return isOpen(c) })
}

func (r *rig) prepare(name string) *machine {
	r.t.Helper()
	state := home.Home(r.path(name))
	r.must(os.MkdirAll(state.Sim(), 0o700))
	r.must(os.MkdirAll(filepath.Dir(state.Flow("test").GuardLock()), 0o700))
	conn, err := bus.Dial(r.broker.Issue("core:"+name, broker.Subjects.CoreRights()), r.broker.InProcess())
	r.must(err)
	s, err := Prepare(context.Background(), Config{
		Flow: r.part(r.flow, name), State: state.Flow("test"), SimDir: state.Sim(), Conn: conn, Issue: r.broker.Issue,
		Halted: func() bool { return false }, OnHalt: func() {}, Secrets: secret.Open(state.Secrets()),
		Withdraw: func(user string) { r.say(name, user, "withdrawn") },
		OnEvent:  func(e *pb.Event) { r.say(name, e.GetNode(), e.GetType()+" on "+e.GetMachine()) },
		Show:     func(line logs.Line) { r.say(name, line.Node, line.Message) },
	})
	r.must(err)
	m := &machine{Supervisor: s, rig: r, name: name, wait: sync.OnceValue(func() error {
		defer conn.Close() // or it would refuse its successor's nodes
		return s.Wait()
	})}
	r.t.Cleanup(func() {
		s.Kill()
		s.update(func() { s.launched = true })
		_ = m.wait() // the test has looked, if it cares
	})
	return m
}

func (r *rig) start(name string) *machine {
	r.t.Helper()
	m := r.prepare(name)
	m.Launch()
	return m
}

// link carries facts both ways as JSON, at every change and for the counts, until it is cut.
func (r *rig) link(hub, board *machine) (cut func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var carriers sync.WaitGroup
	for from, to := range map[*machine]*machine{hub: board, board: hub} {
		carry := func() <-chan struct{} {
			changed := from.Changed(to.name)
			var facts Facts
			text, err := json.Marshal(from.Facts(to.name))
			if err != nil || json.Unmarshal(text, &facts) != nil {
				r.t.Errorf("the facts do not survive JSON: %v: %s", err, text)
			}
			to.Observe(from.name, facts)
			to.SetLost(from.name, false)
			return changed
		}
		changed := carry()
		carriers.Go(func() {
			for ; ; changed = carry() {
				select {
				case <-changed:
				case <-time.After(100 * time.Millisecond):
				case <-ctx.Done():
					to.SetLost(from.name, true)
					return
				}
			}
		})
	}
	cut = func() { cancel(); carriers.Wait() }
	r.t.Cleanup(cut)
	return cut
}

// pair starts the hub and the board pi, which are in reach of each other from the first.
func (r *rig) pair() (hub, pi *machine, cut func()) {
	r.t.Helper()
	hub, pi = r.prepare(graph.Local), r.prepare("pi")
	cut = r.link(hub, pi)
	hub.Launch()
	pi.Launch()
	return hub, pi, cut
}

func (m *machine) node(id string) NodeStatus {
	m.rig.t.Helper()
	nodes := m.Status().Nodes
	i := slices.IndexFunc(nodes, func(n NodeStatus) bool { return n.ID == id })
	if i < 0 {
		m.rig.t.Fatalf("%s has no node %q", m.name, id)
	}
	return nodes[i]
}

func (m *machine) reaches(state State, ids ...string) {
	m.rig.t.Helper()
	for _, id := range ids {
		m.rig.eventually(fmt.Sprintf("%s sees %s %s", m.name, id, state), func() bool { return m.node(id).State == state })
	}
}

// flows waits for ten more messages on a node's first input.
func (m *machine) flows(id string) {
	m.rig.t.Helper()
	before := m.node(id).Inputs[0].Received
	m.rig.eventually("messages for "+id, func() bool { return m.node(id).Inputs[0].Received >= before+10 })
}

// pin waits until a lamp's pin has had exactly this history.
func (m *machine) pin(name, want string) {
	m.rig.t.Helper()
	m.rig.eventually(fmt.Sprintf("%s's %s goes %s", m.name, name, want), func() bool { return m.history(name) == want })
}

func (m *machine) history(pin string) string {
	text, _ := os.ReadFile(filepath.Join(m.config.SimDir, pin)) // there is none at first
	return string(text)
}

func (m *machine) mark(name string) (unmark func()) {
	path := filepath.Join(m.config.SimDir, name)
	m.rig.must(os.WriteFile(path, nil, 0o600))
	return func() { m.rig.must(os.Remove(path)) }
}

func (m *machine) ends() error {
	m.rig.t.Helper()
	m.rig.closes(m.name+" ends", m.Ended())
	return m.wait()
}

func (m *machine) keeps(before ...NodeStatus) {
	m.rig.t.Helper()
	for _, was := range before {
		if now := m.node(was.ID); now.PID != was.PID || now.State != Running {
			m.rig.t.Errorf("%s had pid %d, and is %s with pid %d", was.ID, was.PID, now.State, now.PID)
		}
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}
