package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentkit/core/journal"
	"agentkit/internal/home"
	"agentkit/internal/suggest"
)

const (
	listedRuns = 20
	// listedReason is how many characters of a reason fit in the list.
	listedReason = 60
)

var runVerdicts = []string{journal.Pass, journal.Fail, journal.Inconclusive, journal.ManualReview}

func runsVerb() *cobra.Command {
	verb := listsRuns(&cobra.Command{
		Use:   "runs",
		Short: "List recorded runs, show one, compare two, or give daily figures",
	})
	verb.AddCommand(listsRuns(&cobra.Command{Use: "list", Short: "List recorded runs, newest first"}), runsShowVerb(), runsCompareVerb(), runsStatsVerb())
	for _, sub := range verb.Commands() {
		explainArgs(sub)
	}
	return verb
}

// withJournal lends the journal of the state folder, whether or not a flow runs.
func withJournal(cmd *cobra.Command, use func(*journal.Journal, journal.View) error) error {
	name, _ := cmd.Flags().GetString("flow") // `runs show` has no such flag
	state, err := home.Target(name)
	if err != nil {
		return err
	}
	j := journal.New(string(state))
	defer func() { _ = j.Close() }() // it was only read
	view, err := j.View(func(flow string) bool { return state.Flow(flow).Running() })
	if err != nil {
		return err
	}
	return use(j, view)
}

