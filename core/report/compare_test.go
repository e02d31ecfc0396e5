package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentkit/core/journal"
)

func (b *book) compare(x, y *page, all bool) *Comparison {
	x.ID, y.ID = fmt.Sprint("runA", b.now.UnixMilli()), fmt.Sprint("runB", b.now.UnixMilli())
	c, err := Compare(b.Own(), b.write(x), b.write(y), all)
	check(b.t, err)
	return c
}

func showValue(v ValueChange) string { return fmt.Sprintf("%s %s>%s", v.Path, v.A, v.B) }

func showChange(s StepChange) string {
	text := s.Step + " " + s.Change
	if s.Change != Changed {
		return fmt.Sprintf("%s round %d x%d", text, cmp.Or(s.A, s.B).Round, s.Times)
	}
	if s.A.Outcome != s.B.Outcome {
		text += " " + s.A.Outcome + ">" + s.B.Outcome
	}
	if s.A.Attempts != s.B.Attempts {
		text += fmt.Sprintf(" attempts %d>%d", s.A.Attempts, s.B.Attempts)
	}
	if s.Timing {
		text += " timing"
	}
	return strings.Join(append([]string{text}, each(s.Values, showValue)...), ", ")
}

func TestStepsAreMatched(t *testing.T) {
	b := newBook(t)
	read := func(id, output string) line { return step(id, "x.read", "{}", output) }
	item := func(name string) line { return step("get", "x.get", `{"name":"`+name+`"}`, `"`+name+`"`) }
	took := func(l line, ms int) line { l.Duration = time.Duration(ms) * time.Millisecond; return l }
	held, refuted := assert("a", "x < 2", `{"x":1}`, "{}"), assert("a", "x < 2", `{"x":3}`, "business!no")
	long := strings.Repeat("é", 10_000)
	for name, c := range map[string]struct {
		a, b []line
		want []string
	}{
		"came and went, in order": {[]line{read("a", "1"), read("b", "1"), read("d", "1")}, []line{read("a", "1"), read("c", "1"), read("d", "2")},
			[]string{"b went round 0 x1", "c came round 0 x1", "d changed, output 1>2"}},
		"values by path": {
			[]line{read("a", `{"same":28.0,"big":9007199254740993,"list":[1,{"x":null}],"old":1,"kind":{}}`)},
			[]line{read("a", `{"same":28,"big":9007199254740992,"list":[1,{"x":0},2],"kind":[]}`)},
			[]string{"a changed, output.big 9007199254740993>9007199254740992, output.kind {}>[], output.list[1].x null>0, output.list[2] >2, output.old 1>"}},
		"a long text": {[]line{read("a", `"`+long+`on"`)}, []line{read("a", `"`+long+`up"`)},
			[]string{fmt.Sprintf(`a changed, output "…%[1]son">"…%[1]sup"`, long[:shownContext])}},
		"a retry": {[]line{read("a", "1")}, []line{read("a", "transient!no"), read("a", "1").attempt(2)}, []string{"a changed attempts 1>2"}},
		"a fallback": {[]line{read("a", "1")}, []line{read("a", "business!no"), step("a", "y.send", "{}", "{}")},
			[]string{"a changed ok>failed", "a came round 0 x1"}},
		"another error":          {[]line{read("a", "business!no")}, []line{read("a", "business!never")}, []string{`a changed, error.message "no">"never"`}},
		"a poll":                 {[]line{read("a", "0"), read("a", "1")}, []line{read("a", "0"), read("a", "0"), read("a", "0"), read("a", "1")}, []string{"a came round 2 x2"}},
		"an item more":           {[]line{item("p"), item("q")}, []line{item("o"), item("p"), item("q")}, []string{"get came round 1 x1"}},
		"another item":           {[]line{item("p"), item("q")}, []line{item("p"), item("r")}, []string{`get changed, input.name "q">"r", output "q">"r"`}},
		"a loop that ends early": {[]line{held, refuted}, []line{held, held, held}, []string{"a changed fail>pass, actual.x 3>1", "a came round 3 x1"}},
		"durations": {[]line{took(read("a", "1"), 1), took(read("b", "1"), 1000), took(read("c", "1"), 200)},
			[]line{took(read("a", "1"), 90), took(read("b", "1"), 1400), took(read("c", "1"), 301)}, []string{"c changed timing"}},
		"children": {
			[]line{starts("one", run("c1", journal.Pass, held)), starts("two", run("c2", journal.Pass, held))},
			[]line{starts("two", run("c3", journal.Fail, refuted))},
			[]string{"one/a went round 0 x1", "two/a changed pass>fail, actual.x 1>3", "one went round 0 x1", "two changed ok>failed"}},
	} {
		got := b.compare(run("", journal.Pass, c.a...), run("", journal.Pass, c.b...), false)
		if lines := each(slices.Concat(got.Assertions, got.Steps), showChange); !slices.Equal(lines, c.want) || got.Missing != nil {
			t.Errorf("%s:\ngot  %q, %q\nwant %q", name, lines, got.Missing, c.want)
		}
	}
}

