package journal

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// ErrAmbiguous is the cause of an error about a prefix that fits several runs.
var ErrAmbiguous = errors.New("give more of the id")

// View reads the journal, and shows crashed runs as [Journal.Recover] would leave them. It writes nothing.
type View struct {
	journal *Journal
	// crashed holds runs that nothing will end, unless they have ended already.
	crashed map[string]bool
}

// View returns a reader for which an open run has crashed if its flow is not running.
func (j *Journal) View(running func(flow string) bool) (View, error) {
	// The runs are read before their flows are asked after, so that a run of a flow that starts in
	// between is not among them. One whose flow ends in between has its verdict by the next read.
	var open []Run
	err := j.read(func(db *database) (err error) {
		open, err = collect(db, scanRun, selectRuns+"WHERE verdict = ''")
		return err
	})
	v, alive := View{journal: j, crashed: map[string]bool{}}, map[string]bool{}
	for _, run := range open {
		if _, asked := alive[run.Flow]; !asked {
			alive[run.Flow] = running(run.Flow)
		}
		v.crashed[run.ID] = !alive[run.Flow]
	}
	return v, err
}

// Own returns the reader for a running flow's own runs, which have not crashed.
func (j *Journal) Own() View { return View{journal: j} }

// Load is [Journal.Load].
func (v View) Load(sha256 string) ([]byte, error) { return v.journal.Load(sha256) }

// Filter chooses runs. An empty field matches all.
type Filter struct {
	Flow, Skill, Verdict string
	// Prefix is how the id starts.
	Prefix string
	// Limit is how many runs to return at most, and 0 for all.
	Limit int
}

// List returns runs, newest first.
func (v View) List(f Filter) (runs []Run, err error) {
	// The first condition that is given picks the index, and a plus sign keeps the later ones from it.
	conditions, args, plus := []string{"true"}, []any{}, ""
	where := func(value, condition string, more ...any) {
		if value != "" {
			conditions, args = append(conditions, strings.ReplaceAll(condition, "+", plus)), append(append(args, value), more...)
			plus = "+"
		}
	}
	where(f.Prefix, "+id >= ? AND +id < ?", f.Prefix+"\xff")
	if f.Verdict != Pass {
		where(f.Verdict, "+verdict = ?")
	}
	where(f.Skill, "+skill = ? AND skill <> ''")
	where(f.Flow, "+flow = ?")
	if f.Verdict == Pass {
		where(f.Verdict, "+verdict = ?")
	}
	query := selectRuns + "WHERE " + strings.Join(conditions, " AND ") + " ORDER BY seq DESC LIMIT ?"
	args = append(args, cmp.Or(f.Limit, -1))
	err = v.journal.read(func(db *database) error {
		found, err := collect(db, scanNumbered, query, args...)
		if err == nil && f.Verdict == Fail {
			var crashed []numbered
			crashed, err = v.crashedRuns(db, f)
			found = append(found, crashed...)
			slices.SortFunc(found, func(a, b numbered) int { return cmp.Compare(b.seq, a.seq) })
		}
		if f.Limit > 0 {
			found = found[:min(len(found), f.Limit)]
		}
		for _, one := range found {
			runs = append(runs, v.present(one.Run))
		}
		return err
	})
	return runs, err
}

func (v View) crashedRuns(db *database, f Filter) ([]numbered, error) {
	open, err := collect(db, scanNumbered, selectRuns+"WHERE verdict = ''")
	return slices.DeleteFunc(open, func(run numbered) bool {
		return !v.crashed[run.ID] || !strings.HasPrefix(run.ID, f.Prefix) ||
			f.Flow != "" && f.Flow != run.Flow || f.Skill != "" && f.Skill != run.Skill
	}), err
}

func (v View) present(run Run) Run {
	if run.Verdict == "" && v.crashed[run.ID] {
		run.Verdict, run.Reason = Fail, crashReason
	}
	return run
}

// Story is all that is known of one run.
type Story struct {
	Run
	// Artifacts holds the run's inputs, if they were too long to keep in place.
	Artifacts []Artifact `json:"artifacts,omitempty"`
	// Environment is nil for a single call, and for a run from before they were recorded.
	Environment *Environment `json:"environment,omitempty"`
	Steps       []Step       `json:"steps"`
	// Children are the runs that this one started, oldest first.
	Children []Run `json:"children,omitempty"`
}

