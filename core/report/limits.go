package report

import (
	"fmt"
	"slices"

	"agentkit/core/evidence"
	"agentkit/core/journal"
)

// The kinds of limit.
const (
	limitNotRun       = "not_run"
	limitSimulated    = "simulated"
	limitUnreachable  = "unreachable"
	limitDirty        = "dirty_build"
	limitBuildChanged = "build_changed"
	limitFlowChanged  = "flow_changed"
	limitUnrecorded   = "not_recorded"
	limitMissing      = "missing"
	limitCut          = "cut"
	limitTruncated    = "truncated"
	limitByModel      = "by_model"
	limitOmitted      = "omitted"
	limitSkipped      = "skipped"
	limitNotReached   = "not_reached"
	limitHealed       = "healed"
	limitRetried      = "retried"
	limitNoAssertions = "no_assertions"
	limitManualReview = "manual_review"
)

// maxCited bounds the ids that one limit or hypothesis gives.
const maxCited = 20

// Limit is something that the run cannot show.
type Limit struct {
	// ID is "limit/N".
	ID   string `json:"id"`
	Kind string `json:"kind"`
	Text string `json:"text"`
	// Evidence holds the ids of the first steps that it is about, as the journal numbers them.
	Evidence []string `json:"evidence,omitempty"`
}

func (r *Report) limit(kind string, ids []string, format string, args ...any) {
	r.Limits = append(r.Limits, Limit{
		ID: fmt.Sprintf("limit/%d", len(r.Limits)+1), Kind: kind, Text: clip(fmt.Sprintf(format, args...), maxText), Evidence: ids[:min(len(ids), maxCited)],
	})
}

func (r *Report) findLimits(t *trace, seen evidence.Evidence) {
	r.limitsOfEnvironment(t)
	r.limitsOfResults(t, seen)
	r.limitsOfSteps(t)
	if r.Verdict == journal.Pass && !slices.ContainsFunc(r.Assertions, func(a Assertion) bool { return a.Kind != kindBuild && a.Outcome == journal.Pass }) {
		r.limit(limitNoAssertions, nil, "No assertion held, so the pass shows only that the calls succeeded.")
	}
	if r.Verdict == journal.ManualReview {
		r.limit(limitManualReview, nil, "A person must judge this run: %s", r.Reason)
	}
	if excess := len(r.Assertions) - maxAssertions; excess > 0 {
		r.Assertions = thin(r.Assertions, maxAssertions, Assertion.unremarkable)
		r.limit(limitOmitted, nil, "The list leaves out %s, and first those that held. The journal has them all.", count(excess, "assertion"))
	}
}

func (a Assertion) unremarkable() bool {
	return a.Kind != kindBuild && (a.Outcome == journal.Pass || a.Outcome == journal.Skipped || a.Tolerated)
}

func (r *Report) limitsOfEnvironment(t *trace) {
	e := t.Environment
	if e == nil || e.Before.Machines == nil {
		r.limit(limitUnrecorded, nil, "The builds that the machines ran were not recorded.")
	} else if e.After == nil && len(t.Steps) > 0 {
		r.limit(limitUnrecorded, nil, "The builds that the machines ran at the end were not recorded.")
	}
	if e == nil {
		return
	}
	var simulated, dirty []string
	for _, m := range e.Before.Machines {
		if m.Simulated {
			simulated = append(simulated, m.Name)
		}
		if m.Dirty {
			dirty = append(dirty, m.Name)
		}
		if m.Error != "" {
			r.limit(limitUnreachable, nil, "Machine %s did not answer before the run, so its build is not known: %s", m.Name, m.Error)
		}
	}
	if simulated != nil || e.Before.Simulated {
		r.limit(limitSimulated, nil, "The board was simulated on %s, so the run shows nothing of real hardware there.", someOr(simulated, "this machine"))
	}
	if dirty != nil {
		r.limit(limitDirty, nil, "The build on %s had changes that were not committed, so only its SHA-256 identifies it.", some(dirty))
	}
	if e.After == nil {
		return
	}
	for _, m := range e.After.Machines {
		if m.Error != "" {
			r.limit(limitUnreachable, nil, "Machine %s did not answer after the run, so its build may have changed: %s", m.Name, m.Error)
		}
	}
	for _, change := range changedInMidRun(e) {
		r.limit(limitBuildChanged, nil, "The build changed in mid-run: %s.", change)
	}
	if e.After.Flow != e.Before.Flow {
		r.limit(limitFlowChanged, nil, "Another dataflow file was loaded in mid-run.")
	}
}

