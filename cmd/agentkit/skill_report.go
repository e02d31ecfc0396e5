package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/gate"
	"agentkit/core/journal"
	runreport "agentkit/core/report"
	"agentkit/internal/home"
	"agentkit/internal/secret"
)

// firstAI is what --hypotheses holds when it names no node. No id can be this.
const firstAI = "."

// caseReport writes the files of `skill run --report`. Without that flag it does nothing.
type caseReport struct {
	paths   []string
	analyst string

	files  runreport.Files
	ending runreport.Ending
	// state is "" if the folder of the journal is not known.
	state home.Home
	// run is from the first step that was heard of, for a run whose end is not.
	run atomic.Pointer[string]
	// analyzed is the report once a model was asked about it.
	analyzed *runreport.Report
}

func (r *caseReport) addFlags(verb *cobra.Command) {
	verb.Flags().StringArrayVar(&r.paths, "report", nil, "write a report to `PATH`: a .json file, an .xml file for JUnit, or a folder for both")
	verb.Flags().StringVar(&r.analyst, "hypotheses", "", "with --report: show the evidence to the model of the flow's first ai node, or of this `NODE`, and add its hypotheses")
	verb.Flags().Lookup("hypotheses").NoOptDefVal = firstAI
}

// begin proves that the files can be written, and sees that no earlier report can pass for this run's.
func (r *caseReport) begin(cmd *cobra.Command, ownFlow bool, skill string) (err error) {
	if r.paths == nil && r.analyst != "" {
		return badInput(errors.New("--hypotheses needs --report, which is where they go"))
	} else if r.paths == nil {
		return nil
	}
	// The run itself fails, and says why, if there is no state folder.
	if ownFlow {
		r.state, _ = home.Find()
	} else {
		r.state, _ = home.Target(flowName(cmd))
	}
	r.ending = runreport.Ending{Skill: skill, Start: time.Now()}
	unfinished := r.ending
	unfinished.Verdict, unfinished.Reason = journal.Inconclusive, "the command has not ended, or was killed; see `agentkit runs`"
	if r.files, err = runreport.FilesAt(r.paths); err == nil {
		err = r.files.Write(runreport.Bare(unfinished))
	}
	if err != nil {
		return badInput(fmt.Errorf("--report: %w", err))
	}
	return nil
}

func (r *caseReport) follow(progress func(gate.Event)) func(gate.Event) {
	return func(event gate.Event) {
		if event.Step != nil {
			r.run.CompareAndSwap(nil, &event.Step.Run)
		} else if event.Waiting != nil {
			r.run.CompareAndSwap(nil, &event.Waiting.Run)
		}
		progress(event)
	}
}

// read makes the report of a run with this result, which is nil if none came.
func (r *caseReport) read(result json.RawMessage, failure error) *runreport.Report {
	end := r.ending
	var heard struct{ Run, Verdict, Reason string }
	if json.Unmarshal(result, &heard) == nil {
		end.Run, end.Verdict, end.Reason = heard.Run, heard.Verdict, heard.Reason
	} else if run := r.run.Load(); run != nil {
		end.Run = *run
	} else if failure != nil && catalog.Classify(failure).Class == catalog.Unknown {
		end.Verdict, end.Reason = journal.Inconclusive, "it is not known whether the run began"
	}
	if failure != nil {
		// The core masks what it says, but the command's own errors quote its arguments.
		end.Error = secret.Open(r.state.Secrets()).Mask(failure.Error())
	}
	if end.Run == "" {
		return runreport.Bare(end)
	}
	j := journal.New(string(r.state))
	defer func() { _ = j.Close() }() // it was only read
	view, err := j.View(func(flow string) bool { return r.state.Flow(flow).Running() })
	if err != nil {
		fmt.Fprintln(os.Stderr, "agentkit: the report lacks the run's evidence:", err)
		return runreport.Bare(end)
	}
	return runreport.Make(view, end)
}

// analyze asks for hypotheses while the flow still runs. The report is on disk before the model is waited for.
func (r *caseReport) analyze(ctx context.Context, c *client.Client, result json.RawMessage, interrupted bool) {
	if r.analyst == "" || result == nil {
		return
	}
	r.analyzed = r.read(result, nil)
	_ = r.files.Write(r.analyzed) // finish does it again, and tells of a failure
	r.analyzed.Hypothesize(func(params json.RawMessage) (string, json.RawMessage, error) {
		if interrupted {
			return "", nil, errors.New("no model was asked, since the run was cancelled")
		}
		return askAnalyst(ctx, c, r.analyst, params)
	})
}

func askAnalyst(ctx context.Context, c *client.Client, node string, params json.RawMessage) (run string, result json.RawMessage, err error) {
	if node, err = findAnalyst(ctx, c, node); err != nil {
		return "", nil, err
	}
	fmt.Fprintf(os.Stderr, "asking %s.analyze for hypotheses\n", node)
	var outcome client.Outcome
	err = attend(ctx, c, false, func(ctx context.Context, progress func(gate.Event)) (err error) {
		outcome, err = c.Call(ctx, client.Call{Action: node + ".analyze", Arguments: client.Arguments{Params: params}}, progress)
		return err
	})
	if err == nil && outcome.Error != nil {
		err = outcome.Error
	}
	return outcome.Run, outcome.Result, err
}

// findAnalyst takes only a node of the kind ai, since another's analyze could do anything.
func findAnalyst(ctx context.Context, c *client.Client, wanted string) (string, error) {
	status, err := c.Status(ctx)
	if err != nil {
		return "", err
	}
	for _, node := range status.Nodes {
		if node.Kind == "ai" && (wanted == firstAI || wanted == node.ID) {
			return node.ID, nil
		}
	}
	if wanted == firstAI {
		return "", errors.New("the flow has no node of kind ai; add {id: ai, kind: ai}")
	}
	return "", fmt.Errorf("the flow has no node %q of kind ai", wanted)
}

// finish writes the report, whatever became of the run.
func (r *caseReport) finish(result json.RawMessage, failure error) error {
	if r.files == nil {
		return nil
	}
	written := r.read(result, failure)
	if a := r.analyzed; a != nil {
		written.Analysis, written.Hypotheses, written.Suggestions = a.Analysis, a.Hypotheses, a.Suggestions
	} else if r.analyst != "" {
		written.Analysis = &runreport.Analysis{Error: "no model was asked, since the run gave no result"}
	}
	if err := r.files.Write(written); err != nil {
		return fmt.Errorf("--report: %w", err)
	}
	for _, limit := range written.Limits {
		fmt.Fprintf(os.Stderr, "%-8s %s\n", "limit", inertLine(limit.Text))
	}
	if a := written.Analysis; a != nil && a.Error != "" {
		fmt.Fprintln(os.Stderr, "no hypotheses:", inertLine(a.Error))
	} else if a != nil {
		fmt.Fprintf(os.Stderr, "hypotheses of %s: %d kept, %d dropped\n", inertLine(a.Model), len(written.Hypotheses), a.Dropped)
	}
	fmt.Fprintf(os.Stderr, "%-8s %s\n", "report", strings.Join(r.files, ", "))
	return nil
}
