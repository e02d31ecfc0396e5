package main

import (
	"cmp"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"agentkit/core"
	"agentkit/core/client"
	"agentkit/core/library"
	"agentkit/core/skill"
	"agentkit/internal/home"
)

func skillListVerb() *cobra.Command {
	var file string
	verb := picksFlow(&cobra.Command{
		Use:   "list",
		Short: "List the skills of the running flow, or else of dataflow.yml",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			entries, err := skillEntries(cmd, file)
			if err != nil {
				return err
			}
			if len(entries) == 0 {
				return report(cmd, []library.Entry{}, "there are no skills; they go in skills/ beside the dataflow file")
			}
			rows := [][]string{{"SKILL", "TRIGGER", "NEXT", "ABOUT"}}
			for _, entry := range entries {
				next := "-"
				if entry.Next != nil {
					next = entry.Next.Local().Format(time.DateTime)
				}
				rows = append(rows, []string{cmp.Or(entry.ID, "?"), inertLine(cmp.Or(entry.Trigger, "-")), next, inertLine(aboutSkill(entry))})
			}
			return report(cmd, entries, table("", rows))
		},
	})
	verb.Flags().StringVarP(&file, "file", "f", "", "list the skills of the flow in `FILE`")
	return verb
}

func skillEntries(cmd *cobra.Command, file string) (entries []library.Entry, err error) {
	if file == "" {
		running, err := pickFlow(cmd)
		if err == nil {
			err = withClient(cmd.Context(), running, connectWait, func(c *client.Client) (err error) {
				entries, err = c.Skills(cmd.Context())
				return err
			})
		}
		if !errors.Is(err, home.ErrNotRunning) || flowName(cmd) != "" {
			return entries, err
		}
	}
	skills, err := skillsBeside(cmp.Or(file, defaultFile))
	if err != nil {
		return nil, err
	}
	defer skills.Close()
	return skills.List(), nil
}

// skillsBeside opens the skills of a flow that need not be running.
func skillsBeside(flowFile string) (*library.Library, error) {
	flow, err := loadFlow(flowFile)
	if err != nil {
		return nil, err
	}
	stateDir := ""
	if state, err := home.Find(); err == nil {
		stateDir = state.Flow(flow.Name).SkillState()
	}
	return openSkills(core.SkillsDir(flow.File), stateDir, core.Offered(flow)), nil
}

func openSkills(dir, stateDir string, known skill.Known) *library.Library {
	return library.Open(library.Config{Dir: dir, StateDir: stateDir, Known: func() skill.Known { return known }, Log: func(string, string) {}})
}

// aboutSkill puts what the owner has to see to before a skill's description.
func aboutSkill(entry library.Entry) string {
	about := cmp.Or(entry.Description, entry.Name)
	if entry.Error != "" {
		about = "BROKEN: " + entry.Error
	} else if entry.NeedsPerson != "" {
		about = "NEEDS A PERSON: " + entry.NeedsPerson
	}
	if entry.Unaccepted {
		about = "NOT ACCEPTED: " + about
	}
	if entry.Proposal != "" {
		about = "CHANGE PROPOSED: " + about
	}
	return about
}
