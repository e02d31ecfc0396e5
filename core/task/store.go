package task

import (
	"cmp"
	"encoding/json"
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

// row returns a task as the journal keeps it. Its evidence is its run, which is there already.
func (d *Desk) row(caller string, t Task) journal.Task {
	t.Latest = nil
	body, _ := json.Marshal(t) // its raw parts were valid when they were made
	return journal.Task{
		ID: t.ID, Flow: d.config.Flow, Caller: caller, Context: t.Context, Key: t.Key,
		State: string(t.State), Open: !t.State.Ended(), Updated: t.Updated, Body: body,
	}
}

func parse(row journal.Task) (t Task, err error) {
	if err := json.Unmarshal(row.Body, &t); err != nil {
		return t, fmt.Errorf("task %s is damaged in the journal: %w", row.ID, err)
	}
	return t, nil
}

// recover fails the tasks that are open in the journal.
func (d *Desk) recover() error {
	rows, _, err := d.config.Journal.Tasks(journal.TaskFilter{Flow: d.config.Flow, OnlyOpen: true})
	for _, row := range rows {
		t, _ := parse(row) // a damaged one is closed all the same
		t.ID, t.State, t.Question, t.Approval, t.Updated = row.ID, Failed, nil, nil, clock()
		t.Revision++
		t.Error = &catalog.Error{Class: catalog.Unknown, Message: "the flow ended before the task did, and it is not repeated"}
		if _, absent := d.config.Journal.Own().Get(t.ID); absent == nil {
			t.Verdict = gate.Fail
		}
		err = cmp.Or(err, d.config.Journal.UpdateTask(d.row(row.Caller, t)))
	}
	return err
}

// load returns a task that is not open.
func (d *Desk) load(guest gate.Caller, id string) (Task, error) {
	rows, _, err := d.config.Journal.Tasks(journal.TaskFilter{Flow: d.config.Flow, Caller: guest.Name, ID: id, Limit: 1})
	if err != nil {
		return Task{}, err
	} else if len(rows) == 0 || id == "" {
		return Task{}, catalog.Errorf(NotFound, "%s has no task %.80q; it may have been pruned, and a call that ended at once is not kept as one", guest.Name, id)
	}
	t, err := parse(rows[0])
	if err != nil {
		return t, err
	} else if !t.State.Ended() {
		return t, catalog.Errorf(catalog.Transient, "task %s has ended, but the journal cannot be written, so how is not known yet", id)
	}
	return d.complete(t, t.Verdict != ""), nil
}

// complete adds the summary, and perhaps the evidence.
func (d *Desk) complete(t Task, withEvidence bool) Task {
	if withEvidence {
		t.Evidence = new(evidence.Gather(d.config.Journal.Own(), t.ID, evidence.ForAgents))
	}
	t.summarize()
	return t
}

// List returns a page of the guest's tasks.
func (d *Desk) List(guest gate.Caller, f Filter) (Page, error) {
	if f.Limit = cmp.Or(f.Limit, defaultPage); f.Limit < 0 || f.Limit > maxPage {
		return Page{}, catalog.Errorf(catalog.Invalid, "a page has 1 to %d tasks", maxPage)
	}
	filter := journal.TaskFilter{Flow: d.config.Flow, Caller: guest.Name, Context: f.Context, State: string(f.State), Since: f.Since, Limit: f.Limit + 1}
	if f.Page != "" {
		at, id, _ := strings.Cut(f.Page, "-")
		micros, err := strconv.ParseInt(at, 10, 64)
		if err != nil || id == "" {
			return Page{}, catalog.Errorf(catalog.Invalid, "%.80q names no page; give what the last page gave", f.Page)
		}
		filter.AfterTime, filter.AfterID = time.UnixMicro(micros), id
	}
	rows, total, err := d.config.Journal.Tasks(filter)
	page := Page{Tasks: []Task{}, Total: total}
	if len(rows) > f.Limit {
		rows = rows[:f.Limit]
		page.Next = fmt.Sprintf("%d-%s", rows[f.Limit-1].Updated.UnixMicro(), rows[f.Limit-1].ID)
	}
	for _, row := range rows {
		t, err := parse(row)
		if err != nil {
			return Page{}, err
		}
		t.Result, t.Dialogue = nil, nil
		t.summarize()
		page.Tasks = append(page.Tasks, t)
	}
	return page, err
}
