package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"agentkit/internal/home"
	"agentkit/internal/suggest"
)

// targets are what halt and resume act on, in the user's state folder and the service's.
type targets struct {
	homes         []home.Home
	running, idle []home.Flow
	// barred is about a folder that could not be read. The others are still acted on.
	barred error
}

// haltTargets returns the flows that --flow names, or all of them.
func haltTargets(cmd *cobra.Command) (t targets, err error) {
	homes, err := home.All()
	if err != nil {
		return t, err
	}
	name := flowName(cmd)
	var known []string
	for _, state := range homes {
		flows, err := state.Flows()
		if err != nil {
			t.barred = errors.Join(t.barred, err)
			continue
		}
		known = append(known, home.Names(flows)...)
		if name != "" {
			if flows = slices.DeleteFunc(flows, func(flow home.Flow) bool { return flow.Name != name }); len(flows) == 0 {
				continue
			}
		}
		t.homes = append(t.homes, state)
		for _, flow := range flows {
			if flow.Running() {
				t.running = append(t.running, flow)
			} else {
				t.idle = append(t.idle, flow)
			}
		}
	}
	switch {
	case len(t.homes) > 0:
		return t, nil
	case t.barred != nil:
		return t, t.barred
	}
	return t, badInput(fmt.Errorf("no flow named %q has run here%s", name, suggest.Hint(name, known)))
}

// warnOfService keeps a halt that $AGENTKIT_HOME has confined from passing for one of the whole machine.
func warnOfService(t targets) {
	if home.Chosen() && home.ServiceInstalled() && !slices.Contains(t.homes, home.Service) {
		fmt.Fprintln(os.Stderr, "the installed service was NOT halted, since AGENTKIT_HOME is set; unset it to reach the service")
	}
}
