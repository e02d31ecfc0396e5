package journal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// What is said of a run that a crash cut short, and of a step whose result never came.
const (
	crashReason  = "crashed: the flow ended before this run did"
	noResultText = "no result was recorded, so it may or may not have been carried out"
)

// BeginRun records that a run has started. After a failure it may be called again.
func (j *Journal) BeginRun(run Run) error {
	begin, shelveErr := j.beginning(run)
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.begun[run.ID] {
		return cmp.Or(j.commit(nil, false), shelveErr)
	}
	lost, err := j.commitOrKeep(begin, false)
	if !lost {
		j.begun[run.ID] = true
	}
	return cmp.Or(err, shelveErr)
}

// EndRun records a run's End, Verdict, Reason and Tokens, and the rest of it if
// [Journal.BeginRun] could not. A step that is still running becomes unknown.
// A run ends once: a second end changes nothing.
func (j *Journal) EndRun(run Run) error {
	if run.Verdict == "" {
		return fmt.Errorf("run %s cannot end without a verdict", run.ID)
	}
	begin, _ := j.beginning(run) // BeginRun has reported it
	j.mu.Lock()
	defer j.mu.Unlock()
	defer delete(j.begun, run.ID)
	_, err := j.commitOrKeep(func(db *database) error {
		if err := begin(db); err != nil {
			return err
		}
		return db.end(run)
	}, j.begun[run.ID])
	return err
}

// beginning returns the record that adds a run, unless it is there already.
func (j *Journal) beginning(run Run) (record, error) {
	var held []Artifact
	inputs, err := j.shelve(run.Inputs, &held)
	return func(db *database) error {
		added, err := db.change(`INSERT INTO runs (id, flow, skill, action, triggered_by, caller, parent, build, inputs, started)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
			run.ID, run.Flow, run.Skill, run.Action, run.Trigger, run.Caller, run.Parent, run.Build, inputs, stamp(run.Start))
		if added == 0 {
			return err
		}
		return db.hold(run.ID, held)
	}, err
}

// end closes an open run, and counts it in the figures of the day on which it started.
func (db *database) end(run Run) error {
	closed, err := db.change("UPDATE runs SET ended = ?, verdict = ?, reason = ?, tokens = ? WHERE id = ? AND verdict = ''",
		stamp(run.End), run.Verdict, run.Reason, run.Tokens, run.ID)
	if closed == 0 {
		return err
	}
	err = db.exec(`UPDATE steps SET outcome = 'unknown', error_class = 'unknown', error_message = ?
		WHERE run = (SELECT seq FROM runs WHERE id = ?) AND outcome = 'running'`, noResultText, run.ID)
	if err != nil {
		return err
	}
	started, err := db.number("SELECT started FROM runs WHERE id = ?", run.ID)
	if err != nil {
		return err
	}
	return db.exec(`INSERT INTO days SELECT ?, flow, skill, 1, verdict = 'pass', tokens, max(ended - started, 0) FROM runs WHERE id = ?
		ON CONFLICT DO UPDATE SET runs = runs + 1, passed = passed + excluded.passed,
			tokens = tokens + excluded.tokens, duration_us = duration_us + excluded.duration_us`, dayOf(unstamp(started)), run.ID)
}

func dayOf(t time.Time) string { return t.Local().Format(time.DateOnly) }

// PutStep records a step of a run that has begun, in place of any with the same Run and N.
//
// If durable, it and every record before it are on the disk when PutStep returns nil, at the
// cost of one sync. Otherwise nothing is synced but a new artifact, and the step shares the next
// commit, which comes within 10 ms; if the disk refuses it, a later write says so.
func (j *Journal) PutStep(s Step, durable bool) error {
	held := slices.Clone(s.Artifacts)
	input, inputErr := j.shelve(s.Input, &held)
	output, outputErr := j.shelve(s.Output, &held)
	shelveErr := cmp.Or(inputErr, outputErr)
	var artifacts []byte
	if len(held) > 0 {
		artifacts, _ = json.Marshal(held) // strings and numbers always encode
	}
	var failure Error
	if s.Error != nil {
		failure = *s.Error
	}
	run, row := s.Run, []any{
		s.N, s.ID, s.Action, s.Risk, s.Outcome, s.Attempts, stamp(s.Start), int64(s.Duration), s.ApprovedBy,
		failure.Class, failure.Message, string(artifacts), input, output, s.Run,
	}
	n, seen := s.N, string(s.Seen)
	put := func(db *database) error {
		changed, err := db.change("REPLACE INTO steps SELECT seq, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ? FROM runs WHERE id = ?", row...)
		if err != nil {
			return err
		} else if changed == 0 {
			return fmt.Errorf("%w %q", ErrNoRun, run)
		}
		if seen != "" {
			if err := db.exec("REPLACE INTO seen VALUES (?, ?, ?)", run, n, seen); err != nil {
				return err
			}
		}
		return db.hold(run, held)
	}
	switch {
	case durable && shelveErr != nil:
		return shelveErr
	case durable:
		return j.writeDurably(put)
	}
	return cmp.Or(j.writeSoon(put), shelveErr)
}

// OpenChanges returns the actions, other than reads, that the runs which a flow left open had begun.
func (j *Journal) OpenChanges(flow string) (actions []string, err error) {
	err = j.read(func(db *database) (err error) {
		actions, err = collect(db, column[string], `SELECT DISTINCT action FROM steps
			WHERE risk NOT IN ('', 'read') AND run IN (SELECT seq FROM runs WHERE verdict = '' AND +flow = ?)`, flow)
		return err
	})
	return actions, err
}

// Recover fails the runs that a flow left open, with each step in flight as unknown, and
// returns their number. The caller has claimed the flow and has not yet begun a run.
// If the disk refuses, it is done along with the next write that succeeds.
func (j *Journal) Recover(flow string) (int, error) {
	var open []string
	err := j.read(func(db *database) (err error) {
		open, err = collect(db, column[string], "SELECT id FROM runs WHERE verdict = '' AND +flow = ?", flow)
		return err
	})
	if len(open) == 0 {
		return 0, err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	_, err = j.commitOrKeep(func(db *database) error {
		for _, id := range open {
			if err := db.end(Run{ID: id, Verdict: Fail, Reason: crashReason}); err != nil {
				return err
			}
		}
		return nil
	}, true)
	return len(open), err
}
