package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"agentkit/core/evidence"
	"agentkit/core/journal"
)

func outline(a Assertion) string {
	return fmt.Sprintf("%s %s %s %v | %s | %s", a.ID, a.Step, a.Outcome, a.Tolerated, a.Expected, a.Actual)
}

func TestAssertionsCountOnceAndByWhatTheSkillMeant(t *testing.T) {
	const wait = `{"source":"uart/line","until":"value == 1","timeout":"2s"}`
	r := newBook(t).report(run("r", journal.Fail,
		step("boot", waitAction, wait, "transient!not yet"), step("boot", waitAction, wait, `{"value":1}`).attempt(2),
		step("quiet", waitAction, wait, "business!nothing came"), step("quiet", "", `{"expect_error":"business","actual":{"class":"business"}}`, ""),
		assert("inner", "x", `{"x":false}`, "business!x is false"), step("block", "", `{"expect_error":"any","actual":{}}`, ""),
		assert("held", "y", `{"y":true}`, "{}"), step("other", "", `{"expect_error":"any"}`, "business!it succeeded"),
		starts("must_fail", run("c1", journal.Fail, assert("a", "z", `{"z":false}`, "business!no"))), step("must_fail", "", `{"expect_error":"any","actual":{}}`, ""),
		starts("sub", run("c2", journal.Pass, step("maybe", waitAction, wait, "business!nothing came"))),
		assert("blind", "gone", `{"gone":null}`, "invalid!no value"),
		step("criterion 1", "phone.find", `{"target":{"name":"OK"}}`, `{"elements":[]}`),
		step("criterion 1", "", `{"type":"element_exists","verdict":"fail"}`, "business!none"),
		step("criterion 2", "", `{"type":"manual_review","verdict":"manual_review"}`, "business!look"),
	))
	const awaited = "a message on uart/line where value == 1, within 2s"
	equal(t, each(r.Assertions, outline), []string{
		"r/2 boot pass false | " + awaited + " | 1",
		"r/4 quiet pass false | an error of the class business, and not " + awaited + ` | {"class":"business"}`,
		"r/6 block pass false | an error of the class any | {}",
		`r/7 held pass false | y | {"y":true}`,
		`r/8 other fail false | an error of the class any | "no error"`,
		`c1/1 must_fail/a fail true | z | {"z":false}`,
		"r/10 must_fail pass false | an error of the class any | {}",
		"c2/1 sub/maybe fail true | " + awaited + ` | "nothing came"`,
		`r/12 blind inconclusive false | gone | {"gone":null}`,
		`r/14 criterion 1 fail false | phone.find finds {"name":"OK"} | []`,
		`r/15 criterion 2 manual_review false | a person's judgement | "look"`,
	})
	equal(t, each(r.Observations, func(c evidence.Call) string { return c.ID }), []string{"r/1", "r/2", "r/3", "r/9", "r/11", "c2/1", "r/13"})
}

func TestLimits(t *testing.T) {
	b, held := newBook(t), assert("a", "x", "{}", "{}")
	odd := func(change func(e *journal.Environment)) *journal.Environment {
		e := on(machine("local", "aa"), machine("pi", "bb"))
		e.After.Machines = []journal.Machine{machine("local", "aa"), machine("pi", "bb")}
		change(e)
		return e
	}
	long := `"` + strings.Repeat("x", 20<<10) + `"`
	for want, p := range map[string]*page{
		"":              run("", journal.Pass, held),
		"no_assertions": run("", journal.Pass, step("a", "led.set", "{}", "{}")),
		"manual_review": run("", journal.ManualReview, held),
		"not_recorded":  run("", journal.Pass, held).in(nil),
		"simulated":     run("", journal.Pass, held).in(odd(func(e *journal.Environment) { e.Before.Machines[1].Simulated = true })),
		"unreachable":   run("", journal.Pass, held).in(odd(func(e *journal.Environment) { e.After.Machines[1] = journal.Machine{Name: "pi", Error: "lost"} })),
		"dirty_build":   run("", journal.Pass, held).in(odd(func(e *journal.Environment) { e.Before.Machines[1].Dirty, e.After.Machines[1].Dirty = true, true })),
		"build_changed": run("", journal.Pass, held).in(odd(func(e *journal.Environment) { e.After.Machines[1] = machine("pi", "cc") })),
		"flow_changed":  run("", journal.Pass, held).in(odd(func(e *journal.Environment) { e.After.Flow = "f2" })),
		"not_reached":   run("", journal.Fail, held).in(odd(func(e *journal.Environment) { e.Plan = []string{"a", "b"} })),
		"by_model":      run("", journal.Pass, held, step("b", "ai.analyze", "{}", "{}")).in(odd(func(e *journal.Environment) { e.Models = []string{"ai"} })),
		"truncated":     run("", journal.Pass, held, step("b", "web.get", "{}", `{"truncated":true}`)),
		"cut":           run("", journal.Pass, held, step("b", "web.get", "{}", long)),
		"missing":       run("", journal.Fail, step("b", "led.set", "{}", "").with(func(s *journal.Step) { s.Outcome = journal.Running })),
		"skipped":       run("", journal.Pass, held, step("b", "led.set", `{"if":"x"}`, "").with(func(s *journal.Step) { s.Outcome = journal.Skipped })),
		"healed":        run("", journal.Pass, held, step("b", "web.click", "{}", "{}"), step("b/healed", "", `{"by":"planner"}`, "")),
		"retried":       run("", journal.Pass, held, step("b", "web.get", "{}", "transient!no"), step("b", "web.get", "{}", "{}").attempt(2)),
	} {
		p.ID = "run-" + want + "."
		equal(t, limitKinds(b.report(p)), want)
	}
	equal(t, limitKinds(Bare(Ending{Error: "no flow runs"})), "not_run")
	pruned := Make(b.Own(), Ending{Run: "gone", Verdict: journal.Fail})
	equal(t, pruned.Verdict+" "+limitKinds(pruned), "fail missing")
	equal(t, b.report(run("open", "", held)).Verdict, journal.Inconclusive)
}

