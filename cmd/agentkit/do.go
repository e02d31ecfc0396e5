package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"agentkit/core"
	"agentkit/core/client"
	"agentkit/core/gate"
)

func doVerb() *cobra.Command {
	var task client.Task
	own := ownFlow{needs: core.PlannerKind}
	verb := picksFlow(&cobra.Command{
		Use:     "do GOAL",
		Short:   "Have a model work a goal out, and perhaps save it as a skill",
		Example: `  agentkit do "if the room is over 30 C, turn the fan on" -f dataflow.yml --sim --save heat`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if task.Goal = strings.TrimSpace(strings.Join(args, " ")); task.Goal == "" {
				return badInput(errors.New("the goal is empty"))
			}
			var outcome client.TaskOutcome
			err := own.use(cmd, func(ctx context.Context, c *client.Client) error {
				return attend(ctx, c, true, func(ctx context.Context, progress func(gate.Event)) (err error) {
					outcome, err = c.Do(ctx, task, progress)
					return err
				})
			})
			if outcome.Report == nil {
				return err
			}
			return afterVerdict(reportTask(cmd, task, outcome), err)
		},
	})
	verb.Flags().StringVar(&task.Save, "save", "", "if it passes, save it as the skill `ID`")
	verb.Flags().StringVar(&task.Planner, "planner", "", "the planner `NODE`, where the flow has several")
	own.addFlags(verb)
	return verb
}

// afterVerdict lets a verdict decide the exit code, and still tells of a flow that then failed.
func afterVerdict(verdict, flow error) error {
	if verdict == nil {
		return flow
	}
	if flow != nil {
		fmt.Fprintln(os.Stderr, "agentkit:", flow)
	}
	return verdict
}

func reportTask(cmd *cobra.Command, task client.Task, outcome client.TaskOutcome) error {
	var result map[string]json.RawMessage
	if err := json.Unmarshal(outcome.Report, &result); err != nil {
		return err
	}
	outcome.Report = nil
	more, err := json.Marshal(outcome)
	if err == nil {
		err = json.Unmarshal(more, &result)
	}
	whole, wholeErr := json.Marshal(result)
	if err := errors.Join(err, wholeErr); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, usageLine(outcome.Usage))
	if outcome.Answer != "" && !wantsJSON(cmd) {
		for line := range strings.Lines(outcome.Answer) {
			fmt.Println(inertLine(strings.TrimRight(line, "\r\n")))
		}
	}
	switch err := reportVerdict(cmd, whole); {
	case err != nil && task.Save != "":
		fmt.Fprintln(os.Stderr, "only a run that passes is saved")
		return err
	case err != nil:
		return err
	case outcome.NotSaved != "":
		return fmt.Errorf("the task passed, but skill %q was not saved: %s", task.Save, outcome.NotSaved)
	case outcome.Skill != nil:
		return offerProposal(cmd, *outcome.Skill)
	}
	return nil
}

func usageLine(u client.Usage) string {
	line := fmt.Sprintf("%d tokens", u.Tokens)
	if u.Estimated {
		line = "about " + line
	}
	if u.Requests > 0 {
		line += fmt.Sprintf(" (the planner: %d in, %d out, %d requests)", u.Input, u.Output, u.Requests)
	}
	return line
}
