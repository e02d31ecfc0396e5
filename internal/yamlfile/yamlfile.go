// Package yamlfile reads a YAML file, as people really save it, into a JSON-like
// tree with a line number for every value. What it cannot read, it explains.
//
// The tree holds map[string]any, []any, nil, string for quoted and block text,
// and [schema.Plain] for unquoted scalars. Aliases and << merges are expanded,
// and so are ${VAR} and ${VAR:-default} in values.
package yamlfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxFileSize is in bytes.
	maxFileSize = 1 << 20
	maxDepth    = 64
	maxTokens   = 150_000
	// The parser's time is quadratic in the keys of one mapping, in the values
	// left empty, and in the tabs of one line.
	maxKeys  = 1000
	maxEmpty = 10_000
	maxTabs  = 100
	// maxValues and maxText apply after aliases and variables are expanded.
	maxValues = 250_000
	maxText   = 8 << 20
)

// Problem is one mistake in a file.
type Problem struct {
	// Line counts from 1. It is 0 for a problem with the whole file.
	Line int
	// Path leads to the value that has the problem, if one value does.
	Path    []string
	Message string
	// Warning marks something that is valid, but is probably not what was meant.
	Warning bool
}

func problemf(line int, format string, args ...any) *Problem {
	return &Problem{Line: line, Message: fmt.Sprintf(format, args...)}
}

// Document is the content of a file.
type Document struct {
	// Value is the tree. No two parts of it share memory.
	Value any

	root  *node
	lines []string
}

// Read reads the file at path. The document is nil if the file cannot be made
// sense of. It may also come with problems, such as a duplicate key or an unset
// variable; a value that could not be worked out is then nil.
func Read(path string) (*Document, []Problem) {
	data, problem := readFile(path)
	if problem != nil {
		return nil, []Problem{*problem}
	}
	return Parse(data)
}

// Parse is like [Read], for a file's content.
func Parse(data []byte) (*Document, []Problem) { return parse(data, os.LookupEnv) }

// FromTree returns the document of a tree that no file holds. It has no lines, its
// keys are in sorted order, and nothing in it is expanded.
func FromTree(tree any) *Document { return &Document{Value: tree, root: nodeOf(tree)} }

func nodeOf(tree any) *node {
	n := &node{}
	switch tree := tree.(type) {
	case map[string]any:
		n.fields, n.keys = map[string]entry{}, slices.Sorted(maps.Keys(tree))
		for key, value := range tree {
			n.fields[key] = entry{node: nodeOf(value)}
		}
	case []any:
		for _, item := range tree {
			n.items = append(n.items, entry{node: nodeOf(item)})
		}
	}
	return n
}

func readFile(path string) ([]byte, *Problem) {
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(err)
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, problemf(0, "this is a folder: name a YAML file in it")
	}
	// Pipes and devices report no size, so the limit is on what is read.
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, unreadable(err)
	}
	return data, nil
}

func unreadable(err error) *Problem {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return problemf(0, "no such file: check the name and the current folder")
	case errors.Is(err, fs.ErrPermission):
		return problemf(0, "permission denied: make the file readable by this user")
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return problemf(0, "cannot read the file: %v", err)
}

func parse(data []byte, env func(string) (string, bool)) (*Document, []Problem) {
	if len(data) > maxFileSize {
		return nil, []Problem{*problemf(0, "the file is larger than the limit of %d MiB", maxFileSize>>20)}
	}
	text, problem := decode(data)
	if problem != nil {
		return nil, []Problem{*problem}
	}
	d := &Document{lines: strings.Split(text, "\n")}
	b := builder{env: env, anchors: map[string]*node{}}
	if d.root, problem = b.document(text, d); problem != nil {
		return nil, []Problem{*problem}
	}
	var problems []Problem
	d.Value = d.root.value(nil, &problems)
	return d, problems
}

// Line returns the line of the value at path, whose list indexes are decimal.
// Where the path leaves the tree, it returns the line of the last part that
// exists. A value that came through an alias has the line where it is written.
// With no document it returns 0.
func (d *Document) Line(path ...string) int {
	if d == nil {
		return 0
	}
	_, line := d.find(path)
	return line
}

// Keys returns the keys of the mapping at path in the order of the file, or nil
// if no mapping is there.
func (d *Document) Keys(path ...string) []string {
	if n, _ := d.find(path); n != nil {
		return slices.Clone(n.keys)
	}
	return nil
}

func (d *Document) find(path []string) (*node, int) {
	n, line := d.root, d.root.line
	for _, step := range path {
		next, ok := n.fields[step]
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.items) {
			next, ok = n.items[i], true
		}
		if !ok {
			return nil, line
		}
		n, line = next.node, next.line
	}
	return n, line
}