func TestALongRunKeepsItsFailure(t *testing.T) {
	lines := []line{assert("first", "x", "{}", "business!no")}
	for range maxAssertions + 5 {
		lines = append(lines, assert("again", "x", "{}", "{}"))
	}
	r := newBook(t).report(run("r", journal.Fail, lines...))
	equal(t, fmt.Sprint(len(r.Assertions), " ", r.Assertions[0].Step, " ", limitKinds(r)), "2000 first omitted omitted")
}

func TestOnlyHypothesesThatCiteEvidenceAreKept(t *testing.T) {
	b := newBook(t)
	id := b.write(run("r", journal.Fail, step("read", "uart.read", "{}", `"pin {{secret.PIN}} {{{secret.PIN}}"`), assert("a", "x", "{}", "business!no")).in(nil))
	ask := func(result string, err error) *Report {
		r := Make(b.Own(), Ending{Run: id})
		r.Hypothesize(func(params json.RawMessage) (string, json.RawMessage, error) {
			var question struct{ Text string }
			check(t, json.Unmarshal(params, &question))
			if !json.Valid([]byte(question.Text)) || !strings.Contains(question.Text, `"id":"r/2"`) || strings.Contains(question.Text, "{{") {
				t.Errorf("the model is shown %s", question.Text)
			}
			return "own", json.RawMessage(result), err
		})
		return r
	}
	r := ask(`{"model":"m","value":{"verdict":"pass","hypotheses":[
		{"text":"kept","evidence":["r/1","r/2","limit/1"],"suggestion":"try"},
		{"text":"uncited"}, {"text":"half","evidence":["r/1","r/3"]}, {"text":"near","evidence":["r/"]},
		{"text":" ","evidence":["r/1"]}, {"text":"shape","evidence":"r/1"}, null]}}`, nil)
	equal(t, *r.Analysis, Analysis{Run: "own", Model: "m", Dropped: 6})
	equal(t, r.Hypotheses, []Hypothesis{{"kept", []string{"r/1", "r/2", "limit/1"}}})
	equal(t, r.Suggestions, []Suggestion{{"try", byModel, r.Hypotheses[0].Evidence}})

	r.Analysis, r.Hypotheses, r.Suggestions = nil, []Hypothesis{}, []Suggestion{}
	plain := Make(b.Own(), Ending{Run: id})
	equal(t, r, plain)
	for _, failed := range []*Report{ask("", errors.New("down")), ask(`{"value":null}`, nil), ask(`{"value":{"hypotheses":7}}`, nil)} {
		if failed.Analysis.Error == "" {
			t.Errorf("no error in %+v", failed.Analysis)
		}
		failed.Analysis = nil
		equal(t, failed, plain)
	}
}

func TestFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("package.json", []byte(`{"name":"mine"}`), 0o600))
	check(t, os.WriteFile("notes", nil, 0o600))
	for path, want := range map[string]string{
		"package.json": "is not a report", "notes": "is not a folder", "case.yml": "is not a folder", "": "is not a folder", "-": "is not a folder",
		"notes/a.json": "notes",
	} {
		files, err := FilesAt([]string{path})
		if err == nil {
			err = files.Write(Bare(Ending{}))
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", path, err, want)
		}
	}
	for _, id := range []string{"first", "second"} {
		files, err := FilesAt([]string{"out/v1.2/", "out/a.XML", "out/a.json"})
		check(t, err)
		check(t, files.Write(Bare(Ending{Run: id})))
		for _, argument := range []string{"out/v1.2", "out/a.json", id} {
			got, err := RunIn(argument)
			check(t, err)
			equal(t, got, id)
		}
	}
	entries, err := os.ReadDir("out")
	check(t, err)
	equal(t, each(entries, os.DirEntry.Name), []string{"a.XML", "a.json", "v1.2"})
	check(t, Files{"none.json"}.Write(Bare(Ending{Error: "no flow runs"})))
	for _, argument := range []string{"out/a.XML", "package.json", "out/", "gone.json", "none.json"} {
		if id, err := RunIn(argument); err == nil {
			t.Errorf("%s gave the run %q", argument, id)
		}
	}
}
