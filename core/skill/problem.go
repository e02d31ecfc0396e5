package skill

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agentkit/internal/schema"
	"agentkit/internal/yamlfile"
)

// maxProblems bounds the work that a file of nothing but mistakes can cause.
const maxProblems = 1000

// Problem is one mistake in a skill file.
type Problem struct {
	File string `json:"file"`
	// Line is 0 for a problem with the whole file.
	Line int `json:"line"`
	// Step is "" for a problem outside any step.
	Step    string `json:"step"`
	Message string `json:"message"`
	// Warning marks a problem that does not stop the skill from running.
	Warning bool `json:"warning"`
}

// String returns a line such as `skills/heat.yml:14: step "light": ...`.
func (p Problem) String() string {
	text := p.File
	if p.Line > 0 {
		text += ":" + strconv.Itoa(p.Line)
	}
	if p.Warning {
		text += ": warning"
	}
	if p.Step != "" {
		text += fmt.Sprintf(": step %.80q", p.Step)
	}
	return text + ": " + p.Message
}

// Problems is a list of problems, sorted by line.
type Problems []Problem

// Failed reports whether any problem is more than a warning.
func (ps Problems) Failed() bool {
	return slices.ContainsFunc(ps, func(p Problem) bool { return !p.Warning })
}

// Error returns the problems, one to a line.
func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// A place is the path from the root of the file to a value.
type place []string

func (p place) in(path ...string) place { return slices.Concat(p, path) }

func (p place) item(i int) place { return p.in(strconv.Itoa(i)) }

func (p place) key() string { return strings.Join(p, "\x00") }

// A report collects the problems of a file.
type report struct {
	file     string
	doc      *yamlfile.Document
	problems Problems
	// stepAt holds the id of each step, by the key of its place.
	stepAt map[string]string
	// wrong holds the keys of the places that have an error. A second error there
	// would only be a consequence of the first.
	wrong map[string]bool
}

func (r *report) errorf(at place, format string, args ...any) {
	if !r.wrong[at.key()] {
		r.wrong[at.key()] = true
		r.add(at, 0, false, fmt.Sprintf(format, args...))
	}
}

func (r *report) errors(at place, problems []schema.Problem) {
	for _, p := range problems {
		r.errorf(at.in(p.Path...), "%s", p.Message)
	}
}

// addReading reports the YAML's errors or its warnings: each once, however many
// aliases lead to it, and no warning on a line where an error says more.
func (r *report) addReading(reading []yamlfile.Problem, warnings bool) {
	seen := map[Problem]bool{}
	for _, p := range reading {
		once := Problem{Line: p.Line, Message: p.Message}
		if p.Warning != warnings {
			continue
		}
		if !warnings {
			r.wrong[place(p.Path).key()] = true
		} else if slices.ContainsFunc(r.problems, func(other Problem) bool { return other.Line == p.Line }) {
			continue
		}
		if !seen[once] {
			seen[once] = true
			r.add(p.Path, p.Line, p.Warning, p.Message)
		}
	}
}

// add records a problem on the given line, or on that of its place if line is 0.
func (r *report) add(at place, line int, warning bool, message string) {
	if r.isFull() || warning && len(r.problems) >= maxProblems/2 {
		return
	}
	step, within := r.stepOf(at)
	p := Problem{File: r.file, Line: line, Step: step, Warning: warning}
	p.Message = oneLine(schema.Problem{Path: within, Message: message}.Error())
	if r.doc != nil {
		p.Line = cmp.Or(line, r.doc.Line(at...))
		if !warning {
			p.Message += r.doc.Hint(p.Line)
		}
	}
	r.problems = append(r.problems, p)
}

// stepOf returns the innermost step around a place, or "", and the path from there.
func (r *report) stepOf(at place) (id string, within place) {
	for depth := len(at); depth > 0; depth-- {
		if id := r.stepAt[at[:depth].key()]; id != "" {
			return id, at[depth:]
		}
	}
	return "", at
}

func (r *report) isFull() bool { return len(r.problems) >= maxProblems }

func (r *report) sorted() Problems {
	slices.SortStableFunc(r.problems, func(a, b Problem) int { return a.Line - b.Line })
	if !r.isFull() {
		return r.problems
	}
	line := r.problems[len(r.problems)-1].Line
	return append(r.problems, Problem{File: r.file, Line: line, Message: fmt.Sprintf("stopped looking after %d problems", maxProblems)})
}

func oneLine(text string) string { return strings.NewReplacer("\n", " ", "\r", " ").Replace(text) }
