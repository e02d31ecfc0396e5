package learn

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// markDeadEnds marks the changes that the task would have done as well without. A change
// that shows nothing may still have sent something, so what is in doubt stays.
func (d *draft) markDeadEnds() {
	byNode := map[string][]*step{}
	for _, s := range d.steps {
		byNode[s.node] = append(byNode[s.node], s)
		s.dead = s.ID != "" && slices.Contains(d.Unneeded, s.ID) && (!s.screen || !s.Changes) || s.idle()
	}
	for _, steps := range byNode {
		// A recording has no results, so nothing is known to have led nowhere.
		if !steps[0].screen || steps[0].Result == nil {
			continue
		}
		for i, s := range steps {
			if s.is("back") && !s.dead {
				abandon(undoneByBack(steps[:i+1]))
			} else if s.is("type") && s.Params["append"] != true {
				abandon(overtyped(steps[:i], s))
			}
		}
		d.markUnneeded(steps)
		for i, s := range steps {
			// A later back counts on the history as it was.
			if s.is("navigate") && !s.dead && !slices.ContainsFunc(steps[i:], func(s *step) bool { return s.is("back") && !s.dead }) {
				abandon(d.undoneByNavigate(steps[:i], s))
			}
		}
	}
}

// abandon marks a stretch of steps on a screen. If any is needed after all, so are all its changes.
func abandon(stretch []*step) {
	changes := slices.DeleteFunc(slices.Clone(stretch), func(s *step) bool { return !s.Changes || s.idle() })
	for _, s := range stretch {
		s.dead, s.needs = true, append(s.needs, changes...)
	}
}

// quiet reports whether a gesture is known to have had no effect that could be seen.
func (s *step) quiet() bool {
	notes, _ := at(s.Result, "notes").([]any)
	return at(s.Result, "changed") == false && at(s.Result, "truncated") != true && textAt(s.Result, "pending") == "" && (len(notes) == 0 || s.is("scroll"))
}

// idle reports whether a gesture did nothing, and is not one that works a control.
func (s *step) idle() bool {
	moves := []string{"escape", "esc", "home", "end", "pageup", "pagedown"}
	inert := []string{"heading", "paragraph", "document"}
	return s.quiet() && (s.is("scroll", "hover", "back") ||
		s.is("press") && slices.Contains(moves, strings.ToLower(textAt(s.Params, "key"))) ||
		s.is("click") && slices.Contains(inert, s.role()))
}

func (s *step) role() string {
	return cmp.Or(textAt(s.element("target"), "role"), textAt(s.Params, "target", "role"))
}

func (s *step) moved() bool { return s.before != "" && s.after != "" && s.before != s.after }

func (s *step) followsLink() bool {
	notes, _ := at(s.Result, "notes").([]any)
	return s.is("click") && s.role() == "link" && s.moved() && len(notes) == 0 && !strings.Contains(s.after, "?") &&
		textAt(s.element("target"), "url") == s.after // one that led elsewhere may have done more on the way
}

// browses reports whether a step only went to a page. An address with a query, or one
// that led elsewhere, as that of a logout does, may have done more.
func (s *step) browses() bool {
	address := textAt(s.Params, "url")
	arrived := s.after == "" || strings.TrimSuffix(s.after, "/") == strings.TrimSuffix(address, "/")
	return s.followsLink() || s.is("navigate") && arrived && !strings.Contains(address, "?")
}

// leavesNothing reports whether leaving the page undoes a step.
func (s *step) leavesNothing() bool {
	return !s.Changes || s.dead || s.browses() || s.is("scroll", "hover", "type") && !s.moved()
}

// undoneByBack returns the steps from the opening of a page to the last of steps, which leaves it again.
func undoneByBack(steps []*step) []*step {
	back := steps[len(steps)-1]
	for i, s := range slices.Backward(steps[:len(steps)-1]) {
		if !s.leavesNothing() {
			break
		}
		if !s.dead && s.browses() {
			if s.before != "" && s.before == back.after {
				return steps[i:]
			}
			break
		}
	}
	return nil
}

// undoneByNavigate returns the last of steps that left nothing behind, from the first that went to a page or typed on.
func (d *draft) undoneByNavigate(steps []*step, next *step) []*step {
	if !strings.Contains(textAt(next.Params, "url"), "#") {
		from := len(steps)
		for i, s := range slices.Backward(steps) {
			// A page that the goal names may be wanted for its own sake, and a field may save itself.
			named := s.is("navigate") && holds(d.Goal, textAt(s.Params, "url")) && !reflect.DeepEqual(s.Params, next.Params) ||
				s.is("type") && !s.dead && holds(d.Goal, textAt(s.Params, "text"))
			if !s.leavesNothing() || named || s.Changes && !s.dead && !s.runsOnlyWith(next) {
				break
			}
			if s.Changes && !s.dead {
				from = i
			}
		}
		return steps[from:]
	}
	return nil
}