// Get returns the run with this id, or else the only one whose id starts so.
func (v View) Get(prefix string) (Story, error) {
	story := Story{Steps: []Step{}}
	var found []numbered
	err := v.journal.read(func(db *database) (err error) {
		found, err = collect(db, scanNumbered, selectRuns+"WHERE id >= ? AND id < ? ORDER BY id LIMIT 2", prefix, prefix+"\xff")
		if len(found) == 0 {
			return err
		}
		steps, err := collect(db, scanStep, selectSteps, found[0].ID, found[0].seq)
		if err != nil {
			return err
		}
		story.Steps = append(story.Steps, steps...)
		if story.Environment, err = db.environment(found[0].ID); err != nil {
			return err
		}
		story.Children, err = collect(db, scanRun, selectRuns+"WHERE parent = ? AND parent <> '' ORDER BY seq", found[0].ID)
		return err
	})
	switch {
	case err != nil:
		return Story{}, err
	case len(found) == 0 || prefix == "":
		return Story{}, fmt.Errorf("%w %q", ErrNoRun, prefix)
	case len(found) > 1 && found[0].ID != prefix:
		return Story{}, fmt.Errorf("several runs start with %q, such as %q and %q; %w", prefix, found[0].ID, found[1].ID, ErrAmbiguous)
	}
	story.Run = v.present(found[0].Run)
	for i := range story.Steps {
		step := &story.Steps[i]
		step.Run = story.ID
		if step.Outcome == Running && story.Verdict != "" {
			step.Outcome, step.Error = Unknown, &Error{Class: Unknown, Message: noResultText}
		}
	}
	for i, child := range story.Children {
		story.Children[i] = v.present(child)
	}
	if shelved := (Artifact{}); json.Unmarshal(story.Inputs, &shelved) == nil && isDigest(shelved.SHA256) {
		story.Artifacts = []Artifact{shelved}
	}
	return story, nil
}

const (
	selectRuns = `SELECT seq, id, flow, skill, action, triggered_by, caller, parent, build, inputs,
		started, ended, verdict, reason, tokens FROM runs `
	selectSteps = `SELECT n, id, action, risk, outcome, attempts, started, duration_ns, approved_by,
		error_class, error_message, artifacts, input, output,
		coalesce((SELECT body FROM seen WHERE seen.run = ? AND seen.n = steps.n), '') FROM steps WHERE run = ? ORDER BY n`
)

// numbered is a run with its place in the journal.
type numbered struct {
	Run
	seq int64
}

func scanNumbered(rows *sql.Rows) (r numbered, err error) {
	var inputs string
	var started, ended int64
	err = rows.Scan(&r.seq, &r.ID, &r.Flow, &r.Skill, &r.Action, &r.Trigger, &r.Caller, &r.Parent, &r.Build, &inputs,
		&started, &ended, &r.Verdict, &r.Reason, &r.Tokens)
	r.Inputs, r.Start, r.End = asJSON(inputs), unstamp(started), unstamp(ended)
	return r, err
}

func scanRun(rows *sql.Rows) (Run, error) {
	r, err := scanNumbered(rows)
	return r.Run, err
}

func scanStep(rows *sql.Rows) (s Step, err error) {
	var failure Error
	var artifacts, input, output, seen string
	var started, nanoseconds int64
	err = rows.Scan(&s.N, &s.ID, &s.Action, &s.Risk, &s.Outcome, &s.Attempts, &started, &nanoseconds, &s.ApprovedBy,
		&failure.Class, &failure.Message, &artifacts, &input, &output, &seen)
	s.Seen = asJSON(seen)
	s.Start, s.Duration, s.Input, s.Output = unstamp(started), time.Duration(nanoseconds), asJSON(input), asJSON(output)
	if failure != (Error{}) {
		s.Error = &failure
	}
	if err == nil && artifacts != "" {
		err = json.Unmarshal([]byte(artifacts), &s.Artifacts)
	}
	return s, err
}

// asJSON returns a stored value. Text that is not JSON becomes a string, so that its run can still be shown.
func asJSON(stored string) json.RawMessage {
	if stored == "" {
		return nil
	}
	value := json.RawMessage(stored)
	if !json.Valid(value) {
		value, _ = json.Marshal(stored) // a string always encodes
	}
	return value
}
