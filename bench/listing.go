package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"agentkit/bench/internal/gauge"
	"agentkit/core/journal"
)

const (
	listingGoal = 2.0
	// The small journal is a hundredth of the large one.
	listingScale = 100
	stepsPerRun  = 10
	listed       = 20
	// listings is how many make one turn.
	listings = 10
)

func measureListing(ctx context.Context, l *lab) ([]row, error) {
	sizes := []int{l.stored / listingScale, l.stored}
	var dirs []string
	for _, steps := range sizes {
		dir := filepath.Join(l.dir, fmt.Sprint("journal-", steps))
		if err := fillJournal(ctx, dir, steps/stepsPerRun); err != nil {
			return nil, err
		}
		dirs = append(dirs, dir)
	}
	var rows []row
	for _, way := range []struct {
		title string
		list  func(dir string) ([]journal.Run, error)
	}{
		{"`agentkit runs`", func(dir string) (runs []journal.Run, err error) {
			err = l.ask(ctx, append(os.Environ(), "AGENTKIT_HOME="+dir), &runs, "runs")
			return runs, err
		}},
		{"its query alone", listWith(journal.Filter{Limit: listed})},
		{"the query for the oldest skill", listWith(journal.Filter{Skill: "first", Limit: listed})},
		{"the query for a rare verdict", listWith(journal.Filter{Verdict: journal.Fail, Limit: listed})},
	} {
		millis := make([][]float64, len(dirs))
		for range l.rounds * listings {
			for i, dir := range dirs {
				began := time.Now()
				if runs, err := way.list(dir); len(runs) == 0 {
					return nil, errors.Join(err, errors.New(way.title+" listed nothing"))
				}
				millis[i] = append(millis[i], 1e3*time.Since(began).Seconds())
			}
		}
		ratio := gauge.MedianRatio(millis[1], millis[0])
		rows = append(rows, row{
			what:   fmt.Sprintf("Listing runs at %d / %d steps, %s", sizes[0], sizes[1], way.title),
			figure: fmt.Sprintf("%.2f / %.2f ms; %.2f ×", gauge.Median(millis[0]), gauge.Median(millis[1]), ratio),
			goal:   fmt.Sprintf("≤ %g ×", listingGoal), met: ratio <= listingGoal,
		})
	}
	return rows, nil
}

// listWith does what the verb does, without the start of a process, which would hide any growth.
func listWith(filter journal.Filter) func(dir string) ([]journal.Run, error) {
	return func(dir string) ([]journal.Run, error) {
		j := journal.New(dir)
		view, viewErr := j.View(func(string) bool { return false })
		runs, err := view.List(filter)
		return runs, errors.Join(viewErr, err, j.Close())
	}
}

// fillJournal records one failed run, and has SQLite make passed ones from it: recording them all would take minutes.
func fillJournal(ctx context.Context, dir string, runs int) error {
	j, now := journal.New(dir), time.Now()
	run := journal.Run{ID: "first", Flow: "home", Skill: "first", Trigger: "schedule", Start: now, End: now, Verdict: journal.Fail}
	err := j.BeginRun(run)
	for n := range stepsPerRun {
		err = errors.Join(err, j.PutStep(journal.Step{
			Run: run.ID, N: n + 1, ID: "read", Action: "sensor.read", Risk: "read", Attempts: 1, Start: now, Outcome: journal.OK,
			Input: json.RawMessage(`{}`), Output: json.RawMessage(`{"celsius":21.5}`),
		}, false))
	}
	if err = errors.Join(err, j.EndRun(run), j.Close()); err != nil {
		return err
	}
	db, err := sql.Open("sqlite", filepath.Join(dir, "journal.db"))
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, fmt.Sprintf(`
		WITH RECURSIVE copies(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < %d)
		INSERT INTO runs SELECT n, lower(hex(randomblob(6))), flow, 'skill' || (n %% 10), action, triggered_by, caller, parent, build,
			inputs, started + n, ended + n, 'pass', reason, tokens FROM copies, runs WHERE seq = 1;
		INSERT INTO steps SELECT seq, n, s.id, s.action, risk, outcome, attempts, s.started, duration_ns, approved_by,
			error_class, error_message, artifacts, input, output FROM runs CROSS JOIN steps AS s WHERE seq > 1 AND run = 1`, runs))
	return errors.Join(err, db.Close())
}
