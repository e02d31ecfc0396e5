package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/gate"
	runreport "agentkit/core/report"
	"agentkit/internal/version"
)

func skillVerb() *cobra.Command {
	verb := &cobra.Command{
		Use:   "skill",
		Short: "Run, list, check, accept and record skills",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	for _, sub := range []*cobra.Command{skillRunVerb(), skillListVerb(), skillCheckVerb(), skillAcceptVerb(), skillRejectVerb(), skillRecordVerb()} {
		explainArgs(sub)
		verb.AddCommand(sub)
	}
	return verb
}

func skillRunVerb() *cobra.Command {
	var inputs string
	var builds []string
	var own ownFlow
	var account caseReport
	run := func(cmd *cobra.Command, args []string) (result json.RawMessage, err error) {
		request, err := skillRequest(args, inputs, builds)
		if err != nil {
			return nil, err
		}
		if request.ForReport = account.files != nil; own.wanted() && request.AsksMachines() {
			version.Identify() // now, so that the first step does not miss what the nodes send while the binary is read
		}
		err = own.use(cmd, func(ctx context.Context, c *client.Client) error {
			interrupted := false
			err := attend(ctx, c, true, func(ctx context.Context, progress func(gate.Event)) (err error) {
				result, err = c.RunSkill(ctx, request, account.follow(progress))
				interrupted = ctx.Err() != nil
				return err
			})
			if result != nil {
				tellOfRepairs(ctx, c, request)
			}
			account.analyze(ctx, c, result, interrupted)
			return err
		})
		return result, err
	}
	verb := picksFlow(&cobra.Command{
		Use:               "run FILE-or-ID [key=value ...]",
		Short:             "Run a skill, showing each step; Esc or Ctrl-C cancels",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeFromFlow(listSkills),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := account.begin(cmd, own.wanted(), args[0]); err != nil {
				return err
			}
			result, err := run(cmd, args)
			err = errors.Join(err, account.finish(result, err))
			if result == nil {
				return err
			}
			return afterVerdict(reportVerdict(cmd, result), err)
		},
	})
	verb.Flags().StringVar(&inputs, "params", "", "the inputs as a `JSON` object")
	verb.Flags().StringArrayVar(&builds, "expect-build", nil, "fail unless every machine, or one, runs this `[MACHINE=]BUILD`: a file, a SHA-256 or a commit")
	account.addFlags(verb)
	own.addFlags(verb)
	return verb
}

func skillRequest(args []string, inputs string, builds []string) (request client.SkillRun, err error) {
	request = client.SkillRun{ID: args[0], Arguments: client.Arguments{Fields: args[1:], Params: json.RawMessage(inputs)}}
	if _, err := request.Tree(); err != nil {
		return request, err
	}
	if request.Builds, err = runreport.ParseExpectations(builds); err != nil {
		return request, badInput(fmt.Errorf("--expect-build: %w", err))
	}
	if ext := strings.ToLower(filepath.Ext(args[0])); ext == ".yml" || ext == ".yaml" || filepath.Base(args[0]) != args[0] {
		request.File, err = filepath.Abs(args[0])
	}
	return request, err
}

// tellOfRepairs says what a run has left for the owner to see to.
func tellOfRepairs(ctx context.Context, c *client.Client, request client.SkillRun) {
	ctx, cancel := context.WithTimeout(ctx, connectWait)
	defer cancel()
	entries, _ := c.Skills(ctx) // `skill list` tells the same, and the verdict matters more.
	for _, entry := range entries {
		if entry.ID != request.ID && entry.File != request.File {
			continue
		}
		if entry.Proposal != "" {
			fmt.Fprintf(os.Stderr, "A change to %[1]s is proposed in %[2]s. See it with `agentkit skill accept --dry-run %[1]s`.\n", entry.ID, entry.Proposal)
		}
		if entry.NeedsPerson != "" {
			fmt.Fprintf(os.Stderr, "Skill %s needs a person: %s\n", entry.ID, inertLine(entry.NeedsPerson))
		}
	}
}

// reportVerdict prints a run's result, and fails unless it passed.
func reportVerdict(cmd *cobra.Command, result json.RawMessage) error {
	var run struct {
		Run, Reason string
		Verdict     gate.Verdict
	}
	if err := json.Unmarshal(result, &run); err != nil {
		return err
	}
	text := fmt.Sprintf("%s (run %s)", run.Verdict, run.Run)
	if run.Reason != "" {
		text += ": " + inertLine(run.Reason)
	}
	if err := report(cmd, result, text); err != nil || run.Verdict == gate.Pass {
		return err
	}
	if run.Verdict == gate.Fail {
		return reported{catalog.Errorf(catalog.Fatal, "%s", text)}
	}
	return reported{catalog.Errorf(catalog.Unknown, "%s", text)}
}

func listSkills(ctx context.Context, c *client.Client, args []string) (words []string) {
	if len(args) > 0 {
		return nil
	}
	entries, _ := c.Skills(ctx)
	for _, entry := range entries {
		words = append(words, cobra.CompletionWithDesc(entry.ID, entry.Name))
	}
	return words
}
