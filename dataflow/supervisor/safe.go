package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	"agentkit/internal/process"
	"agentkit/internal/secret"
	pb "agentkit/proto/agentkit/v1"
)

const (
	safeLimit = 10 * time.Second
	// safeAttempts allows for a line that the kernel has not yet taken back from the dead process.
	safeAttempts = 3
	safeRetry    = 100 * time.Millisecond
)

// safeStep starts a node in the mode that only drives its safe value.
type safeStep struct {
	Name   string       `json:"name"`
	Spec   process.Spec `json:"spec"`
	Launch []byte       `json:"launch"`
}

// newSafeStep takes the node's own simulated board.
func newSafeStep(node *graph.Node, simDir string, secrets map[string]string) *safeStep {
	launch := newLaunch(node, simDir)
	launch.SafeOnly, launch.Secrets = true, secrets
	return &safeStep{Name: node.ID, Spec: nodeSpec(node), Launch: launchLine(launch)}
}

// safeStep returns nil unless the description is an actuator's.
func (s *Supervisor) safeStep(m *member, description *pb.Description) *safeStep {
	if !description.GetActuator() {
		return nil
	}
	return newSafeStep(m.node, m.launch.GetSimDir(), m.launch.GetSecrets())
}

// makeSafe runs the safe step of a member that has no process, if it may be driving.
func (s *Supervisor) makeSafe(m *member) {
	s.mu.Lock()
	step, needed := s.safeStep(m, m.description), m.mayDrive
	s.mu.Unlock()
	if !needed || step == nil {
		return
	}
	err := step.run(s.over, s.family)
	if err == nil {
		s.notes.add(m, logs.Info, "driven to its safe value")
	} else {
		s.notes.add(m, logs.Error, "MAY STILL BE ON, as it could not be made safe: "+err.Error())
	}
	s.update(func() { m.mayDrive = err != nil })
}

// Unsafe names the actuators that have no process, and are not known to be safe. Of
// another machine's it knows only what that machine last said.
func (s *Supervisor) Unsafe() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.stranded {
		err = errors.Join(err, m.strandedError())
	}
	for _, m := range s.members {
		if m.abandoned() {
			err = errors.Join(err, fmt.Errorf("%s %s", m.title(), m.abandonedWarning()))
		}
	}
	return err
}

// unconfirmed says why a running actuator cannot reach its device.
func (m *member) unconfirmed() string {
	switch {
	case m.remote != nil:
		return m.remote.facts.Unconfirmed
	case m.life == nil:
		return ""
	}
	return m.life.report.GetUnconfirmed()
}

func (m *member) abandoned() bool {
	if m.remote != nil {
		return m.remote.facts.Abandoned
	}
	return m.mayDrive && m.life == nil
}

func (m *member) abandonedWarning() string {
	if m.node.Dynamic {
		return "MAY STILL BE ON: only starting it again can make it safe"
	}
	return "MAY STILL BE ON: see `agentkit logs`, and try `agentkit safe`"
}

func (m *member) strandedError() error {
	return fmt.Errorf("node %q, as it was before a reload, MAY STILL BE ON: it could not be made safe", m.node.ID)
}

// takeOver notes that an actuator has driven its safe value, which may be on the hardware of one that was stranded.
func (s *Supervisor) takeOver(m *member) {
	s.stranded = slices.DeleteFunc(s.stranded, func(old *member) bool {
		claims := old.description.GetClaims()
		if len(claims) == 0 {
			return old.node.ID == m.node.ID && old.node.Setup.GetConfig() == m.node.Setup.GetConfig()
		}
		return !slices.ContainsFunc(claims, func(claim string) bool { return !slices.Contains(m.description.GetClaims(), claim) })
	})
}

func (step *safeStep) run(ctx context.Context, family *process.Family) error {
	ctx, cancel := context.WithTimeoutCause(ctx, safeLimit, fmt.Errorf("it did not finish within %s", safeLimit))
	defer cancel()
	for attempt := 1; ; attempt++ {
		err := step.try(ctx, family)
		if err == nil || attempt == safeAttempts || ctx.Err() != nil {
			return err
		}
		time.Sleep(safeRetry)
	}
}

func (step *safeStep) try(ctx context.Context, family *process.Family) error {
	var lastWords string
	spec := step.Spec
	if _, err := os.Stat(spec.Dir); err != nil {
		spec.Dir = "" // a folder that a redeploy has moved must not keep a pin on
	}
	c, err := startChild(family, step.Name, spec, step.Launch, func(stream string, text []byte) {
		if stream == logs.Stderr {
			lastWords = logs.Parse(step.Name, stream, text).Message
		}
	})
	if err != nil {
		return err
	}
	if err = c.finish(ctx); err != nil && ctx.Err() == nil {
		return errors.New(cmp.Or(lastWords, err.Error()))
	}
	return err
}

// SafeResult says what [MakeSafe] did with one node.
type SafeResult struct {
	Node  string `json:"node"`
	Safe  bool   `json:"safe"`
	Error string `json:"error,omitempty"`
}

// MakeSafe drives this machine's actuators, of a flow that is not running, to their safe
// values. Only a program can say whether it is an actuator, so each is asked.
func MakeSafe(ctx context.Context, flow *graph.Flow, simDir string, secrets *secret.Store) []SafeResult {
	var steps []*safeStep
	for _, node := range flow.Nodes {
		if !node.Remote && (node.Declared.GetActuator() || node.Kind == "" && !node.Dynamic) {
			named, _ := secrets.Named(node.Setup.GetConfig()) // a node that needs one that is missing says so
			steps = append(steps, newSafeStep(node, flow.SimDir(node, simDir), named))
		}
	}
	family, results := process.NewFamily(), make([]SafeResult, len(steps))
	var running sync.WaitGroup
	for i, step := range steps {
		running.Go(func() {
			results[i] = SafeResult{Node: step.Name, Safe: true}
			if err := step.run(ctx, family); err != nil {
				results[i] = SafeResult{Node: step.Name, Error: secrets.Mask(err.Error())}
			}
		})
	}
	running.Wait()
	return results
}
