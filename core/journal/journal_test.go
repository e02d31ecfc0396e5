package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

var noon = time.Date(2026, 3, 14, 12, 0, 0, 0, time.Local)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// open stands for one process.
func open(t testing.TB, dir string) *Journal {
	j := New(dir)
	t.Cleanup(func() { _ = j.Close() }) // some tests leave it unable to write
	return j
}

func view(t *testing.T, j *Journal) View {
	t.Helper()
	v, err := j.View(func(string) bool { return true })
	check(t, err)
	return v
}

func get(t *testing.T, j *Journal, id string) Story {
	t.Helper()
	story, err := view(t, j).Get(id)
	check(t, err)
	return story
}

func ids(t *testing.T, v View, f Filter) string {
	t.Helper()
	runs, err := v.List(f)
	check(t, err)
	var all []string
	for _, run := range runs {
		all = append(all, run.ID)
	}
	return strings.Join(all, " ")
}

// play records a whole run, and leaves it open if it has no verdict.
func play(t testing.TB, j *Journal, run Run, steps ...Step) {
	t.Helper()
	check(t, j.BeginRun(run))
	for i, step := range steps {
		step.Run, step.N = run.ID, i+1
		check(t, j.PutStep(step, step.Outcome == Running))
	}
	if run.Verdict != "" {
		check(t, j.EndRun(run))
	}
}

func quoted(letter string, size int) json.RawMessage {
	return json.RawMessage(`"` + strings.Repeat(letter, size-2) + `"`)
}

func TestEveryFieldComesBack(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#%20 名")
	j := open(t, dir)
	shot, err := j.Store("image/png", []byte("pixels"))
	check(t, err)
	run := Run{
		ID: "r1", Flow: "home", Skill: "heat", Action: "a.b", Trigger: "schedule", Caller: "owner", Parent: "r0", Build: "1.0",
		Inputs: json.RawMessage(`{"limit":30}`), Start: noon, End: noon.Add(time.Second), Verdict: Fail, Reason: "no\x00pe", Tokens: 7,
	}
	step := Step{
		Run: "r1", N: 1, ID: "light", Action: "led.set", Risk: "act", Input: json.RawMessage(`{"n":9007199254740993}`), Output: json.RawMessage(`1.0`),
		Outcome: Failed, Error: &Error{"business", "it's off"}, Attempts: 2, Start: noon, Duration: 1500 * time.Microsecond,
		ApprovedBy: "terminal", Artifacts: []Artifact{shot},
	}
	check(t, j.BeginRun(run))
	check(t, j.PutStep(Step{Run: "r1", N: 1, Outcome: Running}, false))
	check(t, j.PutStep(step, false))
	check(t, j.EndRun(run))
	story := get(t, open(t, dir), "r1")
	equal(t, story, Story{Run: run, Steps: []Step{step}})

	step.Start = step.Start.UTC()
	text, err := json.Marshal(step)
	check(t, err)
	var decoded Step
	check(t, json.Unmarshal(text, &decoded))
	equal(t, decoded, step)
	equal(t, bytes.Contains(text, []byte(`"duration_ms":1.5`)), true)

	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		info, err := entry.Info()
		if err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestOnlyAWriteCreatesTheJournal(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	j := open(t, dir)
	recovered, err := j.Recover("home")
	check(t, err)
	check(t, j.Prune(t.Context(), "home", Retention{MaxAge: time.Hour, MaxSize: 1}))
	equal(t, []any{recovered, ids(t, view(t, j), Filter{})}, []any{0, ""})
	check(t, j.Close())
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder was made: %v", err)
	}
}

func TestRecordsWaitForADiskThatRefusesThem(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	check(t, os.WriteFile(dir, nil, 0o600)) // a file where the folder should be
	j := open(t, dir)
	run := Run{ID: "r1", Start: noon, Verdict: Fail}
	for range maxBacklog {
		wantError(t, j.BeginRun(run), "journal")
	}
	check(t, j.PutStep(Step{Run: "r1", N: 1, Outcome: OK}, false))
	wantError(t, j.PutStep(Step{Run: "r1", N: 2, Outcome: Running}, true), "journal")
	for i := range 2 * maxBacklog {
		wantError(t, j.BeginRun(Run{ID: fmt.Sprint("flood", i)}), "journal")
	}
	wantError(t, j.EndRun(run), "journal")
	j.mu.Lock()
	equal(t, len(j.backlog), maxBacklog+1)
	j.mu.Unlock()

	check(t, os.Remove(dir))
	equal(t, get(t, j, "r1").Verdict, Fail)
	// The change that could not be recorded was not made, so it must not turn up later.
	equal(t, get(t, j, "r1").Steps, []Step{{Run: "r1", N: 1, Outcome: OK}})

	lost := Run{ID: fmt.Sprint("flood", maxBacklog), Skill: "heat", Start: noon, Verdict: Pass}
	wantError(t, j.PutStep(Step{Run: lost.ID, N: 1, Outcome: Running}, true), "has no run")
	check(t, j.EndRun(lost))
	equal(t, get(t, j, lost.ID).Run, lost)
}

func TestARunningStepShowsWithoutAnotherWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		j := open(t, dir)
		play(t, j, Run{ID: "r1"})
		check(t, j.PutStep(Step{Run: "r1", N: 1, Outcome: Running}, false))
		time.Sleep(deferral)
		synctest.Wait()
		equal(t, get(t, open(t, dir), "r1").Steps, []Step{{Run: "r1", N: 1, Outcome: Running}})
	})
}

