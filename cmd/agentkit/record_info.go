package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentkit/dataflow/record"
)

// completeRecording completes the first argument with the recordings in a folder.
func completeRecording(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return []string{record.Extension[1:]}, cobra.ShellCompDirectiveFilterFileExt
}

// readsRecording makes a verb whose first argument is a recording.
func readsRecording(verb *cobra.Command, run func(cmd *cobra.Command, file *record.File, args []string) error) *cobra.Command {
	verb.ValidArgsFunction = completeRecording
	verb.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := record.Open(args[0])
		if err != nil {
			return badInput(err)
		}
		defer file.Close()
		return run(cmd, file, args)
	}
	return verb
}

func recordInfoVerb() *cobra.Command {
	return readsRecording(&cobra.Command{
		Use:   "info RECORDING",
		Short: "Show what a recording holds, and what it lacks",
		Args:  cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, file *record.File, args []string) error {
		return reportSummary(cmd, args[0], file.Summary)
	})
}

func reportSummary(cmd *cobra.Command, path string, s *record.Summary) error {
	var text strings.Builder
	board, state := "", "complete"
	if s.Simulated {
		board = " on the SIMULATED board"
	}
	if !s.Complete {
		state = "INCOMPLETE, with " + plural(s.GapCount, "gap")
	}
	fmt.Fprintf(&text, "%s: %d messages in %.1fs, %s\n", path, s.Messages, s.Seconds, state)
	if !s.Began.IsZero() {
		fmt.Fprintf(&text, "flow %s%s, from %s\n", inertLine(s.Flow), board, s.Began.Local().Format(time.DateTime+" MST"))
	}
	rows := [][]string{{"OUTPUT", "TYPE", "MESSAGES", "BYTES", "MISSING"}}
	for _, o := range s.Outputs {
		missing := fmt.Sprint(o.Missing)
		if !o.Exact && o.Missing == 0 {
			missing = "unknown"
		} else if !o.Exact {
			missing = "at least " + missing
		}
		rows = append(rows, []string{o.Source, cmp.Or(o.Type, "-"), fmt.Sprint(o.Messages), fmt.Sprint(o.Bytes), missing})
	}
	text.WriteString(inertTable("", rows) + listGaps(s) + listDrops("the recorded flow", s.Dropped))
	return report(cmd, struct {
		File string `json:"file"`
		*record.Summary
	}{path, s}, text.String())
}

// listGaps gives a line each to the first gaps, and to a cut.
func listGaps(s *record.Summary) (text string) {
	const most = 20
	listed := 0
	for i, gap := range s.Gaps {
		if i < most || gap.Reason == record.Cut {
			text += fmt.Sprintf("gap at %.3fs: %s\n", gap.Seconds, inertLine(gap.String()))
			listed++
		}
	}
	if listed < s.GapCount {
		text += fmt.Sprintf("and %d more, which `agentkit record export` shows\n", s.GapCount-listed)
	}
	return text
}

func listDrops(where string, dropped map[string]uint64) (text string) {
	for _, input := range slices.Sorted(maps.Keys(dropped)) {
		text += fmt.Sprintf("in %s, input %s dropped %d of its messages\n", where, inertLine(input), dropped[input])
	}
	return text
}
