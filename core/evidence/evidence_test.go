package evidence_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"agentkit/core/evidence"
	"agentkit/core/journal"
)

func open(t *testing.T) *journal.Journal {
	j := journal.New(t.TempDir())
	t.Cleanup(func() { _ = j.Close() })
	return j
}

// play records a run, whose steps are reads that succeeded unless they say otherwise.
func play(t *testing.T, j *journal.Journal, run journal.Run, steps ...journal.Step) {
	err := j.BeginRun(run)
	for i, s := range steps {
		s.Run, s.N, s.Start = run.ID, cmp.Or(s.N, i+1), time.Now()
		s.Risk, s.Outcome = cmp.Or(s.Risk, "read"), cmp.Or(s.Outcome, journal.OK)
		err = errors.Join(err, j.PutStep(s, false))
	}
	run.Verdict = journal.Pass
	if err := errors.Join(err, j.EndRun(run)); err != nil {
		t.Fatal(err)
	}
}

func text(size int) json.RawMessage { return json.RawMessage(`"` + strings.Repeat("é", size/2) + `"`) }

func actions(e evidence.Evidence) string {
	var names []string
	for _, c := range e.Calls {
		names = append(names, c.Action)
	}
	return strings.Join(names, " ")
}

func TestOnlyCallsCountAndChildrensToo(t *testing.T) {
	j := open(t)
	play(t, j, journal.Run{ID: "goal", Action: "planner.do"},
		journal.Step{ID: "do", Action: "planner.do", Output: json.RawMessage(`{"answer":"Done."}`)},
		journal.Step{ID: "do/planner", Action: "core.catalog"}, journal.Step{ID: "do/thought"}, journal.Step{ID: "do/a", Action: "core.skill"})
	play(t, j, journal.Run{ID: "child", Skill: "s", Parent: "goal"},
		journal.Step{ID: "do", Action: "robot.do", Outcome: journal.Failed}, journal.Step{Action: "led.get", Outcome: journal.Skipped},
		journal.Step{Action: "led.set", Risk: "act"}, journal.Step{Action: "door.open", Risk: "act", Outcome: journal.Running})
	e := evidence.Gather(j.Own(), "goal", evidence.ForAgents)
	const summary = "4 calls were made, of which 1 FAILED (robot.do in child/1); the outcome of 1 is UNKNOWN."
	if actions(e) != "core.skill robot.do led.set door.open" || e.Changes != 1 || !e.Calls[3].Missing || e.String() != summary {
		t.Errorf("%s: %+v", e, e)
	}
}

func TestWhatIsNotWholeIsFlagged(t *testing.T) {
	j := open(t)
	pruned, part := text(30_000), json.RawMessage(`{"text_truncated":true,"text":`+string(text(20_000))+`}`)
	play(t, j, journal.Run{ID: "r"},
		journal.Step{Action: "a.whole", Input: text(100), Output: text(100)}, journal.Step{Action: "a.long", Input: text(20_000), Output: text(3000)},
		journal.Step{Action: "a.part", Output: part}, journal.Step{Action: "a.gone", Output: pruned},
		journal.Step{Action: "a.lost", Output: json.RawMessage(`{"bytes_not_recorded":99999}`)})
	file, _ := j.Store("", pruned)
	if err := os.Remove(j.Path(file)); err != nil {
		t.Fatal(err)
	}
	e := evidence.Gather(j.Own(), "r", evidence.ForAgents)
	// Each has an output, a cut one, a cut input, a truncated output and a missing one, or not.
	for i, want := range [][5]bool{{0: true}, {1: true, 2: true}, {1: true, 3: true}, {4: true}, {4: true}} {
		c := e.Calls[i]
		if got := [5]bool{c.Output != nil, c.Cut, c.InputCut, c.Truncated, c.Missing}; got != want || c.Cut == (c.OutputStart == "") || len(c.Artifacts) > 0 {
			t.Errorf("%s has %v, want %v", c.Action, got, want)
		}
	}

	play(t, j, journal.Run{ID: "gap"}, journal.Step{N: 2, Action: "a.b"})
	for _, run := range []string{"r", "gap", "absent"} {
		if said := evidence.Gather(j.Own(), run, evidence.ForAgents).String(); !strings.Contains(said, "Evidence is MISSING") {
			t.Errorf("%s: %s", run, said)
		}
	}
}

func TestALongRunIsBoundedAndKeepsWhatMatters(t *testing.T) {
	j := open(t)
	play(t, j, journal.Run{ID: "r"}, append([]journal.Step{
		{Action: "a.fail", Outcome: journal.Failed, Error: &journal.Error{Class: "business", Message: strings.Repeat("no ", 9999)}}, {Action: "a.act", Risk: "act"},
	}, slices.Repeat([]journal.Step{{Action: "a.read", Input: text(1000), Output: text(1000)}}, 300)...)...)
	e := evidence.Gather(j.Own(), "r", evidence.ForAgents)
	whole, _ := json.Marshal(e)
	if !strings.HasPrefix(actions(e), "a.fail a.act a.read") || e.Total != 302 || e.Omitted != 102 || len(whole) > 64<<10 {
		t.Errorf("%s, in %d bytes", e, len(whole))
	}
	if oldest, newest := e.Calls[2], e.Calls[199]; !oldest.Cut || newest.Output == nil || e.Calls[0].Error.Message == "" {
		t.Errorf("got %+v and %+v", oldest, newest)
	}
}