func someOr(names []string, none string) string {
	if names == nil {
		return none
	}
	return some(names)
}

// changedInMidRun describes each machine that is known to have run two builds.
func changedInMidRun(e *journal.Environment) (changes []string) {
	if e == nil || e.After == nil {
		return nil
	}
	for _, after := range e.After.Machines {
		if before, found := machineNamed(e.Before.Machines, after.Name); found && before.Error == "" && after.Error == "" && before.Identity != after.Identity {
			changes = append(changes, fmt.Sprintf("machine %s went from %s to %s", after.Name, describeBuild(before), describeBuild(after)))
		}
	}
	return changes
}

// steps collects the steps that a limit is about.
type steps struct{ ids, names []string }

func (s *steps) add(holds bool, id, name string) {
	if !holds {
		return
	}
	if s.ids = append(s.ids, id); !slices.Contains(s.names, name) {
		s.names = append(s.names, name)
	}
}

func (r *Report) limitOf(kind string, s steps, format string) {
	if s.names != nil {
		r.limit(kind, slices.DeleteFunc(s.ids, func(id string) bool { return id == "" }), format, some(s.names))
	}
}

func (r *Report) limitsOfResults(t *trace, seen evidence.Evidence) {
	var missing, cut, truncated, worded steps
	for _, c := range r.Observations {
		missing.add(c.Missing || c.Outcome == journal.Running, c.ID, c.Step)
		cut.add(c.Cut || c.InputCut, c.ID, c.Step)
		truncated.add(c.Truncated, c.ID, c.Step)
		worded.add(c.ByModel && c.OK, c.ID, c.Step)
	}
	if seen.Missing != "" {
		r.limit(limitMissing, nil, "Evidence is missing: %s.", seen.Missing)
	}
	r.limitOf(limitMissing, missing, "The journal has no result for %s.")
	r.limitOf(limitTruncated, truncated, "The node gave only a part of its result for %s.")
	r.limitOf(limitByModel, worded, "A model worded the result of %s, so that shows only what it said.")
	r.limitOf(limitCut, cut, "This report holds only a part of the values of %s. `agentkit runs show "+t.ID+"` leads to the rest.")
	if seen.Omitted > 0 {
		r.limit(limitOmitted, nil, "The list leaves out %s, and first the reads that succeeded. The journal has them all.", count(seen.Omitted, "call"))
	}
}

func (r *Report) limitsOfSteps(root *trace) {
	var skipped, healed, retried, unreached steps
	root.walk("", func(t *trace, prefix string) {
		for _, e := range t.entries {
			skipped.add(e.Outcome == journal.Skipped, e.ref(), prefix+e.ID)
			healed.add(e.note.HealedBy != "", e.ref(), fmt.Sprintf("%s%s (by %s)", prefix, e.healedStep(), e.note.HealedBy))
			retried.add(e.Attempts > 1 && e.Outcome == journal.OK, e.ref(), prefix+e.ID)
		}
	})
	if root.Environment != nil {
		reached := map[string]bool{}
		for _, step := range root.Steps {
			reached[step.ID] = true
		}
		for _, id := range root.Environment.Plan {
			unreached.add(!reached[id], "", id)
		}
	}
	r.limitOf(limitSkipped, skipped, "These were skipped, since their condition was false: %s.")
	r.limitOf(limitNotReached, unreached, "These were never reached: %s.")
	r.limitOf(limitHealed, healed, "These steps did not find their element as the skill names it, and took another: %s.")
	r.limitOf(limitRetried, retried, "These steps succeeded only on a later attempt: %s.")
}
