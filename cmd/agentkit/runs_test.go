package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentkit/core/journal"
)

func TestStoryTellsEverything(t *testing.T) {
	start := time.Date(2026, 3, 14, 12, 0, 0, 0, time.UTC)
	got := tellStory(journal.New("state"), journal.Story{
		Run: journal.Run{
			ID: "r1", Flow: "home", Skill: "heat", Trigger: "schedule", Caller: "skill", Parent: "r0", Build: "1.0",
			Inputs: json.RawMessage(`{"limit":30}`), Start: start, End: start.Add(1234567 * time.Microsecond),
			Verdict: journal.Fail, Reason: "step note failed", Tokens: 12,
		},
		Steps: []journal.Step{
			{N: 1, ID: "read", Action: "sensor.read", Risk: "read", Outcome: journal.OK, Output: json.RawMessage(`{"celsius":31}`), Attempts: 1, Duration: time.Millisecond},
			{N: 2, ID: "light", Outcome: journal.Skipped},
			{
				N: 3, ID: "note", Action: "browser.type", Risk: "critical", Input: json.RawMessage(`{"text":"hot"}`), Outcome: journal.Failed,
				Error: &journal.Error{Class: "perception", Message: "not found"}, Attempts: 2, Duration: 45678 * time.Microsecond,
				ApprovedBy: "terminal", Artifacts: []journal.Artifact{{SHA256: "abc", Mime: "image/png", Size: 6}},
			},
		},
		Children: []journal.Run{{ID: "r2", Skill: "alert", Verdict: journal.Pass}},
	})
	want := `run      r1
flow     home
skill    heat
trigger  schedule
caller   skill
parent   r0
build    1.0
started  2026-03-14 12:00:00 UTC
inputs   {"limit":30}

1. read: sensor.read (read)
   outcome  ok after 1ms
   output   {"celsius":31}

2. light
   outcome  skipped

3. note: browser.type (critical)
   input        {"text":"hot"}
   approved by  terminal
   outcome      failed after 45.7ms, on attempt 2
   error        perception: not found
   artifact     state/artifacts/abc (image/png, 6 bytes)

child    r2 (alert): pass
took     1.23s
tokens   12
verdict  fail
reason   step note failed
`
	if filepath.ToSlash(got) != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestStoredTextCannotWorkTheTerminal(t *testing.T) {
	const text = "é\x1b[2J\u009b\x7f\r\t\u202e\x9b\nforged"
	run := journal.Run{ID: text, Flow: text, Skill: text, Trigger: text, Caller: text, Build: text, Verdict: text, Reason: text}
	step := journal.Step{
		ID: text, Action: text + "!", Risk: text, Output: json.RawMessage(text), Outcome: text, ApprovedBy: text,
		Error: &journal.Error{Message: text}, Artifacts: []journal.Artifact{{Mime: text}},
	}
	shown := runTable([]journal.Run{run}) + dayTable([]journal.Day{{Flow: text, Skill: text, Runs: 1}}) +
		tellStory(journal.New(""), journal.Story{Run: run, Steps: []journal.Step{step}, Children: []journal.Run{run}})
	if strings.ContainsAny(shown, "\x1b\u009b\x7f\r\t\u202e") || strings.Contains(shown, "\x9b") || strings.Contains(shown, "\nforged") {
		t.Errorf("%q", shown)
	}

	valid := strings.ToValidUTF8(text, "")
	encoded, _ := json.Marshal(valid)
	var decoded string
	if err := json.Unmarshal([]byte(inertLine(string(encoded))), &decoded); err != nil || decoded != valid {
		t.Errorf("JSON changed its meaning to %q: %v", decoded, err)
	}
}