// filtersRuns gives a verb the flags --flow and --skill.
func filtersRuns(verb *cobra.Command, filter *journal.Filter) {
	verb.Flags().StringVar(&filter.Flow, "flow", "", "only the flow with this `NAME`")
	verb.Flags().StringVar(&filter.Skill, "skill", "", "only the skill with this `ID`")
	verb.ValidArgsFunction = cobra.NoFileCompletions
	for flag, pick := range map[string]func(journal.Day) string{
		"flow":  func(d journal.Day) string { return d.Flow },
		"skill": func(d journal.Day) string { return d.Skill },
	} {
		// This fails only for a flag that does not exist.
		_ = verb.RegisterFlagCompletionFunc(flag, completeFromJournal(func(view journal.View, _ []string, _ string) (names []string) {
			days, _ := view.Stats("", "", time.Time{})
			for _, day := range days {
				if name := inertLine(pick(day)); name != "" && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
			return names
		}))
	}
}

func completeFromJournal(list func(view journal.View, args []string, typed string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) (words []string, _ cobra.ShellCompDirective) {
		_ = withJournal(cmd, func(_ *journal.Journal, view journal.View) error {
			words = list(view, args, typed)
			return nil
		})
		return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func listsRuns(verb *cobra.Command) *cobra.Command {
	var filter journal.Filter
	var limit uint
	filtersRuns(verb, &filter)
	verb.Flags().StringVar(&filter.Verdict, "verdict", "", "only runs with this `VERDICT`: "+strings.Join(runVerdicts, ", "))
	verb.Flags().UintVarP(&limit, "limit", "n", listedRuns, "list at most `N` runs, or all for 0")
	_ = verb.RegisterFlagCompletionFunc("verdict", cobra.FixedCompletions(runVerdicts, cobra.ShellCompDirectiveNoFileComp))
	verb.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return badInput(fmt.Errorf("unexpected argument %q%s; to see one run, use `agentkit runs show ID`",
				args[0], suggest.Hint(args[0], []string{"list", "show", "compare", "stats"})))
		}
		if filter.Verdict != "" && !slices.Contains(runVerdicts, filter.Verdict) {
			return badInput(fmt.Errorf("there is no verdict %q; choose from %s", filter.Verdict, strings.Join(runVerdicts, ", ")))
		}
		filter.Limit = int(limit)
		return withJournal(cmd, func(_ *journal.Journal, view journal.View) error {
			runs, err := view.List(filter)
			if err != nil {
				return err
			}
			return report(cmd, append([]journal.Run{}, runs...), runTable(runs))
		})
	}
	return verb
}

func runTable(runs []journal.Run) string {
	if len(runs) == 0 {
		return "no runs"
	}
	rows := [][]string{{"RUN", "STARTED", "FLOW", "WHAT", "TRIGGER", "TOOK", "VERDICT", "REASON"}}
	for _, run := range runs {
		reason := []rune(run.Reason)
		if len(reason) > listedReason {
			reason = append(reason[:listedReason-1], '…')
		}
		rows = append(rows, []string{
			run.ID, run.Start.Format(time.DateTime), run.Flow, runSubject(run), run.Trigger, runDuration(run), runVerdict(run), string(reason),
		})
	}
	return inertTable("", rows)
}

func runSubject(run journal.Run) string { return cmp.Or(run.Skill, run.Action) }

func runVerdict(run journal.Run) string { return cmp.Or(run.Verdict, journal.Running) }

func runDuration(run journal.Run) string {
	if run.End.IsZero() {
		return "-"
	}
	return roughDuration(max(0, run.End.Sub(run.Start)))
}

// roughDuration keeps about three digits.
func roughDuration(d time.Duration) string {
	unit := time.Microsecond
	for unit < time.Second && d >= 1000*unit {
		unit *= 10
	}
	return d.Round(unit).String()
}

func runsShowVerb() *cobra.Command {
	return &cobra.Command{
		Use:               "show ID",
		Short:             "Tell the whole story of one run; the start of its id will do",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeRuns(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withJournal(cmd, func(j *journal.Journal, view journal.View) error {
				story, err := view.Get(args[0])
				if err != nil {
					return aboutRunID(err)
				}
				return report(cmd, story, tellStory(j, story))
			})
		},
	}
}

// completeRuns completes so many arguments with the ids of runs.
func completeRuns(most int) cobra.CompletionFunc {
	return completeFromJournal(func(view journal.View, args []string, typed string) (ids []string) {
		if len(args) >= most {
			return nil
		}
		runs, _ := view.List(journal.Filter{Prefix: typed, Limit: listedRuns})
		for _, run := range runs {
			ids = append(ids, cobra.CompletionWithDesc(inertLine(run.ID), inertLine(runSubject(run)+", "+runVerdict(run))))
		}
		return ids
	})
}

// aboutRunID makes the error for an id that names no one run one of bad input.
func aboutRunID(err error) error {
	switch {
	case errors.Is(err, journal.ErrNoRun):
		return badInput(fmt.Errorf("%w; `agentkit runs` lists them", err))
	case errors.Is(err, journal.ErrAmbiguous):
		return badInput(err)
	}
	return err
}

func runsStatsVerb() *cobra.Command {
	var filter journal.Filter
	var last uint16
	verb := &cobra.Command{
		Use:   "stats",
		Short: "Give daily figures for each skill: runs, success rate, tokens and duration",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var since time.Time
			if last > 0 {
				since = time.Now().AddDate(0, 0, 1-int(last))
			}
			return withJournal(cmd, func(_ *journal.Journal, view journal.View) error {
				days, err := view.Stats(filter.Flow, filter.Skill, since)
				if err != nil {
					return err
				}
				return report(cmd, append([]journal.Day{}, days...), dayTable(days))
			})
		},
	}
	filtersRuns(verb, &filter)
	verb.Flags().Uint16Var(&last, "days", 30, "cover the last `N` days, or all for 0")
	return verb
}

func dayTable(days []journal.Day) string {
	if len(days) == 0 {
		return "no runs"
	}
	rows := [][]string{{"DAY", "FLOW", "SKILL", "RUNS", "PASSED", "SUCCESS", "TOKENS", "MEAN TIME"}}
	for _, day := range days {
		mean := time.Duration(day.Milliseconds / float64(day.Runs) * float64(time.Millisecond))
		rows = append(rows, []string{
			day.Day, day.Flow, cmp.Or(day.Skill, "(single calls)"), strconv.Itoa(day.Runs), strconv.Itoa(day.Passed),
			fmt.Sprintf("%d%%", 100*day.Passed/day.Runs), // rounded down, so that 100% means all
			strconv.Itoa(day.Tokens), roughDuration(mean),
		})
	}
	return inertTable("", rows)
}