func TestRecoverFailsOnlyThatFlowsOpenRuns(t *testing.T) {
	dir := t.TempDir()
	dead := open(t, dir)
	play(t, dead, Run{ID: "done", Flow: "a", Start: noon, Verdict: Pass})
	play(t, dead, Run{ID: "cut", Flow: "a", Start: noon}, Step{Outcome: OK}, Step{Outcome: Running})
	play(t, dead, Run{ID: "other", Flow: "b", Start: noon}, Step{Outcome: Running})

	j := open(t, dir)
	v, err := j.View(func(flow string) bool { return flow == "b" })
	check(t, err)
	shown, err := v.Get("cut")
	check(t, err)
	shownDays, err := v.Stats("", "", noon)
	check(t, err)
	equal(t, ids(t, v, Filter{Verdict: Fail}), "cut")
	equal(t, get(t, j, "cut").Verdict, "") // showing wrote nothing

	for _, want := range []int{1, 0} {
		recovered, err := j.Recover("a")
		check(t, err)
		equal(t, recovered, want)
	}
	story := get(t, j, "cut")
	equal(t, []string{story.Verdict, story.Steps[0].Outcome, story.Steps[1].Outcome}, []string{Fail, OK, Unknown})
	equal(t, shown, story)
	days, err := view(t, j).Stats("", "", noon)
	check(t, err)
	equal(t, shownDays, days)
	equal(t, get(t, j, "other").Steps[0].Outcome, Running)
	equal(t, get(t, j, "done").Verdict, Pass)
}

func TestAFlowThatStartsOrEndsDuringAViewHasNotCrashed(t *testing.T) {
	dir := t.TempDir()
	flow := open(t, dir)
	play(t, flow, Run{ID: "ending", Flow: "a"})
	v, err := open(t, dir).View(func(string) bool {
		check(t, flow.EndRun(Run{ID: "ending", Verdict: Pass}))
		play(t, flow, Run{ID: "starting", Flow: "a"})
		return false
	})
	check(t, err)
	equal(t, ids(t, v, Filter{}), "starting ending")
	equal(t, ids(t, v, Filter{Verdict: Fail}), "")
}

func TestFlowsShareAJournalFromItsFirstMoment(t *testing.T) {
	const flows, each = 4, 10
	dir := t.TempDir()
	var all sync.WaitGroup
	for flow := range flows {
		j := open(t, dir)
		all.Go(func() {
			for i := range each {
				run := Run{ID: fmt.Sprint(flow, "-", i), Start: time.Now(), Verdict: Pass}
				err := errors.Join(j.BeginRun(run), j.PutStep(Step{Run: run.ID, N: 1, Outcome: OK}, i == 0), j.EndRun(run),
					j.Prune(t.Context(), "", Retention{MaxAge: time.Hour}))
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	equal(t, len(strings.Fields(ids(t, view(t, open(t, dir)), Filter{Verdict: Pass}))), flows*each)
}

func TestLongValuesBecomeArtifacts(t *testing.T) {
	j := open(t, t.TempDir())
	fits, long := quoted("a", maxInline), quoted("b", maxInline+1)
	play(t, j, Run{ID: "r1", Inputs: long}, Step{Input: fits, Output: long, Outcome: OK})
	story := get(t, j, "r1")
	var shelved Artifact
	check(t, json.Unmarshal(story.Steps[0].Output, &shelved))
	data, err := j.Load(shelved.SHA256)
	check(t, err)
	equal(t, []any{story.Steps[0].Input, json.RawMessage(data)}, []any{fits, long})
	equal(t, [][]Artifact{story.Artifacts, story.Steps[0].Artifacts}, [][]Artifact{{shelved}, {shelved}})
}

func TestAChangeIsRefusedIfItsLongInputCannotBeStored(t *testing.T) {
	j := open(t, t.TempDir())
	play(t, j, Run{ID: "r1"})
	check(t, os.WriteFile(j.artifacts(), nil, 0o600))
	wantError(t, j.PutStep(Step{Run: "r1", N: 1, Input: quoted("a", 20000), Outcome: Running}, true), "artifacts")
	wantError(t, j.PutStep(Step{Run: "r1", N: 2, Output: quoted("a", 20000), Outcome: OK}, false), "artifacts")
	equal(t, get(t, j, "r1").Steps, []Step{{Run: "r1", N: 2, Output: json.RawMessage(`{"bytes_not_recorded":20000}`), Outcome: OK}})
}

func TestLoadChecksNameAndContent(t *testing.T) {
	j := open(t, t.TempDir())
	stored, err := j.Store("text/plain", []byte("abc"))
	check(t, err)
	equal(t, stored, Artifact{"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", "text/plain", 3})
	check(t, os.WriteFile(j.Path(stored), []byte("abd"), 0o600))
	for name, want := range map[string]string{
		"": "does not name", "../journal.db": "does not name", "a" + strings.Repeat("/", 62) + "a": "does not name",
		strings.Repeat("0", 64): "there is no artifact", stored.SHA256: "is damaged",
	} {
		_, err := j.Load(name)
		wantError(t, err, want)
	}
	_, err = j.Store("text/plain", []byte("abc"))
	check(t, err)
	mended, err := j.Load(stored.SHA256)
	check(t, err)
	equal(t, string(mended), "abc")
}

func BenchmarkStep(b *testing.B) {
	for name, durable := range map[string]bool{"read": false, "change": true} {
		b.Run(name, func(b *testing.B) {
			j := open(b, b.TempDir())
			play(b, j, Run{ID: "r1"})
			for n := 1; b.Loop(); n++ {
				step := Step{Run: "r1", N: n, ID: "light", Action: "led.set", Input: json.RawMessage(`{"state":true}`), Outcome: Running}
				check(b, j.PutStep(step, durable))
				step.Outcome, step.Output = OK, step.Input
				check(b, j.PutStep(step, false))
			}
		})
	}
}
