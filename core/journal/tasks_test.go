package journal

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestTasksOfFormat2Open(t *testing.T) {
	j := fromScript(t, string(contents(t, "testdata/format2.sql")))
	tasks, _, err := j.Tasks(TaskFilter{Flow: "home", Caller: "token:ci", Key: "m1"})
	check(t, err)
	if len(tasks) != 1 || tasks[0].ID != "cut" || !tasks[0].Open || tasks[0].Context != "talk" || !json.Valid(tasks[0].Body) {
		t.Errorf("got %+v", tasks)
	}
}

func TestTasksArePrunedWithTheirRunsOrByNumberAndAge(t *testing.T) {
	j := open(t, t.TempDir())
	add := func(id string, open bool, age time.Duration) {
		check(t, j.AddTask(Task{ID: id, Flow: "home", Open: open, Updated: time.Now().Add(-age), Body: json.RawMessage("{}")}))
	}
	play(t, j, ago("old", 40*day))
	play(t, j, ago("young", day))
	add("old", false, 40*day)
	add("young", false, day)
	add("open", true, 40*day)
	for i := range keptWithoutRun {
		add(fmt.Sprint("rejected", i), false, 0)
	}
	add("stale", false, 40*day)
	check(t, j.Prune(t.Context(), "home", Retention{MaxAge: 30 * day}))

	tasks, total, err := j.Tasks(TaskFilter{Flow: "home"})
	check(t, err)
	equal(t, total, keptWithoutRun+1)
	for id, kept := range map[string]bool{"old": false, "young": true, "open": true, "stale": false, "rejected0": false, "rejected1": true} {
		if slices.ContainsFunc(tasks, func(task Task) bool { return task.ID == id }) != kept {
			t.Errorf("%s: kept should be %v", id, kept)
		}
	}
}