// runsOnlyWith reports whether other runs whenever s does.
func (s *step) runsOnlyWith(other *step) bool {
	return !slices.ContainsFunc(other.conditions, func(c *decision) bool { return !s.requires(c) })
}

// overtyped returns the step that last filled the field which s fills, if nothing can have used that text.
func overtyped(steps []*step, s *step) []*step {
	for i, earlier := range slices.Backward(steps) {
		same := reflect.DeepEqual(earlier.Params["target"], s.Params["target"]) || s.ref != "" && s.ref == earlier.ref
		switch {
		case earlier.moved() || earlier.Changes && !earlier.is("type", "scroll") && !earlier.idle():
			return nil
		case earlier.is("type") && same && earlier.runsOnlyWith(s):
			for _, between := range steps[i+1:] {
				if !between.Changes {
					between.needs, between.dead = append(between.needs, earlier), between.dead || between.is("wait")
				}
			}
			return append(overtyped(steps[:i], earlier), earlier)
		}
	}
	return nil
}

// markUnneeded marks each stretch of a screen's changes that the lesson calls unneeded, unless the next steps build on it.
func (d *draft) markUnneeded(steps []*step) {
	named := func(s *step) bool { return s.ID != "" && slices.Contains(d.Unneeded, s.ID) }
	for from := 0; from < len(steps); from++ {
		if !steps[from].Changes || !named(steps[from]) {
			continue
		}
		to := from
		for i := from; i < len(steps) && (!steps[i].Changes || named(steps[i])); i++ {
			if steps[i].Changes {
				to = i
			}
		}
		stretch, rest := steps[from:to+1], steps[to+1:]
		from = to
		abandon(stretch)
		first, last := stretch[0], stretch[len(stretch)-1]
		elsewhere := first.before != last.after && (first.before != "" || first.is("navigate", "open_tab") || first.role() == "link")
		for _, later := range slices.Concat(rest, d.checks) {
			if later.is("navigate") {
				break
			}
			revealed := slices.ContainsFunc(stretch, func(s *step) bool { return s.Changes && !s.moved() && s.reveals(later.ref) })
			if later.node == first.node && (elsewhere || revealed) {
				later.needs = append(later.needs, first)
			}
		}
	}
}

// reveals reports whether a step added an element to the screen, or changed another than its own, as by enabling it.
func (s *step) reveals(ref string) bool {
	for line := range strings.Lines(s.shown()) {
		if ref != "" && ref != s.ref && strings.Contains(line, "["+ref+"]") && !strings.HasPrefix(line, "=") && !strings.HasPrefix(line, "Focus") && !strings.Contains(line, "focused") {
			return true
		}
	}
	return false
}

// prune keeps the changes that are not dead, the waits before them, and all that these and the checks need.
func (d *draft) prune() {
	var keep func(*step)
	keep = func(s *step) {
		if !s.kept {
			s.kept = true
			for _, needed := range slices.Concat(s.needs, s.uses()) {
				keep(needed)
			}
		}
	}
	for _, s := range slices.Concat(d.steps, d.checks) {
		if s.keys != nil || s.acts() && !s.dead {
			keep(s)
		}
	}
	isKept := func(s *step) bool { return s.kept }
	for i, s := range slices.Backward(d.steps) {
		// A wait in a dead end that was revived is needed with it.
		alive := !s.dead || len(s.needs) > 0 && s.needs[0].kept && !slices.Contains(d.Unneeded, s.ID)
		checked := slices.ContainsFunc(d.checks, func(c *step) bool { return c.node == s.node })
		if s.verb == "wait" && alive && (checked || s.Result == nil || slices.ContainsFunc(d.steps[i:], isKept)) {
			keep(s)
		}
	}
	// A task that only looked is learned as its last look.
	for _, s := range slices.Backward(d.steps) {
		if !slices.ContainsFunc(d.steps, isKept) && s.lost == "" && (!s.dead || s == d.steps[0]) {
			keep(s)
		}
	}
	for _, s := range d.steps {
		if !s.kept && s.followsLink() && !slices.Contains(d.Unneeded, s.ID) {
			d.warn("the visit to %.200q is left out as a dead end; add it if going there does something", s.after)
		}
	}
	d.steps = slices.DeleteFunc(d.steps, func(s *step) bool { return !s.kept })
}
