// Package learn turns a task that was done once into a skill that repeats it.
//
// [Write] is a pure function. It makes targets durable, finds where each value came
// from, turns decisions into conditions and drops dead ends. Then it reads its own text
// back, and proves that over the recorded results the skill sends what was really sent.
// Whatever a page or a model wrote stays text: it is kept apart from expressions until
// the moment at which both are written out.
package learn

import (
	"errors"
	"fmt"
	"slices"

	"agentkit/core/skill"
)

// The limits, which docs/learning.md states.
const (
	maxSteps  = 2000
	maxChecks = 100
	maxInputs = 100
	maxGoal   = 16 << 10
)

// A draft is a skill in the making.
type draft struct {
	Lesson
	known skill.Known
	// steps holds the calls that succeeded, and those that are added to them.
	steps  []*step
	checks []*step
	inputs []*input
	// sent holds the values that were read and then passed on, which a check may expect to see.
	sent     []source
	warnings []string
}

// Write returns the text of a skill that repeats the lesson, and what its owner should
// know before accepting it. The text loads, and says `accepted: false`.
func Write(lesson Lesson, known skill.Known) (text []byte, warnings []string, err error) {
	if err := lesson.check(); err != nil {
		return nil, nil, err
	}
	d := &draft{Lesson: lesson, known: known}
	if err := d.read(); err != nil {
		return nil, nil, err
	}
	d.findInputs()
	d.locate()
	d.decide()
	d.markDeadEnds()
	d.traceValues()
	d.traceChecks()
	d.prune()
	if len(d.steps) == 0 {
		return nil, nil, errors.New("there is nothing to learn: no step succeeded")
	}
	d.spreadConditions()
	d.missConditions()
	for _, s := range slices.Concat(d.steps, d.checks) {
		d.loosen(s)
		d.loosenNumbers(s)
	}
	d.name()
	for _, s := range d.steps {
		if s.lost != "" {
			return nil, nil, fmt.Errorf("step %q cannot be learned: %s", s.id, s.lost)
		}
	}
	warnings = d.allWarnings()
	text = d.document(warnings)
	if _, problems := skill.Parse(d.ID+".yml", text, known); problems.Failed() {
		return nil, nil, fmt.Errorf("the learned skill does not load: %w", problems)
	}
	if err := d.prove(text); err != nil {
		return nil, nil, fmt.Errorf("the learned skill would not repeat what was done: %w", err)
	}
	return text, warnings, nil
}

func (l Lesson) check() error {
	switch {
	case len(l.Steps) > maxSteps:
		return fmt.Errorf("the task took %d steps, and at most %d can be learned; split it up", len(l.Steps), maxSteps)
	case max(len(l.Checks), len(l.Decisions)) > maxChecks:
		return fmt.Errorf("at most %d checks and as many decisions can be learned", maxChecks)
	case len(l.Inputs) > maxInputs:
		return fmt.Errorf("%d inputs are named, and the limit is %d", len(l.Inputs), maxInputs)
	case len(l.Goal) > maxGoal:
		return fmt.Errorf("the goal has %d bytes, and at most %d can be learned", len(l.Goal), maxGoal)
	}
	return skill.CheckID(l.ID)
}

func (d *draft) warn(format string, args ...any) {
	d.warnings = append(d.warnings, fmt.Sprintf(format, args...))
}

func (d *draft) allWarnings() []string {
	for _, s := range d.steps {
		for _, warning := range s.warnings {
			d.warn("step %s: %s", s.id, warning)
		}
	}
	for i, c := range d.checks {
		for _, warning := range c.warnings {
			d.warn("criterion %d: %s", i+1, warning)
		}
	}
	for _, in := range d.inputs {
		if in.named && !in.used {
			d.warn("the input %.40q is left out, since no step or check is known to use its value", in.given)
		}
	}
	if len(d.checks) == 0 {
		d.warn("there are no success_criteria, so a run passes whenever its steps succeed")
	}
	return slices.Compact(d.warnings)
}
