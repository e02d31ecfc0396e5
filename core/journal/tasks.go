package journal

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"time"
)

// Task is a guest's task as it is stored. What its Body and State mean is not the journal's concern.
type Task struct {
	ID, Flow, Caller, Context, Key, State string
	Open                                  bool
	Updated                               time.Time
	Body                                  json.RawMessage
}

// AddTask records a new task, so that it outlives the process. After an error it is not recorded.
func (j *Journal) AddTask(t Task) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.commit(putTask(t), false)
}

// UpdateTask replaces a task. If the disk refuses, its end is recorded with the next write that succeeds.
func (j *Journal) UpdateTask(t Task) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	_, err := j.commitOrKeep(putTask(t), !t.Open)
	return err
}

func putTask(t Task) record {
	return func(db *database) error {
		return db.exec(`INSERT INTO tasks (id, flow, caller, context, key, state, open, updated, body) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
			ON CONFLICT DO UPDATE SET key = excluded.key, state = excluded.state, open = excluded.open, updated = excluded.updated, body = excluded.body`,
			t.ID, t.Flow, t.Caller, t.Context, t.Key, t.State, t.Open, stamp(t.Updated), string(t.Body))
	}
}

// TaskFilter chooses among one flow's tasks. Any other field that is empty matches all.
type TaskFilter struct {
	Flow, Caller, ID, Context, Key, State string
	OnlyOpen, OnlyEnded                   bool
	// Since is the earliest time of the last update.
	Since time.Time
	// AfterTime and AfterID are those of the last task of the page before.
	AfterTime time.Time
	AfterID   string
	Limit     int
}

// Tasks returns a page of tasks, the last to be updated first, and how many there are on all pages.
func (j *Journal) Tasks(f TaskFilter) (tasks []Task, total int, err error) {
	where, args := "FROM tasks WHERE flow = ?", []any{f.Flow}
	for _, c := range []struct{ value, condition string }{
		{f.Caller, "caller = ?"}, {f.ID, "id = ?"}, {f.Context, "context = ?"}, {f.Key, "key = ? AND key <> ''"}, {f.State, "state = ?"},
	} {
		if c.value != "" {
			where, args = where+" AND "+c.condition, append(args, c.value)
		}
	}
	if f.OnlyOpen {
		where += " AND open"
	}
	if f.OnlyEnded {
		where += " AND NOT open"
	}
	if !f.Since.IsZero() {
		where, args = where+" AND updated >= ?", append(args, stamp(f.Since))
	}
	err = j.read(func(db *database) error {
		count, err := db.number("SELECT count(*) "+where, args...)
		if total = int(count); total == 0 {
			return err
		}
		tasks, err = collect(db, scanTask, "SELECT id, flow, caller, context, key, state, open, updated, body "+where+
			" AND (? = '' OR (updated, id) < (?, ?)) ORDER BY updated DESC, id DESC LIMIT ?",
			append(args, f.AfterID, stamp(f.AfterTime), f.AfterID, cmp.Or(f.Limit, -1))...)
		return err
	})
	return tasks, total, err
}

func scanTask(rows *sql.Rows) (t Task, err error) {
	var updated int64
	var body string
	err = rows.Scan(&t.ID, &t.Flow, &t.Caller, &t.Context, &t.Key, &t.State, &t.Open, &updated, &body)
	t.Updated, t.Body = unstamp(updated), json.RawMessage(body)
	return t, err
}
