package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentkit/core/journal"
	runreport "agentkit/core/report"
)

func runsCompareVerb() *cobra.Command {
	var all bool
	verb := &cobra.Command{
		Use:   "compare A B",
		Short: "Show what changed from one run of a case to another, and whether their environments differ",
		Long: `Show what changed from one run of a case to another, and whether their environments differ.

A and B are each a run's id, the start of one, or the JSON file or folder that "skill run --report" wrote.`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeRuns(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			a, errA := runreport.RunIn(args[0])
			b, errB := runreport.RunIn(args[1])
			if err := cmp.Or(errA, errB); err != nil {
				return badInput(err)
			}
			return withJournal(cmd, func(_ *journal.Journal, view journal.View) error {
				comparison, err := runreport.Compare(view, a, b, all)
				if err != nil {
					return aboutRunID(err)
				}
				return report(cmd, comparison, tellComparison(comparison))
			})
		},
	}
	verb.Flags().BoolVar(&all, "all", false, "also list values that differ in every run, such as times and ids")
	return verb
}

func tellComparison(c *runreport.Comparison) string {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(inertLine(fmt.Sprintf(format, args...)) + "\n") }
	side := func(name string, s runreport.Side) []string {
		took := "-" // for a run with no end
		if s.DurationMS > 0 {
			took = roughMS(s.DurationMS)
		}
		return []string{name, s.Run, s.Start.Format(time.DateTime), cmp.Or(s.Skill, s.Action), took, s.Verdict, s.Reason}
	}
	text.WriteString(inertTable("", [][]string{side("A", c.A), side("B", c.B)}) + "\n")
	if !c.SameCase {
		line("These are NOT runs of the same case, so steps match only by their names.")
	}
	line("verdict: %s", fromTo(c.A.Verdict, c.B.Verdict))

	line("environment: %s", c.Environment.State)
	for _, d := range c.Environment.Differences {
		line("  %s: %s", strings.TrimSuffix(strings.ReplaceAll(d.What, "_", " ")+" of "+d.Of, " of "), fromTo(d.A, d.B))
	}
	for _, note := range c.Environment.Notes {
		line("  %s", note)
	}
	if len(c.Inputs) > 0 {
		line("inputs:")
	}
	for _, v := range c.Inputs {
		line("  %s", tellValue(v))
	}
	for _, part := range []struct {
		title   string
		changes []runreport.StepChange
	}{{"assertions:", c.Assertions}, {"steps:", c.Steps}} {
		if len(part.changes) > 0 {
			line("%s", part.title)
		}
		for _, change := range part.changes {
			for _, fact := range tellChange(change) {
				line("  %s", fact)
			}
		}
	}
	for _, missing := range c.Missing {
		line("not compared: %s", missing)
	}
	if c.Omitted > 0 {
		line("not listed: %s", plural(c.Omitted, "more change"))
	}
	if c.Volatile > 0 {
		line("not listed: %s, which --all shows", plural(c.Volatile, "volatile value"))
	}
	line("unchanged: %s", plural(c.Unchanged, "step"))
	return text.String()
}

// tellChange returns a line for the step, and an indented one for each detail.
func tellChange(change runreport.StepChange) []string {
	a, b, either := change.A, change.B, cmp.Or(change.B, change.A)
	title := change.Step
	if change.What != "" {
		title += " (" + change.What + ")"
	}
	var facts []string
	if change.Change == runreport.Changed {
		if a.Round > 0 {
			title += ", round " + fromTo(fmt.Sprint(a.Round), fmt.Sprint(b.Round))
		}
		title = "~ " + title + ": " + fromTo(a.Outcome, b.Outcome)
		if a.Attempts != b.Attempts {
			facts = append(facts, fmt.Sprintf("attempts: %d -> %d", a.Attempts, b.Attempts))
		}
		if change.Timing {
			facts = append(facts, fmt.Sprintf("took: %s -> %s", roughMS(a.DurationMS), roughMS(b.DurationMS)))
		}
	} else {
		title = tellLone(title, change)
	}
	if a == nil || b == nil || a.Outcome != b.Outcome {
		if either.Expected != "" && (a == nil || b == nil || a.Expected == b.Expected) {
			facts = append(facts, "expected: "+either.Expected)
		}
		if a != nil && a.Error != "" {
			facts = append(facts, "error in A: "+a.Error)
		}
		if b != nil && b.Error != "" {
			facts = append(facts, "error in B: "+b.Error)
		}
	}
	for _, v := range change.Values {
		facts = append(facts, tellValue(v))
	}
	if change.ValuesOmitted > 0 {
		facts = append(facts, "and "+plural(change.ValuesOmitted, "more value"))
	}
	for i, fact := range facts {
		facts[i] = "    " + fact
	}
	return append([]string{title}, facts...)
}

func tellLone(title string, change runreport.StepChange) string {
	sign, where, side := "+", "B", change.B
	if side == nil {
		sign, where, side = "-", "A", change.A
	}
	if change.Times > 1 {
		title += fmt.Sprintf(", %d rounds", change.Times)
	} else if side.Round > 0 {
		title += fmt.Sprintf(", round %d", side.Round)
	}
	return fmt.Sprintf("%s %s: %s, only in %s", sign, title, side.Outcome, where)
}

func tellValue(v runreport.ValueChange) string {
	show := func(value json.RawMessage) string { return cmp.Or(string(value), "(none)") }
	return fmt.Sprintf("%s: %s -> %s", v.Path, show(v.A), show(v.B))
}

func fromTo(a, b string) string {
	if a == b {
		return a
	}
	return a + " -> " + b
}

func roughMS(ms float64) string { return roughDuration(time.Duration(ms * float64(time.Millisecond))) }
