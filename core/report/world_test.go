package report

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"agentkit/core/journal"
	"agentkit/internal/version"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t testing.TB, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// A book is a journal whose runs are written by hand. The end-to-end tests read what the engine writes.
type book struct {
	*journal.Journal
	t   *testing.T
	now time.Time
}

func newBook(t *testing.T) *book {
	b := &book{Journal: journal.New(t.TempDir()), t: t, now: time.Date(2026, 3, 14, 12, 0, 0, 0, time.UTC)}
	t.Cleanup(func() { check(t, b.Close()) })
	return b
}

// A line is a step, and perhaps the run that it starts.
type line struct {
	journal.Step
	starts *page
}

type page struct {
	journal.Run
	environment *journal.Environment
	lines       []line
}

func run(id, verdict string, lines ...line) *page {
	return &page{Run: journal.Run{ID: id, Flow: "bench", Skill: "case", Verdict: verdict, Build: "0.1.0"}, environment: on(machine("local", "aa")), lines: lines}
}

func (p *page) in(e *journal.Environment) *page { p.environment = e; return p }

func machine(name, digits string) journal.Machine {
	return journal.Machine{Name: name, Identity: version.Identity{Version: "0.1.0", OS: "linux", Arch: "arm64", SHA256: strings.Repeat(digits, 32)}}
}

func on(machines ...journal.Machine) *journal.Environment {
	now := journal.Snapshot{Flow: "f1", Machines: machines}
	return &journal.Environment{Skill: "s1", Before: now, After: new(now)}
}

// step takes JSON for an output, or "CLASS!message".
func step(id, action, input, result string) line {
	s := journal.Step{ID: id, Action: action, Input: json.RawMessage(input), Outcome: journal.OK, Attempts: 1}
	if class, message, failed := strings.Cut(result, "!"); failed {
		s.Outcome, s.Error = journal.Failed, &journal.Error{Class: class, Message: message}
	} else {
		s.Output = json.RawMessage(result)
	}
	return line{Step: s}
}

func (l line) with(change func(*journal.Step)) line { change(&l.Step); return l }

func (l line) attempt(n int) line { l.Attempts = n; return l }

func assert(id, that, seen, result string) line {
	l := step(id, assertAction, fmt.Sprintf(`{"that":%q}`, that), result)
	l.Seen = json.RawMessage(seen)
	return l
}

func starts(id string, child *page) line {
	result := fmt.Sprintf(`{"run":%q}`, child.ID)
	if child.Skill = "child"; child.Verdict != journal.Pass {
		result = "business!run " + child.ID
	}
	l := step(id, skillAction, `{"skill":"child"}`, result)
	l.starts = child
	return l
}

func (b *book) tick() time.Time { b.now = b.now.Add(time.Millisecond); return b.now }

func (b *book) write(p *page) string {
	p.Start = b.tick()
	check(b.t, b.BeginRun(p.Run))
	if p.environment != nil {
		check(b.t, b.PutEnvironment(p.ID, *p.environment, false))
	}
	for i, l := range p.lines {
		l.Run, l.N, l.Start = p.ID, i+1, b.tick()
		check(b.t, b.PutStep(l.Step, false))
		if l.starts != nil {
			l.starts.Parent = p.ID
			b.write(l.starts)
		}
	}
	if p.End = b.tick(); p.Verdict != "" {
		check(b.t, b.EndRun(p.Run))
	}
	return p.ID
}

func (b *book) report(p *page) *Report { return Make(b.Own(), Ending{Run: b.write(p)}) }

func each[T any](items []T, show func(T) string) (lines []string) {
	for _, item := range items {
		lines = append(lines, show(item))
	}
	return lines
}

func limitKinds(r *Report) string {
	return strings.Join(each(r.Limits, func(l Limit) string { return l.Kind }), " ")
}
