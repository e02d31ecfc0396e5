package journal

import (
	"encoding/json"
	"testing"
	"time"
)

func TestAnEnvironmentAndWhatWasSeenGoWithTheirRun(t *testing.T) {
	j := open(t, t.TempDir())
	run := Run{ID: "old", Flow: "home", Start: time.Now().Add(-48 * time.Hour), Verdict: Pass}
	check(t, j.BeginRun(run))
	check(t, j.PutEnvironment("old", Environment{Skill: "first"}, false))
	check(t, j.PutStep(Step{Run: "old", N: 1, Outcome: OK, Seen: json.RawMessage(`{"x":1}`)}, false))
	check(t, j.PutStep(Step{Run: "old", N: 2, Outcome: OK}, false))
	check(t, j.EndRun(run))
	check(t, j.PutEnvironment("old", Environment{Skill: "second"}, true))
	check(t, j.PutEnvironment("no such run", Environment{}, true))

	story := get(t, open(t, j.dir), "old")
	equal(t, story.Environment, &Environment{Skill: "second"})
	equal(t, string(story.Steps[0].Seen)+"|"+string(story.Steps[1].Seen), `{"x":1}|`)

	check(t, j.Prune(t.Context(), "home", Retention{MaxAge: time.Hour}))
	check(t, j.read(func(db *database) error {
		left, err := db.number("SELECT (SELECT count(*) FROM environments) + (SELECT count(*) FROM seen)")
		equal(t, left, int64(0))
		return err
	}))
}
