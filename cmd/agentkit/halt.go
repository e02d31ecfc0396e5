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
	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/dataflow/fleet"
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
On a hub it reaches every machine, and names any that it could not. On any
other machine it halts that one alone.
It does not replace a hardware emergency stop.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			state, running, idle, err := haltTargets(cmd)
			if err != nil {
				return err
			}
			said := haltReport{halted: true, flows: running, text: "halted; `agentkit resume` lifts it"}
			latch := core.Latch{Home: state}
			if len(running) == 0 {
				said.text = nothingRuns(cmd) + ", so the next start will be halted; `agentkit safe FILE` drives the safe values now"
				if flowName(cmd) != "" {
					latch.Flow = &idle[0]
				}
			}
			err = forEach(running, func(flow home.Flow) error { return halt(cmd.Context(), state, flow, &said) })
			if len(running) == 0 || flowName(cmd) == "" {
				// The same hardware may next be driven under another flow's name.
				err = errors.Join(err, latch.Set())
			}
			return said.print(cmd, errors.Join(err, said.addUntended(state, flowName(cmd))))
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

func halt(ctx context.Context, state home.Home, flow home.Flow, said *haltReport) error {
	reached := false
	err := withClient(ctx, flow, haltConnectWait, func(c *client.Client) error {
		reached = true
		outcome, err := c.Halt(ctx)
		said.add(outcome)
		return err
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

// haltReport is what halt or resume has to say.
type haltReport struct {
	halted bool
	flows  []home.Flow
	text   string

	mu      sync.Mutex
	outcome fleet.Outcome
}

func (r *haltReport) add(outcome fleet.Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outcome.Unreachable = append(r.outcome.Unreachable, outcome.Unreachable...)
	r.outcome.StillHalted = append(r.outcome.StillHalted, outcome.StillHalted...)
}

// addUntended fails if other machines may be running their loops, with no hub to halt them.
func (r *haltReport) addUntended(state home.Home, flow string) error {
	machines, err := fleet.Untended(state, flow)
	if err != nil {
		return fmt.Errorf("NOT CONFIRMED on other machines, since no hub runs and %w; run `agentkit halt` on each", err)
	} else if len(machines) == 0 {
		return nil
	}
	r.add(fleet.Outcome{Unreachable: machines})
	return fmt.Errorf("NOT CONFIRMED on %s, since no hub runs; run `agentkit halt` there, or start the hub, which passes this halt on",
		fleet.Mention(machines))
}

func (r *haltReport) print(cmd *cobra.Command, err error) error {
	names := home.Names(r.flows)
	fields := map[string]any{"ok": err == nil, "halted": r.halted, "flows": names}
	text := r.text
	if len(names) > 0 {
		text = strings.Join(names, ", ") + ": " + text
	}
	if missed := r.outcome.Unreachable; len(missed) > 0 {
		fields["unreachable"] = missed
		text += "\nout of reach, and resumed on reconnect: " + fleet.Mention(missed)
	}
	for _, machine := range r.outcome.StillHalted {
		fields["still_halted"] = r.outcome.StillHalted
		text += fmt.Sprintf("\nmachine %q stays halted, since it was halted there; `agentkit resume --machine %s` lifts that", machine, machine)
	}
	if err != nil {
		return failAbroad(cmd, fields, errors.New(err.Error())) // whatever its class, this is a failure
	}
	return report(cmd, fields, text)
}

// failAbroad gives a script the machines that were not reached, if there are any, and returns err.
func failAbroad(cmd *cobra.Command, fields map[string]any, err error) error {
	if fields["unreachable"] == nil || !wantsJSON(cmd) {
		return err
	}
	fields["ok"], fields["error"] = false, catalog.Classify(err)
	return errors.Join(err, printJSON(fields))
}
