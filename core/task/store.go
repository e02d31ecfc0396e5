package task

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/evidence"
	"agentkit/core/gate"
	"agentkit/core/journal"
)

const defaultPage, maxPage = 50, 100

// stored is the body of a task in the journal.
type stored struct {
	Task
	// Digest is that of a request with a key.
	Digest string `json:"digest,omitempty"`
}

// row returns a task as the journal keeps it. Its evidence is its run, which is there already.
func (d *Desk) row(caller string, t stored) journal.Task {
	t.Latest = nil
	body, _ := json.Marshal(t) // its raw parts were valid when they were made
	if t.State == Rejected && t.Error.Class == catalog.Transient {
		t.Key = "" // nothing was done, and the same request may work later
	}
	return journal.Task{
		ID: t.ID, Flow: d.config.Flow, Caller: caller, Context: t.Context, Key: t.Key,
		State: string(t.State), Open: !t.State.Ended(), Updated: t.Updated, Body: body,
	}
}

func parse(row journal.Task) (t stored, err error) {
	if err := json.Unmarshal(row.Body, &t); err != nil {
		return t, catalog.Errorf(catalog.Fatal, "task %s is damaged in the journal: %v", row.ID, err)
	}
	return t, nil
}

// save updates a task. An end that the disk refuses is held until a later write has taken it along.
func (d *Desk) save(row journal.Task) error {
	d.saving.Lock()
	defer d.saving.Unlock()
	err := d.config.Journal.UpdateTask(row)
	if err == nil {
		clear(d.unsaved)
	} else if !row.Open {
		d.unsaved[row.ID] = row
	}
	return err
}

// read returns tasks as [journal.Journal.Tasks] does, with the ends that are not saved yet.
func (d *Desk) read(guest gate.Caller, filter journal.TaskFilter) ([]journal.Task, int, error) {
	if guest.Name == "" {
		return nil, 0, errNameless
	}
	d.saving.RLock()
	defer d.saving.RUnlock()
	filter.Flow, filter.Caller = d.config.Flow, guest.Holder()
	rows, total, err := d.config.Journal.Tasks(filter)
	if err != nil {
		return nil, 0, catalog.Errorf(catalog.Transient, "the tasks cannot be read: %v", err)
	}
	for i, row := range rows {
		if end, ok := d.unsaved[row.ID]; ok {
			rows[i].Body = end.Body
		}
	}
	return rows, total, nil
}

// recover fails the tasks that are open in the journal.
func (d *Desk) recover() error {
	rows, _, err := d.config.Journal.Tasks(journal.TaskFilter{Flow: d.config.Flow, OnlyOpen: true})
	for _, row := range rows {
		t, _ := parse(row) // a damaged one is closed all the same
		t.ID, t.State, t.Question, t.Approval, t.Updated = row.ID, Failed, nil, nil, clock()
		t.Revision++
		t.Error = &catalog.Error{Class: catalog.Transient, Message: "the flow ended before the task began, and it is not repeated"}
		// No change leaves the gate before its run is on the disk.
		if _, absent := d.config.Journal.Own().Get(t.ID); !errors.Is(absent, journal.ErrNoRun) {
			e := evidence.Gather(d.config.Journal.Own(), t.ID, evidence.Limits{})
			t.Verdict, t.Calls, t.FailedCalls = gate.Fail, max(t.Calls, e.Total), e.Failed+e.Unknown
			t.Error = &catalog.Error{Class: catalog.Unknown, Message: "the flow ended before the task did, and it is not repeated"}
		}
		err = cmp.Or(err, d.save(d.row(row.Caller, t)))
	}
	return err
}

// load returns a task that is not open.
func (d *Desk) load(guest gate.Caller, id string) (Task, error) {
	rows, _, err := d.read(guest, journal.TaskFilter{ID: id, Limit: 1})
	if err != nil {
		return Task{}, err
	} else if len(rows) == 0 || id == "" {
		return Task{}, catalog.Errorf(NotFound, "%s has no task %.80q; it may have been pruned, and a call that ended at once is not kept as one", guest.Name, id)
	}
	t, err := parse(rows[0])
	if err != nil {
		return Task{}, err
	} else if !t.State.Ended() {
		return Task{}, catalog.Errorf(catalog.Transient, "task %s has ended, but the journal does not say how", id)
	}
	return d.complete(t.Task, t.Verdict != ""), nil
}

// complete adds the summary, and perhaps the evidence.
func (d *Desk) complete(t Task, withEvidence bool) Task {
	if withEvidence {
		t.Evidence = d.gather(t)
	}
	t.summarize()
	return t
}

// gather holds the journal to the count of calls that the task saw end.
func (d *Desk) gather(t Task) *evidence.Evidence {
	e := evidence.Gather(d.config.Journal.Own(), t.ID, evidence.ForAgents)
	ended := e.Total
	for i := range e.Calls {
		c := &e.Calls[i]
		if c.ByModel = d.config.ByModel(c.Action); c.Outcome == journal.Running {
			c.Missing, ended = t.State.Ended(), ended-1
		}
	}
	if ended < t.Calls && e.Missing == "" {
		e.Missing = fmt.Sprintf("the journal has the results of %d calls, and %d were made", ended, t.Calls)
	}
	return &e
}

// outlines returns tasks without their results and dialogues.
func outlines(rows []journal.Task) ([]Task, error) {
	tasks := []Task{}
	for _, row := range rows {
		t, err := parse(row)
		if err != nil {
			return nil, err
		}
		t.Result, t.Dialogue = nil, nil
		t.summarize()
		tasks = append(tasks, t.Task)
	}
	return tasks, nil
}

// List returns a page of the guest's tasks.
func (d *Desk) List(guest gate.Caller, f Filter) (Page, error) {
	if f.Limit = cmp.Or(f.Limit, defaultPage); f.Limit < 0 || f.Limit > maxPage {
		return Page{}, catalog.Errorf(catalog.Invalid, "a page has 1 to %d tasks", maxPage)
	} else if f.State != "" && !f.State.known() {
		return Page{}, catalog.Errorf(catalog.Invalid, "%.80q is no state of a task", f.State)
	}
	filter := journal.TaskFilter{Context: f.Context, State: string(f.State), Since: f.Since, Limit: f.Limit + 1}
	if f.Page != "" {
		at, id, _ := strings.Cut(f.Page, "-")
		micros, err := strconv.ParseInt(at, 10, 64)
		if err != nil || id == "" {
			return Page{}, catalog.Errorf(catalog.Invalid, "%.80q names no page; give what the last page gave", f.Page)
		}
		filter.AfterTime, filter.AfterID = time.UnixMicro(micros), id
	}
	rows, total, err := d.read(guest, filter)
	if err != nil {
		return Page{}, err
	}
	page := Page{Total: total}
	if len(rows) > f.Limit {
		rows = rows[:f.Limit]
		page.Next = fmt.Sprintf("%d-%s", rows[f.Limit-1].Updated.UnixMicro(), rows[f.Limit-1].ID)
	}
	page.Tasks, err = outlines(rows)
	return page, err
}
