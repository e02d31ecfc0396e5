package graph

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agentkit/internal/schema"
)

// maxProblems bounds the work that a file of nothing but mistakes can cause.
const maxProblems = 1000

// Problem is one mistake in a dataflow file.
type Problem struct {
	File string `json:"file"`
	// Line is 0 for a problem with the whole file.
	Line int `json:"line"`
	// Node is "" for a problem outside any node.
	Node    string `json:"node"`
	Message string `json:"message"`
	// Warning marks a problem that does not stop the flow from running.
	Warning bool `json:"warning"`
}

// String returns a line such as `dataflow.yml:14: warning: node "led": ...`.
func (p Problem) String() string {
	text := p.File
	if p.Line > 0 {
		text += fmt.Sprintf(":%d", p.Line)
	}
	if p.Warning {
		text += ": warning"
	}
	if p.Node != "" {
		text += fmt.Sprintf(": node %.80q", p.Node)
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

// A place is a value in the file: its path from a node's entry, or from the root
// if node is nil.
type place struct {
	node *Node
	path []string
}

func (n *Node) at(path ...string) place { return place{n, path} }

func root(path ...string) place { return place{nil, path} }

func (p place) in(path ...string) place { return place{p.node, slices.Concat(p.path, path)} }

// full returns the path from the root.
func (p place) full() []string {
	if p.node == nil {
		return p.path
	}
	return slices.Concat(p.node.entry, p.path)
}

func (p place) key() string { return strings.Join(p.full(), "\x00") }

// prefix puts the place before a message, as in `input "set": queue_size: ...`.
func (p place) prefix(message string) string {
	switch {
	case p.node == nil:
	case p.node.ID == "":
		return schema.Problem{Path: p.full(), Message: message}.Error()
	case len(p.path) >= 2 && p.path[0] == "inputs":
		return fmt.Sprintf("input %.80q: %v", p.path[1], schema.Problem{Path: p.path[2:], Message: message})
	}
	return schema.Problem{Path: p.path, Message: message}.Error()
}

// A report collects the problems of a flow.
type report struct {
	flow     *Flow
	problems Problems
	// wrong holds the keys of the places that have an error. A value that is wrong
	// is left out, so a second error at its place would only say that it is missing.
	wrong map[string]bool
}

func newReport(f *Flow) *report { return &report{flow: f, wrong: map[string]bool{}} }

func (r *report) errorf(at place, format string, args ...any) {
	if !r.wrong[at.key()] {
		r.wrong[at.key()] = true
		r.add(at, 0, false, fmt.Sprintf(format, args...))
	}
}

func (r *report) warnf(at place, format string, args ...any) {
	r.add(at, 0, true, fmt.Sprintf(format, args...))
}

// add records a problem on the given line, or on that of its place if line is 0.
func (r *report) add(at place, line int, warning bool, message string) {
	if r.isFull() || warning && len(r.problems) >= maxProblems/2 {
		return
	}
	p := Problem{File: cmp.Or(r.flow.given, r.flow.File), Line: line, Warning: warning}
	p.Message = strings.NewReplacer("\n", " ", "\r", " ").Replace(at.prefix(message))
	if doc := r.flow.doc; doc != nil {
		p.Line = cmp.Or(line, doc.Line(at.full()...))
		if !warning {
			p.Message += doc.Hint(p.Line)
		}
	}
	if at.node != nil {
		p.Node, p.Line = at.node.ID, cmp.Or(p.Line, at.node.Line)
	}
	r.problems = append(r.problems, p)
}

func (r *report) isFull() bool { return len(r.problems) >= maxProblems }

func (r *report) sorted() Problems {
	slices.SortStableFunc(r.problems, func(a, b Problem) int { return a.Line - b.Line })
	if r.isFull() {
		last := r.problems[len(r.problems)-1]
		return append(r.problems, Problem{
			File: last.File, Line: last.Line, Message: fmt.Sprintf("stopped looking after %d problems", maxProblems),
		})
	}
	return r.problems
}
