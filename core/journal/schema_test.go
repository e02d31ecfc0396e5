package journal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"
)

// fromScript makes a journal with plain SQL.
func fromScript(t *testing.T, script string) *Journal {
	j := open(t, t.TempDir())
	check(t, createPrivate(j.path()))
	db, err := connect(j.path())
	check(t, err)
	check(t, db.script(script))
	check(t, db.close())
	return j
}

func contents(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

// TestEveryFormatOpensWhole needs a dump of each format, and all of them hold the same runs.
func TestEveryFormatOpensWhole(t *testing.T) {
	var want []Story
	check(t, json.Unmarshal(contents(t, "testdata/stories.json"), &want))
	for format := 1; format <= len(scripts()); format++ {
		j := fromScript(t, string(contents(t, fmt.Sprintf("testdata/format%d.sql", format))))
		recovered, err := j.Recover("home")
		check(t, err)
		equal(t, recovered, 1)
		equal(t, ids(t, view(t, j), Filter{}), "cut child heat")
		for _, story := range want {
			if format < 3 { // which was the first to hold these
				story.Environment, story.Steps = nil, slices.Clone(story.Steps)
				story.Steps[0].Seen = nil
			}
			equal(t, inUTC(t, get(t, j, story.ID)), inUTC(t, story))
		}
		days, err := view(t, j).Stats("home", "report-heat", time.Time{})
		check(t, err)
		equal(t, days, []Day{{Day: "2026-03-14", Flow: "home", Skill: "report-heat", Runs: 1, Tokens: 120, Milliseconds: 2000}})
		play(t, j, Run{ID: "new", Flow: "home", Verdict: Pass}, Step{Outcome: OK})
		check(t, j.Prune(t.Context(), "home", Retention{MaxSize: 1 << 20}))
		equal(t, ids(t, view(t, j), Filter{}), "new cut child heat")
	}
}

// inUTC returns a story as JSON that does not depend on the time zone.
func inUTC(t *testing.T, story Story) string {
	story.Start, story.End = story.Start.UTC(), story.End.UTC()
	for i, step := range story.Steps {
		story.Steps[i].Start = step.Start.UTC()
	}
	for i, child := range story.Children {
		story.Children[i].Start, story.Children[i].End = child.Start.UTC(), child.End.UTC()
	}
	text, err := json.Marshal(story)
	check(t, err)
	return string(text)
}

func TestAFileThatCannotBeUsedIsRefusedUntouched(t *testing.T) {
	damaged := open(t, t.TempDir())
	check(t, os.WriteFile(damaged.path(), bytes.Repeat([]byte("not a database"), 100), 0o600))
	for want, j := range map[string]*Journal{
		"later release of AgentKit (format 99": fromScript(t, "CREATE TABLE novel (x); PRAGMA user_version = 99"),
		"is damaged":                           damaged,
	} {
		before := contents(t, j.path())
		wantError(t, j.BeginRun(Run{ID: "r1"}), want)
		wantError(t, j.Prune(t.Context(), "", Retention{MaxSize: 1}), want)
		_, err := j.View(func(string) bool { return false })
		wantError(t, err, want)
		wantError(t, j.Close(), want)
		equal(t, contents(t, j.path()), before)
	}
}

func TestAJournalThatWasCutShortAtBirthIsEmpty(t *testing.T) {
	j := open(t, t.TempDir())
	check(t, createPrivate(j.path()))
	equal(t, ids(t, view(t, j), Filter{}), "")
	play(t, j, Run{ID: "r1"})
	equal(t, ids(t, view(t, j), Filter{}), "r1")
}
