package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"agentkit/core/client"
	"agentkit/core/library"
	"agentkit/core/skill"
	"agentkit/internal/home"
	"agentkit/internal/terminal"
)

func skillAcceptVerb() *cobra.Command {
	var dryRun bool
	verb := decidesOnSkill(&cobra.Command{
		Use:   "accept ID",
		Short: "Show a learned skill or a repair, and put it to use",
	}, func(cmd *cobra.Command, skills *library.Library, id string) error {
		p, err := skills.Waiting(id)
		if err != nil {
			return err
		}
		result := struct {
			library.Proposal
			Accepted bool   `json:"accepted"`
			Previous string `json:"previous,omitempty"`
		}{Proposal: p, Accepted: !dryRun}
		text := describeProposal(p)
		if !dryRun {
			if result.Previous, err = p.Accept(); err != nil {
				return err
			}
			text += "\n" + acceptedLine(p, result.Previous)
			if s, _ := skills.Find(id); s != nil && s.Unaccepted {
				text += "\nThat was a repair. The skill itself is not accepted yet: run this command again."
			}
		}
		return report(cmd, result, text)
	})
	verb.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "only show it")
	return verb
}

func skillRejectVerb() *cobra.Command {
	return decidesOnSkill(&cobra.Command{
		Use:   "reject ID",
		Short: "Drop a repair or a learned skill that is not accepted",
	}, func(cmd *cobra.Command, skills *library.Library, id string) error {
		moved, err := skills.Reject(id)
		if err != nil {
			return err
		}
		result, text := map[string]any{"skill_id": id, "rejected": true}, fmt.Sprintf("rejected the new version of %s; the skill is as it was", id)
		if moved != "" {
			result["previous"], text = moved, fmt.Sprintf("rejected %s, and moved it to %s", id, moved)
		}
		return report(cmd, result, text)
	})
}

// decidesOnSkill makes a verb that works on the files of the skills that `skill list` shows.
func decidesOnSkill(verb *cobra.Command, run func(cmd *cobra.Command, skills *library.Library, id string) error) *cobra.Command {
	var file string
	verb.Args, verb.ValidArgsFunction = cobra.ExactArgs(1), completeFromFlow(listSkills)
	verb.RunE = func(cmd *cobra.Command, args []string) error {
		skills, err := skillFolder(cmd, file)
		if err != nil {
			return err
		}
		defer skills.Close()
		return run(cmd, skills, args[0])
	}
	verb.Flags().StringVarP(&file, "file", "f", "", "take the skills of the flow in `FILE`")
	return picksFlow(verb)
}

func skillFolder(cmd *cobra.Command, file string) (*library.Library, error) {
	if file == "" {
		var entries []library.Entry
		var known skill.Known
		running, err := pickFlow(cmd)
		if err == nil {
			err = withClient(cmd.Context(), running, connectWait, func(c *client.Client) (err error) {
				if entries, err = c.Skills(cmd.Context()); err == nil {
					known, err = c.Offered(cmd.Context())
				}
				return err
			})
		}
		switch {
		case err == nil && len(entries) == 0:
			return nil, badInput(fmt.Errorf("flow %q has no skills; name another with -f FILE", running.Name))
		case err == nil:
			return openSkills(filepath.Dir(entries[0].File), "", known), nil
		case !errors.Is(err, home.ErrNotRunning) || flowName(cmd) != "":
			return nil, err
		}
	}
	return skillsBeside(cmp.Or(file, defaultFile))
}

// describeProposal returns the skill or the diff, and then the warnings, where they are seen last.
func describeProposal(p library.Proposal) string {
	var text strings.Builder
	if p.Why != "" {
		fmt.Fprintf(&text, "A new version of %s: %s\n\n", p.ID, inertLine(p.Why))
	}
	for line := range strings.Lines(cmp.Or(p.Diff, p.Text)) {
		text.WriteString(inertLine(strings.TrimRight(line, "\r\n")) + "\n")
	}
	if len(p.Warnings) > 0 {
		text.WriteString("\n")
	}
	for _, warning := range p.Warnings {
		text.WriteString("warning: " + inertLine(warning) + "\n")
	}
	return text.String()
}

func acceptedLine(p library.Proposal, previous string) string {
	if previous == "" {
		return "accepted " + p.ID
	}
	return fmt.Sprintf("accepted the new version of %s; the old one is in %s", p.ID, previous)
}

// offerProposal shows a proposal on stderr. At a terminal it asks whether to accept it, and else says how.
func offerProposal(cmd *cobra.Command, p library.Proposal) error {
	fmt.Fprintf(os.Stderr, "\n%s\nSaved as %s\n", describeProposal(p), p.File)
	if !terminal.Attended() || !confirms(cmd, "Accept it, so that it runs with your rights? [y]es, [N]o:") {
		state := "it runs with the planner's rights, and no trigger starts it"
		if p.Diff != "" {
			state = "the old version stays in use"
		}
		fmt.Fprintf(os.Stderr, "Accept it with `agentkit skill accept %s`. Until then %s.\n", p.ID, state)
		return nil
	}
	previous, err := p.Accept()
	if err == nil {
		fmt.Fprintln(os.Stderr, acceptedLine(p, previous))
	}
	return err
}

// confirms takes anything but a clear yes for a no.
func confirms(cmd *cobra.Command, question string) bool {
	terminal.Discard()
	fmt.Fprint(os.Stderr, question+" ")
	for cmd.Context().Err() == nil {
		input, err := terminal.Read(keyPoll)
		if input.Entered {
			return strings.EqualFold(input.Line, "y") || strings.EqualFold(input.Line, "yes")
		} else if err != nil {
			break
		}
	}
	fmt.Fprintln(os.Stderr)
	return false
}
