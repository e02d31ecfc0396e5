package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"agentkit/core"
	"agentkit/core/catalog"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/record"
	"agentkit/internal/home"
	"agentkit/nodes"
)

func replayVerb() *cobra.Command {
	var (
		flowFile, speed string
		check           bool
		comparison      record.Comparison
	)
	options := record.Options{Contained: nodes.Contained}
	verb := readsRecording(&cobra.Command{
		Use:   "replay RECORDING",
		Short: "Run a flow with a recording in place of some nodes",
		Long: `Run a flow with a recording in place of its sources, and of the nodes in --replace.

Unless --real is given, the flow has a simulated board and a state folder of its own, and
built-in nodes that would reach beyond them are not started. Your own programs do run.
With --check, it exits with 1 if an output differs from the recording, and with 3 if it cannot tell.`,
		Example: "  agentkit replay morning.akrec --speed 10\n  agentkit replay morning.akrec --check --speed max",
		Args:    cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, file *record.File, _ []string) (err error) {
		if options.Speed, err = record.ParseSpeed(speed); err != nil {
			return badInput(fmt.Errorf("--speed: %w", err))
		}
		if check {
			options.Check = &comparison
		} else if cmd.Flags().Changed("ignore") || cmd.Flags().Changed("tolerance") {
			return badInput(errors.New("--ignore and --tolerance need --check"))
		}
		flow, problems := readerFor(!options.Real)(flowFile)
		if problems.Failed() {
			return problems
		}
		plan, err := record.Plan(flow, file, options)
		if err != nil && !file.Summary.Complete && file.Summary.Messages == 0 {
			return catalog.Errorf(catalog.Unknown, "there is nothing to replay: %v", file.Summary.Gaps[0])
		} else if err != nil {
			return badInput(err)
		}
		for _, warning := range problems {
			if warning.Node == "" || plan.Runs(warning.Node) {
				fmt.Fprintln(os.Stderr, warning)
			}
		}
		result, err := replay(cmd, plan, file.Summary, options.Real, flow)
		if result == nil {
			return err
		}
		return cmp.Or(report(cmd, result, describeReplay(result)), err, verdictOf(result))
	})
	flags := verb.Flags()
	flags.StringVarP(&flowFile, "file", "f", defaultFile, "the flow's `FILE`")
	flags.StringSliceVar(&options.Replace, "replace", nil, "play the recording in place of these `NODE,...`, beside the sources")
	flags.StringSliceVar(&options.Keep, "keep", nil, "run these `NODE,...` though they would be replaced or left out")
	flags.StringVar(&speed, "speed", "1", "a `FACTOR` of the recorded pace, or max for as fast as possible")
	flags.BoolVar(&options.Real, "real", false, "drive real hardware and reach the outside world, as run does")
	flags.BoolVar(&check, "check", false, "compare what the nodes send with the recording")
	flags.StringArrayVar(&comparison.Ignore, "ignore", nil, "with --check: spare a `NAME`: NODE, NODE/OUTPUT, NODE/OUTPUT.FIELD or NODE/OUTPUT@METADATA")
	flags.Float64Var(&comparison.Tolerance, "tolerance", 0, "with --check: let numbers differ by this `AMOUNT`")
	return verb
}

