package sysfs

import (
	"fmt"
	"slices"
	"strings"
)

// A Candidate is a sysfs entry that a device setting can select.
type Candidate struct {
	Path string
	// Names are what selects it, the most readable first. Two candidates can
	// share a name, but never the last.
	Names []string
}

// NewCandidate leaves out the names that are empty.
func NewCandidate(path string, names ...string) Candidate {
	return Candidate{Path: path, Names: slices.DeleteFunc(names, func(name string) bool { return name == "" })}
}

// Choose returns the one candidate called name, or the only one if name is empty.
func Choose(what, name string, all []Candidate) (Candidate, error) {
	found := all
	if name != "" {
		found = slices.DeleteFunc(slices.Clone(all), func(c Candidate) bool { return !slices.Contains(c.Names, name) })
	}
	switch len(found) {
	case 0:
		return Candidate{}, fmt.Errorf("no %s is called %q: there is %s", what, name, list(all))
	case 1:
		return found[0], nil
	}
	return Candidate{}, fmt.Errorf("more than one %s fits: set device to one of %s", what, list(found))
}

func list(candidates []Candidate) string {
	items := make([]string, len(candidates))
	for i, c := range candidates {
		items[i] = c.Names[0]
		if len(c.Names) > 1 {
			items[i] += " (" + strings.Join(c.Names[1:], ", ") + ")"
		}
	}
	return strings.Join(items, ", ")
}

// Selectors returns, for each candidate, the most readable name that selects it alone.
func Selectors(all []Candidate) []string {
	selectors := make([]string, len(all))
	for i, c := range all {
		for _, selectors[i] = range c.Names {
			if _, err := Choose("", selectors[i], all); err == nil {
				break
			}
		}
	}
	return selectors
}
