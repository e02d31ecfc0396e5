package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	"agentkit/internal/process"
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

func newSafeStep(node *graph.Node, simDir string) *safeStep {
	launch := newLaunch(node, simDir)
	launch.SafeOnly = true
	return &safeStep{Name: node.ID, Spec: nodeSpec(node), Launch: launchLine(launch)}
}

// safeStep returns nil unless the description is an actuator's.
func (s *Supervisor) safeStep(m *member, description *pb.Description) *safeStep {
	if !description.GetActuator() {
		return nil
	}
	return newSafeStep(m.node, s.config.SimDir)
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
	c, err := startChild(family, step.Name, step.Spec, step.Launch, func(stream string, text []byte) {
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

// MakeSafe drives the actuators of a flow that is not running to their safe values.
// Only a program can say whether it is an actuator, so each is asked.
func MakeSafe(ctx context.Context, flow *graph.Flow, simDir string) []SafeResult {
	var steps []*safeStep
	for _, node := range flow.Nodes {
		if node.Declared.GetActuator() || node.Kind == "" && !node.Dynamic {
			steps = append(steps, newSafeStep(node, simDir))
		}
	}
	family, results := process.NewFamily(), make([]SafeResult, len(steps))
	var running sync.WaitGroup
	for i, step := range steps {
		running.Go(func() {
			results[i] = SafeResult{Node: step.Name, Safe: true}
			if err := step.run(ctx, family); err != nil {
				results[i] = SafeResult{Node: step.Name, Error: err.Error()}
			}
		})
	}
	running.Wait()
	return results
}
