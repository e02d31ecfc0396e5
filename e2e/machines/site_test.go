//go:build linux

package machines

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentkit/e2e/machines/lab"
)

const (
	port = "7447"
	day  = 24 * time.Hour
	// consoleLines is how much of each machine's console a failure shows.
	consoleLines = 60
)

var (
	keep  = flag.String("keep", "", "a folder in which to leave each test's machines: their consoles, state and witness files")
	slack = flag.Duration("slack", 2*time.Second, "what a busy machine may add to the time that an actuator has to go safe")
)

// site is a hub, and boards on a cable each.
type site struct {
	t      *testing.T
	hub    *machine
	boards []*machine
}

// newSite makes the machines, with each board's wall clock so far off, and starts nothing.
func newSite(t *testing.T, skew time.Duration, boards ...string) *site {
	t.Helper()
	needLab(t)
	s := &site{t: t}
	dir := t.TempDir()
	if *keep != "" {
		var err error
		dir, err = os.MkdirTemp(*keep, strings.ReplaceAll(t.Name(), "/", "-"))
		check(t, err)
		t.Log("the machines are in", dir)
	}
	// Every address of the hub's host is on one of this test's cables.
	s.hub = s.newMachine(dir, "local", "run", "--sim", "--listen", "0.0.0.0:"+port)
	for i, name := range boards {
		board := s.newMachine(dir, name, "daemon", "--sim", "--programs", binDir)
		cable, err := lab.Connect(s.hub.Host, board.Host, i)
		check(t, err)
		t.Cleanup(cable.Close)
		board.cable, s.boards = cable, append(s.boards, board)
		if skew == 0 {
			continue
		}
		if err = board.SetClock(skew); errors.Is(err, lab.ErrNoClocks) {
			t.Skip(err)
		}
		check(t, err)
	}
	return s
}

func (s *site) newMachine(dir, name string, service ...string) *machine {
	host, err := lab.NewHost()
	check(s.t, err)
	m := &machine{Host: host, name: name, dir: filepath.Join(dir, name), home: filepath.Join(dir, name, "state"), service: service}
	check(s.t, os.MkdirAll(m.home, 0o700))
	s.t.Cleanup(func() {
		host.Close()
		if console, _ := os.ReadFile(filepath.Join(m.dir, "console")); s.t.Failed() {
			lines := strings.Split(string(console), "\n")
			s.t.Logf("the console of %s ends:\n%s", name, strings.Join(lines[max(0, len(lines)-consoleLines):], "\n"))
		}
	})
	return m
}

func (s *site) machines() []*machine { return append([]*machine{s.hub}, s.boards...) }

func (s *site) writeFlow(flow string) error {
	return replace(filepath.Join(s.hub.dir, "dataflow.yml"), flow)
}

// start runs a flow as a user would: the hub, an invitation for each board, and its daemon.
func (s *site) start(flow string) {
	s.t.Helper()
	check(s.t, errors.Join(s.writeFlow(flow), s.hub.boot()))
	for _, board := range s.boards {
		var invitation result
		s.await(func() error {
			if invitation = s.hub.try("invite", board.name, "--address", board.cable.HubIP+":"+port); invitation.code != 0 {
				return fmt.Errorf("invite: %v", invitation)
			}
			return nil
		})
		check(s.t, board.boot("--join", strings.TrimSpace(invitation.stdout)))
	}
	s.await(s.hub.allRunning)
}

// await waits for each condition in turn.
func (s *site) await(conditions ...func() error) {
	s.t.Helper()
	for _, condition := range conditions {
		check(s.t, until(condition))
	}
}

// probe is the entry of a node from testdata/probe in a flow's list.
func probe(kind, id, machine, keys string) string {
	outputs := map[string]string{"stamper": "stamp", "camera": "frame"}[kind]
	return fmt.Sprintf("  - {id: %s, path: probe, args: [%s, %[1]s], deploy: {machine: %[3]s}, outputs: [%s], %s}\n", id, kind, machine, outputs, keys)
}

// builtIn is the entry of a built-in node.
func builtIn(kind, id, machine, keys string) string {
	return fmt.Sprintf("  - {id: %s, kind: %s, deploy: {machine: %s}, %s}\n", id, kind, machine, keys)
}