// replay may return a result beside an error, since a node that fails does not end it.
func replay(cmd *cobra.Command, plan *record.Replay, summary *record.Summary, onHardware bool, written *graph.Flow) (result *record.Result, err error) {
	state, err := home.Find()
	if err != nil {
		return nil, err
	}
	config := core.Config{
		Flow: plan.Flow, Home: state, Outer: state, Sim: !onHardware, NoSkills: true, Show: consoleBeside(cmd, written),
		BeforeLaunch: func(ctx context.Context, running *core.Core) error {
			supervisor, conn := running.Engine()
			return plan.Attach(ctx, supervisor, conn)
		},
	}
	if !onHardware {
		var release func()
		if config.Home, release, err = state.ForReplay(cmd.Context()); err != nil {
			return nil, err
		}
		defer release()
		// Or a program that calls agentkit would work the real flow.
		for _, node := range plan.Flow.Nodes {
			node.Env = maps.Collect(maps.All(node.Env))
			node.Env["AGENTKIT_HOME"] = string(config.Home)
		}
	}
	fmt.Fprint(os.Stderr, describePlan(plan, summary, config))
	var failure error
	err = runFlow(cmd.Context(), config, func(ctx context.Context, running *core.Core) {
		played := plan.Play(ctx)
		running.Stop()
		<-running.Ended()
		result, failure = plan.Result(context.WithoutCancel(ctx))
		if played != nil {
			result, failure = nil, played
		}
	})
	return result, errors.Join(failure, err)
}

func describePlan(plan *record.Replay, summary *record.Summary, config core.Config) string {
	where := " on REAL hardware"
	if config.Sim {
		where = " on a SIMULATED board, with AGENTKIT_HOME=" + string(config.Home)
	}
	text := fmt.Sprintf("%s: replaying %s%s\n", plan.Flow.Name, strings.Join(plan.Replaced, ", "), where)
	if summary.Flow != plan.Flow.Name && summary.Flow != "" {
		text += fmt.Sprintf("the recording is of another flow, %s\n", inertLine(summary.Flow))
	}
	for _, node := range plan.LeftOut {
		text += fmt.Sprintf("%s is not started, since %s; --keep %[1]s starts it\n", node.Node, node.Why)
	}
	if len(plan.Programs) > 0 && config.Sim {
		text += "programs are not confined to that board: " + strings.Join(plan.Programs, ", ") + "\n"
	}
	for _, source := range plan.Silent {
		text += source + " is not in the recording, and stays silent\n"
	}
	return text + listGaps(summary)
}

func describeReplay(r *record.Result) string {
	var text strings.Builder
	fmt.Fprintf(&text, "replayed %d messages in %.1fs", r.Messages, r.Seconds)
	if r.LagSeconds >= 0.5 {
		fmt.Fprintf(&text, ", up to %.1fs behind the pace asked for", r.LagSeconds)
	}
	if !r.Finished {
		text.WriteString(", and was stopped before the end")
	}
	text.WriteString("\n" + listDrops("the replay", r.Dropped))
	if r.Judgement == nil {
		return text.String()
	}
	for _, o := range r.Outputs {
		fmt.Fprintf(&text, "%s: %s: %s\n", inertLine(o.Source), o.Verdict, tallyOf(o))
		for _, d := range o.Differences {
			fmt.Fprintf(&text, "  %s\n", inertLine(d.String()))
		}
		if o.Reason != "" {
			fmt.Fprintf(&text, "  %s\n", inertLine(o.Reason))
		}
	}
	if len(r.Unrecorded) > 0 {
		fmt.Fprintf(&text, "not recorded, so not compared: %s\n", strings.Join(r.Unrecorded, ", "))
	}
	for _, reason := range r.Reasons {
		fmt.Fprintln(&text, inertLine(reason))
	}
	return text.String() + r.Verdict
}

func tallyOf(o record.Outcome) string {
	text := fmt.Sprintf("%d of %d the same", o.Recorded-o.Missing-o.Different, o.Recorded)
	for i, n := range []uint64{o.Different, o.Missing, o.Extra} {
		if n > 0 {
			text += fmt.Sprintf(", %d %s", n, []string{"different", "missing", "extra"}[i])
		}
	}
	return text
}

func verdictOf(r *record.Result) error {
	switch {
	case r.Judgement == nil || r.Verdict == record.Pass:
		return nil
	case r.Verdict == record.Inconclusive:
		return reported{catalog.Errorf(catalog.Unknown, "the check is inconclusive")}
	}
	return reported{errors.New("the check failed")}
}
