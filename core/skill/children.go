package skill

import (
	"fmt"
	"maps"
	"slices"

	"agentkit/internal/schema"
	"agentkit/internal/suggest"
)

// A child is a skill that a core.skill step names without a template.
type child struct {
	id string
	// inputs holds the names that are given. It is nil if only a run can know them.
	inputs map[string]any
	// at is the place of the step's params, as a problem with no message.
	at Problem
}

func (l *loader) readChild(at place, params map[string]any) {
	id, isText := textOf(params["skill"])
	if id == l.skill.ID {
		l.errorf(at.in("skill"), "a skill cannot run itself")
	} else if isText && !hasTemplate(id) {
		c := child{id: id, at: Problem{File: l.file, Line: l.doc.Line(at...)}}
		c.at.Step, _ = l.stepOf(at)
		if c.inputs, _ = params["inputs"].(map[string]any); params["inputs"] == nil {
			c.inputs = map[string]any{}
		}
		l.skill.children = append(l.skill.children, c)
	}
}

// RunsOthers reports whether [Skill.CheckChildren] has anything to check.
func (s *Skill) RunsOthers() bool { return len(s.children) > 0 }

// CheckChildren checks the core.skill steps against the folder's skills, which are
// keyed by id. [Load] leaves this out, since the other files may change on their own.
func (s *Skill) CheckChildren(folder map[string]*Skill) (problems Problems) {
	for _, c := range s.children {
		report := func(format string, args ...any) {
			c.at.Message = fmt.Sprintf(format, args...)
			problems = append(problems, c.at)
		}
		other := folder[c.id]
		if other == nil {
			report("no skill %s loads from the skills folder%s", quoteID(c.id), suggest.Hint(c.id, slices.Sorted(maps.Keys(folder))))
			continue
		}
		declared := schema.Fields(other.inputs)
		for _, name := range slices.Sorted(maps.Keys(c.inputs)) {
			if !slices.Contains(declared, name) {
				report("skill %q has no input %s%s", c.id, quoteID(name), suggest.Hint(name, declared))
			}
		}
		for _, name := range other.inputs.Required {
			if _, given := c.inputs[name]; !given && c.inputs != nil {
				report("skill %q needs the input %q", c.id, name)
			}
		}
	}
	return problems
}
