package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentkit/core"
	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	"agentkit/internal/home"
)

// ownFlow holds the flags by which a verb starts a flow for its own duration.
type ownFlow struct {
	file  string
	kinds []string
	sim   bool
	allow []string
	// needs is a kind that is added to the flow if it has no such node.
	needs string
	// configs holds, by kind, the config of a node that --with starts.
	configs map[string]any
	// family, if not "", takes the place of "with" in the name of a flow that --with starts, and lets several run at once.
	family string
}

func (o *ownFlow) addFlags(verb *cobra.Command) {
	verb.Flags().StringVarP(&o.file, "file", "f", "", "start the flow in `FILE` just for this command")
	verb.Flags().StringSliceVar(&o.kinds, "with", nil, "start one node of each `KIND,...` just for this command")
	verb.Flags().BoolVar(&o.sim, "sim", false, "with -f or --with: use the simulated board")
	verb.Flags().StringArrayVar(&o.allow, "allow", nil, "with -f or --with: add a `GLOB` to policy.allow")
}

// use gives work a client of the verb's own flow, or else of the running one.
func (o *ownFlow) use(cmd *cobra.Command, work func(context.Context, *client.Client) error) error {
	connect := func(ctx context.Context, flow home.Flow) error {
		return withClient(ctx, flow, connectWait, func(c *client.Client) error { return work(ctx, c) })
	}
	if err := o.check(cmd); err != nil {
		return err
	} else if o.wanted() {
		return o.run(cmd.Context(), func(ctx context.Context, _ *core.Core, flow home.Flow) error { return connect(ctx, flow) })
	}
	flow, err := pickFlow(cmd)
	if err != nil {
		return err
	}
	return connect(cmd.Context(), flow)
}

func (o *ownFlow) wanted() bool { return o.file != "" || len(o.kinds) > 0 }

func (o *ownFlow) check(cmd *cobra.Command) error {
	switch own := o.wanted(); {
	case o.file != "" && len(o.kinds) > 0, own && flowName(cmd) != "":
		return badInput(errors.New("give only one of -f, --with and --flow"))
	case !own && o.sim:
		return badInput(errors.New("--sim needs -f or --with: a running flow keeps the board that it was started on"))
	case !own && len(o.allow) > 0:
		return badInput(errors.New("--allow needs -f or --with: a running flow keeps the policy that it was started with"))
	}
	return nil
}

// run starts the verb's own flow, for as long as work takes.
func (o *ownFlow) run(ctx context.Context, work func(context.Context, *core.Core, home.Flow) error) error {
	flow, err := o.load()
	if err != nil {
		return err
	}
	for _, glob := range o.allow {
		rule := graph.Rule{Action: glob}
		if err := rule.Check(); err != nil {
			return badInput(fmt.Errorf("--allow: %w", err))
		}
		flow.Policy.Allow = append(flow.Policy.Allow, rule)
	}
	state, err := home.Find()
	if err != nil {
		return err
	}
	if o.family != "" && o.file == "" {
		release, err := nameApart(ctx, state, flow, o.family+"-"+o.kinds[0])
		if err != nil {
			return err
		}
		defer release()
	}
	var workErr error
	config := core.Config{Flow: flow, Home: state, Sim: o.sim, Show: func(line logs.Line) {
		if line.AtLeast(logs.Warn) || line.Level == logs.Stderr {
			fmt.Fprintln(os.Stderr, line.Format(time.TimeOnly, 0))
		}
	}}
	err = runFlow(ctx, config, func(ctx context.Context, running *core.Core) {
		workErr = work(ctx, running, state.Flow(flow.Name))
	})
	switch {
	case err == nil:
		return workErr
	case exitCode(err) == exitBadInput:
		return err
	case workErr != nil && exitCode(workErr) == exitInconclusive:
		return errors.Join(workErr, err) // the flow's failure must not hide that the work may have been done
	}
	return catalog.Errorf(catalog.Fatal, "%v", err)
}

// maxApart is how many flows may share the stem of their names.
const maxApart = 64

// nameApart gives a flow the first of STEM, STEM-2 and so on that is free, and keeps
// others that start at the same moment from choosing it.
func nameApart(ctx context.Context, state home.Home, flow *graph.Flow, stem string) (release func(), err error) {
	for n := 1; n <= maxApart; n++ {
		if flow.Name = stem; n > 1 {
			flow.Name = fmt.Sprintf("%s-%d", stem, n)
		}
		if candidate := state.Flow(flow.Name); !candidate.Running() {
			if release, err = candidate.NameLock().Take(ctx); !errors.Is(err, home.ErrHeld) {
				return release, err
			}
		}
	}
	return nil, fmt.Errorf("%d flows named %s are running, which is the limit; end one with `agentkit stop --flow NAME`", maxApart, stem)
}

func (o *ownFlow) load() (*graph.Flow, error) {
	if o.file != "" {
		return loadFlowFor(o.sim, o.file, o.needed()...)
	}
	var nodes []map[string]any
	for _, kind := range o.kinds {
		node := map[string]any{"id": kind, "kind": kind}
		if config := o.configs[kind]; config != nil {
			node["config"] = config
		}
		nodes = append(nodes, node)
	}
	text, err := json.Marshal(map[string]any{"name": "with-" + o.kinds[0], "nodes": nodes})
	if err != nil {
		return nil, err
	}
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "agentkit-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, defaultFile)
	if err := os.WriteFile(file, text, 0o600); err != nil {
		return nil, err
	}
	flow, problems := graph.Load(file, builtInKinds(), o.needed()...)
	if problems.Failed() {
		for i := range problems {
			problems[i].File, problems[i].Line = "--with", 0
		}
		return nil, problems
	}
	for _, node := range flow.Nodes {
		node.Dir = here
	}
	flow.File = filepath.Join(here, defaultFile) // its skills are those of this folder
	return flow, nil
}

func (o *ownFlow) needed() []string { return strings.Fields(o.needs) }
