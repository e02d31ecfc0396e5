package journal

import (
	"errors"
	"testing"
	"time"
)

func sample(t *testing.T) *Journal {
	j := open(t, t.TempDir())
	yesterday := noon.AddDate(0, 0, -1)
	for _, run := range []Run{
		{ID: "ab", Flow: "home", Skill: "heat", Start: noon, End: noon.Add(time.Second), Verdict: Pass, Tokens: 5},
		{ID: "abc", Flow: "home", Skill: "heat", Start: noon, End: noon.Add(2 * time.Second), Verdict: Fail, Tokens: 6},
		{ID: "abd", Flow: "lab", Skill: "heat", Parent: "ab", Start: noon, End: yesterday, Verdict: ManualReview},
		{ID: "call", Flow: "home", Action: "led.set", Start: yesterday, End: yesterday, Verdict: Pass}, // the clock was set back
		{ID: "open", Flow: "home", Skill: "digest", Parent: "ab", Start: noon},
	} {
		play(t, j, run)
	}
	return j
}

func TestListIsNewestFirstWhateverTheClockSaid(t *testing.T) {
	v := view(t, sample(t))
	for filter, want := range map[Filter]string{
		{}:                             "open call abd abc ab",
		{Limit: 2}:                     "open call",
		{Flow: "lab"}:                  "abd",
		{Skill: "heat", Flow: "home"}:  "abc ab",
		{Verdict: Pass}:                "call ab",
		{Verdict: Pass, Skill: "heat"}: "ab",
		{Verdict: Fail, Flow: "lab"}:   "",
		{Prefix: "ab", Limit: 2}:       "abd abc",
		{Prefix: "%"}:                  "",
	} {
		if got := ids(t, v, filter); got != want {
			t.Errorf("%+v lists %q, want %q", filter, got, want)
		}
	}
}

func TestGetTakesAnIDOrAUniquePrefix(t *testing.T) {
	j := sample(t)
	equal(t, get(t, j, "c").ID, "call")
	parent := get(t, j, "ab")
	equal(t, []string{parent.ID, parent.Children[0].ID, parent.Children[1].ID}, []string{"ab", "abd", "open"})
	for prefix, want := range map[string]error{"a": ErrAmbiguous, "x": ErrNoRun, "": ErrNoRun, "_": ErrNoRun} {
		if _, err := view(t, j).Get(prefix); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", prefix, err, want)
		}
	}
}

func TestARunIsCountedOnceOnTheDayItStarted(t *testing.T) {
	j := sample(t)
	check(t, j.EndRun(Run{ID: "abc", Verdict: Pass, Tokens: 100}))
	heat := Day{Day: "2026-03-14", Flow: "home", Skill: "heat", Runs: 2, Passed: 1, SuccessRate: 0.5, Tokens: 11, Milliseconds: 3000}
	days, err := view(t, j).Stats("", "", time.Time{})
	check(t, err)
	equal(t, days, []Day{
		heat,
		{Day: "2026-03-14", Flow: "lab", Skill: "heat", Runs: 1},
		{Day: "2026-03-13", Flow: "home", Runs: 1, Passed: 1, SuccessRate: 1},
	})
	days, err = view(t, j).Stats("home", "", noon)
	check(t, err)
	equal(t, days, []Day{heat})
}

func TestARunWithAValueThatIsNotJSONCanBeShown(t *testing.T) {
	j := open(t, t.TempDir())
	play(t, j, Run{ID: "r1"}, Step{Output: []byte(`{"a":`), Outcome: OK})
	equal(t, string(get(t, j, "r1").Steps[0].Output), `"{\"a\":"`)
}
