package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"agentkit/core"
	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/dataflow/fleet"
	"agentkit/internal/home"
)

// haltConnectWait is short, because a halt that cannot connect has more to do.
const haltConnectWait = 3 * time.Second

func haltVerb() *cobra.Command {
	return picksFlow(&cobra.Command{
		Use:   "halt",
		Short: "Drive every actuator to its safe value, and keep it there until resume",
		Long: `Drive every actuator to its safe value, and keep it there until resume.

Without --flow, every flow is halted: those that run, those started later, and the service's.
Sensors and reads go on. The halt outlasts a restart.
On a hub it reaches every machine, and names any that it could not. On any
other machine it halts that one alone.
It does not replace a hardware emergency stop.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			t, err := haltTargets(cmd)
			if err != nil {
				return err
			}
			said := haltReport{halted: true, flows: t.running, text: "halted; `agentkit resume` lifts it"}
			if len(t.running) == 0 {
				said.text = nothingRuns(cmd) + ", so the next start will be halted; `agentkit safe FILE` drives the safe values now"
			}
			err = forEach(t.running, func(flow home.Flow) error { return halt(cmd.Context(), flow, &said) })
			if flowName(cmd) != "" {
				err = errors.Join(err, forEach(t.idle, func(flow home.Flow) error { return latchOf(flow).Set() }))
			}
			for _, state := range t.homes {
				if flowName(cmd) == "" {
					// The same hardware may next be driven under another flow's name.
					err = errors.Join(err, core.Latch{Home: state}.Set())
				}
				err = errors.Join(err, said.addUntended(state, flowName(cmd)))
			}
			if t.barred != nil {
				err = errors.Join(err, fmt.Errorf("only your own flows are halted: %w", t.barred))
			}
			warnOfService(t)
			return said.print(cmd, err)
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

func halt(ctx context.Context, flow home.Flow, said *haltReport) error {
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
	saveErr := latchOf(flow).Set()
	if reached {
		return err
	}
	err = fmt.Errorf("NOT CONFIRMED, so cut the power if it is urgent: %w", err)
	if saveErr != nil {
		return errors.Join(err, saveErr)
	}
	return fmt.Errorf("%w; the halt is saved, and takes hold as soon as the flow runs on", err)
}

func latchOf(flow home.Flow) core.Latch { return core.Latch{Home: flow.Home(), Flow: &flow} }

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
