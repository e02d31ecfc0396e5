package report

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"agentkit/core/evidence"
	"agentkit/core/journal"
)

const hostile = "a]]>\x00\x1b[2J\xff\ufffe<b c=\"&\">\r\n温"

// reportOf has the text wherever a device, a user or a model can put some.
func reportOf(text string) *Report {
	r := bare(Ending{Skill: text, Run: text, Verdict: journal.Fail, Reason: text, Error: text})
	r.Flow, r.Environment = text, &Environment{Before: journal.Snapshot{Machines: []journal.Machine{{Name: text, Error: text}}}}
	r.Observations = []evidence.Call{{Step: text, OutputStart: text, Input: asJSON(text)}}
	r.Assertions = []Assertion{{Kind: kindAssert, Step: text, Expected: text, Actual: asJSON(text), Outcome: journal.Fail, Message: text}}
	r.Analysis, r.Hypotheses, r.Suggestions = &Analysis{Error: text}, []Hypothesis{{Text: text}}, []Suggestion{{Text: text}}
	r.limit(limitCut, nil, "%s", text)
	return r
}

func TestJunitparserSeesNoPassButAPass(t *testing.T) {
	const python = "../../.cache/python/junit/bin/python"
	if _, err := os.Stat(python); testing.Short() || err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs junitparser in .cache/python/junit, which make test installs")
	}
	ended := func(verdict string, assertions ...Assertion) *Report {
		r := bare(Ending{Run: "r", Verdict: verdict, Reason: "why"})
		r.Assertions = assertions
		return r
	}
	a := func(outcome string, tolerated bool) Assertion {
		return Assertion{Kind: kindWait, Step: "a", Outcome: outcome, Tolerated: tolerated, Message: "no"}
	}
	const shown = `a]]>\u0000\u001b[2J` + "\ufffd" + `\ufffe<b c="&">\u000d` + "\n温"
	cases := []struct {
		*Report
		want [][]string
	}{
		{ended(journal.Pass, a(journal.Pass, false), a(journal.Fail, true), a(journal.Skipped, false)), [][]string{
			{"wait: a"}, {"wait: a #2", "Skipped skipped: fail, which the skill allowed for: no"}, {"wait: a #3", "Skipped skipped: no"}, {"verdict"},
		}},
		{ended(journal.Inconclusive, a(journal.Inconclusive, false)), [][]string{{"wait: a", "Error inconclusive: no"}, {"verdict", "Error inconclusive: why"}}},
		{ended(journal.ManualReview), [][]string{{"verdict", "Error manual_review: why"}}},
		{Bare(Ending{Error: "no flow runs"}), [][]string{{"verdict", "Error not_run: no flow runs"}}},
		{reportOf(hostile), [][]string{{"assert: " + shown, "Failure fail: " + shown}, {"verdict", "Failure fail: " + shown}, {"flow", "Error error: " + shown}}},
	}
	args := []string{"testdata/read.py"}
	for _, c := range cases {
		args = append(args, filepath.Join(t.TempDir(), junitName))
		check(t, Files(args[len(args)-1:]).Write(c.Report))
	}
	out, err := exec.Command(python, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	lines := json.NewDecoder(bytes.NewReader(out))
	for _, c := range cases {
		var got [][]string
		check(t, lines.Decode(&got))
		equal(t, got, c.want)
	}
}

func FuzzAnyTextStaysText(f *testing.F) {
	f.Add(hostile)
	f.Add("\nLimits\n</system-out></testcase>")
	f.Fuzz(func(t *testing.T, text string) {
		r := reportOf(text)
		data, err := r.JUnit()
		check(t, err)
		var read junitSuites
		check(t, xml.Unmarshal(data, &read))
		if cases := read.Suite.Cases; len(cases) < 2 || cases[1].Failure.Message != legible(text) || strings.Count(cases[1].Out.Text, "\nLimits\n") != 1 {
			t.Errorf("%q gives\n%s", text, data)
		}
		if data, err = r.JSON(); err != nil || !json.Valid(data) || !utf8.Valid(data) {
			t.Errorf("%q gives %v\n%s", text, err, data)
		}
	})
}
