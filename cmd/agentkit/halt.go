package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"agentkit/core"
	"agentkit/core/client"
	"agentkit/internal/home"
	"agentkit/internal/suggest"
)

// haltConnectWait is short, because a halt that cannot connect has more to do.
const haltConnectWait = 3 * time.Second

func haltVerb() *cobra.Command {
	return picksFlow(&cobra.Command{
		Use:   "halt",
		Short: "Drive every actuator to its safe value, and keep it there until resume",
		Long: `Drive every actuator to its safe value, and keep it there until resume.

Without --flow, every flow is halted: those that run, and those started later.
Sensors and reads go on. The halt outlasts a restart.
It does not replace a hardware emergency stop.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			state, running, idle, err := haltTargets(cmd)
			if err != nil {
				return err
			}
			if len(running) > 0 {
				err = forEach(running, func(flow home.Flow) error { return halt(cmd.Context(), state, flow) })
				if flowName(cmd) == "" {
					// The same hardware may next be driven under another flow's name.
					err = errors.Join(err, core.Latch{Home: state}.Set())
				}
				return reportHalt(cmd, true, running, "halted; `agentkit resume` lifts it", err)
			}
			latch := core.Latch{Home: state}
			if flowName(cmd) != "" {
				latch.Flow = &idle[0]
			}
			return reportHalt(cmd, true, nil,
				nothingRuns(cmd)+", so the next start will be halted; `agentkit safe FILE` drives the safe values now", latch.Set())
		},
	})
}

// nothingRuns speaks only of the flow that --flow names, since others may be running.
func nothingRuns(cmd *cobra.Command) string {
	if name := flowName(cmd); name != "" {
		return fmt.Sprintf("flow %q is not running", name)
	}
	return "nothing is running"
}

func halt(ctx context.Context, state home.Home, flow home.Flow) error {
	reached := false
	err := withClient(ctx, flow, haltConnectWait, func(c *client.Client) error {
		reached = true
		return c.Halt(ctx)
	})
	if err == nil {
		return nil
	}
	// The flow may be frozen, building or ending. It looks at the latch when it can.
	saveErr := core.Latch{Home: state, Flow: &flow}.Set()
	if reached {
		return err
	}
	err = fmt.Errorf("NOT CONFIRMED, so cut the power if it is urgent: %w", err)
	if saveErr != nil {
		return errors.Join(err, saveErr)
	}
	return fmt.Errorf("%w; the halt is saved, and takes hold as soon as the flow runs on", err)
}

// haltTargets returns the flows that --flow names, or all of them.
func haltTargets(cmd *cobra.Command) (state home.Home, running, idle []home.Flow, err error) {
	if state, err = home.Find(); err != nil {
		return "", nil, nil, err
	}
	flows, err := state.Flows()
	if err != nil {
		return "", nil, nil, err
	}
	name := flowName(cmd)
	if names := home.Names(flows); name != "" && !slices.Contains(names, name) {
		return "", nil, nil, badInput(fmt.Errorf("no flow named %q has run here%s", name, suggest.Hint(name, names)))
	}
	for _, flow := range flows {
		switch {
		case name != "" && flow.Name != name:
		case flow.Running():
			running = append(running, flow)
		default:
			idle = append(idle, flow)
		}
	}
	return state, running, idle, nil
}

// forEach works on all flows at once, so that one that is stuck does not delay another.
func forEach(flows []home.Flow, work func(home.Flow) error) error {
	failures := make([]error, len(flows))
	var working sync.WaitGroup
	for i, flow := range flows {
		working.Go(func() {
			if err := work(flow); err != nil {
				failures[i] = fmt.Errorf("%s: %w", flow.Name, err)
			}
		})
	}
	working.Wait()
	return errors.Join(failures...)
}

func reportHalt(cmd *cobra.Command, halted bool, flows []home.Flow, text string, err error) error {
	if err != nil {
		return errors.New(err.Error()) // whatever its class, this is a failure
	}
	names := home.Names(flows)
	if len(names) > 0 {
		text = strings.Join(names, ", ") + ": " + text
	}
	return report(cmd, map[string]any{"ok": true, "halted": halted, "flows": names}, text)
}
