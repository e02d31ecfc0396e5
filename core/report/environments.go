package report

import (
	"fmt"
	"slices"
	"strconv"

	"agentkit/core/journal"
)

// Whether two runs took place in the same environment.
const (
	Same      = "same"
	Different = "different"
	Unknown   = "unknown"
)

// EnvironmentComparison is how the environments of two runs differ.
type EnvironmentComparison struct {
	// State is [Same] only if all of both is known.
	State       string       `json:"state"`
	Differences []Difference `json:"differences"`
	// Notes say what is not known, and what changed within one of the runs.
	Notes []string `json:"notes"`
}

// Difference is one part of an environment.
type Difference struct {
	// What is flow, dataflow_file, skill_text, simulated, build or machine.
	What string `json:"what"`
	// Of names the machine or the skill, if there is one.
	Of string `json:"of,omitempty"`
	A  string `json:"a"`
	B  string `json:"b"`
}

func compareEnvironments(a, b *trace) EnvironmentComparison {
	c := EnvironmentComparison{State: Same, Differences: []Difference{}, Notes: []string{}}
	c.differ("flow", "", a.Flow, b.Flow)
	x, y := a.Environment, b.Environment
	if x != nil && y != nil {
		c.differ("dataflow_file", "", short(x.Before.Flow), short(y.Before.Flow))
		c.compareSkills(a, b)
	}
	if x != nil && y != nil && x.Before.Machines != nil && y.Before.Machines != nil {
		c.compareMachines(x.Before.Machines, y.Before.Machines)
	} else {
		c.differ("build", "local", a.Build, b.Build) // every run has that much
		if x != nil && y != nil {
			c.differ("simulated", "local", strconv.FormatBool(x.Before.Simulated), strconv.FormatBool(y.Before.Simulated))
		}
	}
	unsteady := c.noteRun("A", a)
	unsteady = c.noteRun("B", b) || unsteady
	if unsteady || len(c.Differences) > 0 {
		c.State = Different
	} else if len(c.Notes) > 0 {
		c.State = Unknown
	}
	return c
}

func short(digest string) string { return fmt.Sprintf("SHA-256 %.*s", shownDigits, digest) }

func (c *EnvironmentComparison) differ(what, of, a, b string) {
	if a != b {
		c.Differences = append(c.Differences, Difference{What: what, Of: of, A: a, B: b})
	}
}

// compareSkills covers every skill that both runs ran, themselves or as a child.
func (c *EnvironmentComparison) compareSkills(a, b *trace) {
	texts := map[string]string{}
	a.walk("", func(t *trace, _ string) {
		if t.Environment != nil {
			texts[t.Skill] = t.Environment.Skill
		}
	})
	b.walk("", func(t *trace, _ string) {
		if text, ran := texts[t.Skill]; ran && t.Environment != nil && text != t.Environment.Skill {
			c.differ("skill_text", t.Skill, short(text), short(t.Environment.Skill))
			delete(texts, t.Skill)
		}
	})
}

func (c *EnvironmentComparison) compareMachines(a, b []journal.Machine) {
	var names []string
	for _, m := range slices.Concat(a, b) {
		if !slices.Contains(names, m.Name) {
			names = append(names, m.Name)
		}
	}
	for _, name := range names {
		x, inA := machineNamed(a, name)
		y, inB := machineNamed(b, name)
		c.differ("machine", name, presence(x, inA), presence(y, inB))
		if inA && inB && x.Error == "" && y.Error == "" {
			c.differ("build", name, describeBuild(x), describeBuild(y))
			c.differ("simulated", name, strconv.FormatBool(x.Simulated), strconv.FormatBool(y.Simulated))
		}
	}
}

func presence(m journal.Machine, found bool) string {
	switch {
	case !found:
		return "not in the flow"
	case m.Error != "":
		return "unreachable"
	}
	return "connected"
}

// noteRun says what is not known of one run's environment, and reports whether that changed while it ran.
func (c *EnvironmentComparison) noteRun(side string, t *trace) (changed bool) {
	note := func(format string, args ...any) { c.Notes = append(c.Notes, fmt.Sprintf(format, args...)) }
	e := t.Environment
	switch {
	case e == nil && t.Skill == "":
		note("the environment of %s was not recorded, since it is no run of a skill", side)
		return false
	case e == nil:
		note("the environment of %s was not recorded, as by an earlier release", side)
		return false
	case e.Before.Machines == nil:
		note("the builds of %s were not recorded, since it had neither --report nor --expect-build", side)
		return false
	case e.After == nil && len(t.Steps) > 0:
		note("the builds at the end of %s were not recorded", side)
	}
	machines := e.Before.Machines
	if e.After != nil {
		machines = slices.Concat(machines, e.After.Machines)
	}
	var unknown []string
	for _, m := range machines {
		if m.SHA256 == "" && !slices.Contains(unknown, m.Name) {
			unknown = append(unknown, m.Name)
		}
	}
	if unknown != nil {
		note("at the start or the end of %s, the build was not known on %s", side, some(unknown))
	}
	for _, change := range changedInMidRun(e) {
		note("during %s, %s", side, change)
		changed = true
	}
	if e.After != nil && e.After.Flow != e.Before.Flow {
		note("during %s, another dataflow file was loaded", side)
		changed = true
	}
	return changed
}
