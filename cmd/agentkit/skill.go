package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/gate"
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
	var own ownFlow
	verb := picksFlow(&cobra.Command{
		Use:               "run FILE-or-ID [key=value ...]",
		Short:             "Run a skill, showing each step; Esc or Ctrl-C cancels",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeFromFlow(listSkills),
		RunE: func(cmd *cobra.Command, args []string) error {
			request := client.SkillRun{ID: args[0], Arguments: client.Arguments{Fields: args[1:], Params: json.RawMessage(inputs)}}
			_, err := request.Tree()
			if ext := strings.ToLower(filepath.Ext(args[0])); err == nil && (ext == ".yml" || ext == ".yaml" || filepath.Base(args[0]) != args[0]) {
				request.File, err = filepath.Abs(args[0])
			}
			if err != nil {
				return err
			}
			var result json.RawMessage
			err = own.use(cmd, func(ctx context.Context, c *client.Client) error {
				err := attend(ctx, c, true, func(ctx context.Context, progress func(gate.Event)) (err error) {
					result, err = c.RunSkill(ctx, request, progress)
					return err
				})
				if result != nil {
					tellOfRepairs(ctx, c, request)
				}
				return err
			})
			if result == nil {
				return err
			}
			return afterVerdict(reportVerdict(cmd, result), err)
		},
	})
	verb.Flags().StringVar(&inputs, "params", "", "the inputs as a `JSON` object")
	own.addFlags(verb)
	return verb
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