func TestVolatileValuesAreCountedAndInputsNeverAre(t *testing.T) {
	b := newBook(t)
	at := func(n int) *page {
		p := run("", journal.Pass, step("a", "x.read", fmt.Sprintf(`{"seq":%d}`, n), fmt.Sprintf(
			`{"seq":%d,"time":"2026-03-14T12:00:0%[1]d.5Z","text":"button [e%[1]d] 123e4567-e89b-12d3-a456-42661417400%[1]d","log":"2026-03-14 12:00:0%[1]d boot %[1]d"}`, n)))
		p.Inputs = json.RawMessage(fmt.Sprintf(`{"from":"2026-03-14T12:00:0%dZ"}`, n))
		return p
	}
	path := func(v ValueChange) string { return v.Path }
	c := b.compare(at(1), at(2), false)
	equal(t, fmt.Sprint(each(c.Inputs, path), each(c.Steps[0].Values, path), c.Volatile), "[from] [input.seq output.log] 3")
	c = b.compare(at(1), at(2), true)
	equal(t, fmt.Sprint(len(c.Steps[0].Values), c.Volatile), "5 0")
}

func TestWhatCannotBeComparedIsSaid(t *testing.T) {
	b := newBook(t)
	long := step("a", "x.read", "{}", `"`+strings.Repeat("x", 20<<10)+`"`)
	b.write(run("first", journal.Pass, long, step("sub", skillAction, "{}", `{"run":"pruned"}`)))
	other := run("second", "", long)
	other.Skill = "another"
	b.write(other)
	story, err := b.Own().Get("first")
	check(t, err)
	check(t, os.Remove(b.Path(story.Steps[0].Artifacts[0])))
	c, err := Compare(b.Own(), "f", "s", false)
	check(t, err)
	equal(t, c.SameCase, false)
	equal(t, c.Missing, []string{"run pruned, which run first started, is not in the journal", "run second has not ended", "a value of step a is not in the journal"})
}

func TestEnvironments(t *testing.T) {
	b := newBook(t)
	usual := func() *journal.Environment { return on(machine("local", "aa"), machine("pi", "bb")) }
	for want, change := range map[string]func(p *page, e *journal.Environment){
		"same":                        func(*page, *journal.Environment) {},
		"different flow:":             func(p *page, _ *journal.Environment) { p.Flow = "other" },
		"different dataflow_file:":    func(_ *page, e *journal.Environment) { e.Before.Flow, e.After.Flow = "f2", "f2" },
		"different skill_text:case":   func(_ *page, e *journal.Environment) { e.Skill = "s2" },
		"different skill_text:child":  func(p *page, _ *journal.Environment) { p.lines[0].starts.environment.Skill = "s2" },
		"different build:pi":          func(_ *page, e *journal.Environment) { e.Before.Machines[1] = machine("pi", "cc") },
		"different simulated:pi":      func(_ *page, e *journal.Environment) { e.Before.Machines[1].Simulated = true },
		"different machine:pi":        func(p *page, _ *journal.Environment) { p.environment = on(machine("local", "aa")) },
		"different during B, machine": func(_ *page, e *journal.Environment) { e.After.Machines = []journal.Machine{machine("pi", "cc")} },
		"different machine:pi at the": func(_ *page, e *journal.Environment) {
			e.Before.Machines[1] = journal.Machine{Name: "pi", Error: "lost"}
		},
		"different build:local the en":  func(p *page, _ *journal.Environment) { p.environment, p.Build = nil, "0.0.9" },
		"unknown the environment of B":  func(p *page, _ *journal.Environment) { p.environment = nil },
		"unknown the builds of B":       func(_ *page, e *journal.Environment) { e.Before.Machines, e.After = nil, nil },
		"unknown the builds at the end": func(_ *page, e *journal.Environment) { e.After = nil },
	} {
		x := run("", journal.Pass, starts("sub", run("x"+want+".", journal.Pass))).in(usual())
		y := run("", journal.Pass, starts("sub", run("y"+want+".", journal.Pass))).in(usual())
		change(y, y.environment)
		e := b.compare(x, y, false).Environment
		got := strings.Join(slices.Concat([]string{e.State}, each(e.Differences, func(d Difference) string { return d.What + ":" + d.Of }), e.Notes), " ")
		if got != want && (len(e.Notes) == 0 || !strings.HasPrefix(got, want)) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMatchingUsesEachStepOnce(t *testing.T) {
	entries := rapid.SliceOfN(rapid.Custom(func(r *rapid.T) *entry {
		pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(r, "part") }
		return &entry{Step: step(pick("a", "b"), pick("x.read", assertAction), pick("1", "2"), pick("1", "business!no")).Step}
	}), 0, 12)
	rapid.Check(t, func(r *rapid.T) {
		a, b := &trace{entries: entries.Draw(r, "a")}, &trace{entries: entries.Draw(r, "b")}
		var ofA, ofB []*entry
		for _, p := range match(a, b) {
			if p.a.entry != nil && p.b.entry != nil && p.a.key() != p.b.key() {
				r.Fatalf("%v is paired with %v", p.a.key(), p.b.key())
			}
			if p.a.entry != nil && !slices.Contains(ofA, p.a.entry) {
				ofA = append(ofA, p.a.entry)
			} else if p.a.entry != nil {
				r.Fatalf("step %d is used twice", p.a.index)
			}
			if p.b.entry != nil {
				ofB = append(ofB, p.b.entry)
			}
		}
		if len(ofA) != len(a.entries) || !slices.Equal(ofB, b.entries) || slices.ContainsFunc(match(a, a), func(p pair) bool { return p.a.entry != p.b.entry }) {
			r.Fatal("a step is lost, out of order, or not paired with itself")
		}
	})
}
