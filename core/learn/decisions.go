package learn

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A decision is a condition that held when the task was done.
type decision struct {
	test formula
}

var (
	conditional = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(?:if|unless|when|whenever|otherwise|in case)\b|如果|若|要是|假如|除非|否则|否則|的话|的話|当.+时|當.+時|(?:高于|高於|低于|低於|超过|超過).+(?:就|则|則|时|時)`)
	})
	twoWays = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(?:otherwise|else|if not)\b|否则|否則|不然`)
	})
	// threshold has a group for a negation, one for each of >=, <=, > and <, and one for the number.
	threshold = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(\bnot? |n't |不|没有?|未)?(?:(\bat least|>=|≥|至少|达到|達到)|(\bat most|<=|≤|至多|最多)|` +
			`(\b(?:over|above|exceeds?|(?:more|greater|higher|hotter|warmer) than)|>|高于|高於|超过|超過|大于|大於)|` +
			`(\b(?:under|below|(?:less|fewer|lower|colder|cooler) than)|<|低于|低於|小于|小於|少于|少於))\s*[$€£¥]?(-?\d+(?:,\d{3})*(?:\.\d+)?)`)
	})
)

// decide puts each decision on its steps.
func (d *draft) decide() {
	for _, made := range d.Decisions {
		var steps []*step
		for _, id := range made.Steps {
			if s := d.stepNamed(id); s != nil {
				steps = append(steps, s)
			}
		}
		if test := d.parse(made.If, nil, nil); len(made.Steps) == 0 {
			d.assert(test)
		} else {
			d.guard(test, steps)
		}
	}
	if len(d.Decisions) == 0 && conditional().MatchString(d.bareGoal()) {
		d.infer(d.bareGoal())
	}
}

// bareGoal is the goal without the addresses and quotations in it, whose words are not its own.
func (d *draft) bareGoal() string {
	return address().ReplaceAllString(quoted().ReplaceAllString(d.Goal, " "), " ")
}

// missConditions warns if no condition is left in a skill that should have one.
func (d *draft) missConditions() {
	decides := func(s *step) bool { return len(s.conditions) > 0 || s.Action == "core.assert" }
	if (len(d.Decisions) > 0 || conditional().MatchString(d.bareGoal())) && !slices.ContainsFunc(d.steps, decides) {
		d.warn("THE GOAL HAS A CONDITION, BUT NONE WAS LEARNED: every run takes all the steps, whatever it reads. Add an `if` to those that depend on it")
	}
}

// lastRead returns the position of the last step that f reads, or -1.
func (d *draft) lastRead(f formula) int {
	last := -1
	for _, s := range f.steps() {
		last = max(last, slices.Index(d.steps, s))
	}
	return last
}

func (d *draft) guard(test formula, steps []*step) {
	made := &decision{test}
	for _, s := range steps {
		if slices.Index(d.steps, s) > d.lastRead(test) {
			s.require(made)
		} else if s.acts() {
			s.warn("it always runs, since it comes before the reading that was said to decide it")
		}
	}
}

func (s *step) require(conditions ...*decision) {
	for _, c := range conditions {
		if !s.requires(c) {
			s.conditions = append(s.conditions, c)
		}
	}
}

func (s *step) requires(c *decision) bool {
	return slices.ContainsFunc(s.conditions, func(own *decision) bool { return own.test.String() == c.test.String() })
}

// assert stops a run in which the other case holds, as soon as that is known.
func (d *draft) assert(test formula) {
	const message = "Only this case was learned. Do the task again in the other case, or add its steps here."
	s := d.newStep(Step{Action: "core.assert", Params: map[string]any{"message": message}})
	s.title, s.written = "Stop in the case that was not learned", map[string]any{"that": test, "message": phrase{{text: message}}}
	s.warn("only the case that held was learned, and a run fails in the other")
	d.steps = slices.Insert(d.steps, d.lastRead(test)+1, s)
}

// infer makes a decision of the goal's one threshold and the one number that was read, if there are such.
func (d *draft) infer(goal string) {
	found := threshold().FindAllStringSubmatch(goal, 2)
	reading, ok := d.onlyReading()
	if len(found) != 1 || !ok || reading.asNumber() == nil {
		return
	}
	limit, _ := parseNumber(found[0][6])
	which := slices.IndexFunc(found[0][2:6], func(group string) bool { return group != "" })
	// An operator and its opposite add up to 3.
	operators := [4]string{" >= ", " <= ", " > ", " < "}
	if found[0][1] != "" {
		which = 3 - which
	}
	if holds(goal, "unless") || strings.Contains(goal, "除非") && !strings.Contains(goal, "才") {
		which = 3 - which
	}
	bound := code(spell(limit))
	if in := d.inputFor(limit, ""); in != nil {
		bound = in.as(limit)
	}
	test := slices.Concat(reading.asNumber(), code(operators[which]), bound)
	held := test.recorded() == true
	if !held {
		test = slices.Concat(reading.asNumber(), code(operators[3-which]), bound)
	}
	if !held || twoWays().MatchString(goal) {
		d.assert(test)
	} else {
		d.guard(test, slices.DeleteFunc(slices.Clone(d.steps[d.lastRead(test)+1:]), func(s *step) bool { return !s.acts() }))
	}
	d.warn("the condition was inferred from %q in the goal: check it, and which steps depend on it", strings.TrimSpace(found[0][0]))
}

// onlyReading returns the first reading of the one number that was read of anything that the task had not yet changed.
func (d *draft) onlyReading() (first source, ok bool) {
	changed, kinds := map[string]bool{}, map[string]bool{}
	for _, s := range d.steps {
		if s.acts() {
			changed[s.node] = changed[s.node] || !s.is("navigate", "open_tab", "scroll", "back") && !s.followsLink()
			continue
		}
		if changed[s.node] || slices.Contains(d.Unneeded, s.ID) || s.screen && s.verb != "read" {
			continue
		}
		for _, src := range s.offers() {
			if _, isNumber := src.amount(); isNumber {
				if len(kinds) == 0 {
					first = src
				}
				if s.screen {
					kinds[fmt.Sprint(s.ref, src.value())] = true
				} else {
					kinds[s.Action+flow(s.Params)+src.path[1:].String()+src.key+fmt.Sprint(src.from)] = true
				}
			}
		}
	}
	return first, len(kinds) == 1
}

// spreadConditions gives conditions to the steps and checks that make sense only after conditional ones.
func (d *draft) spreadConditions() {
	lastChange := map[string]*step{}
	for _, s := range d.steps {
		own := s.conditions
		s.conditions = nil
		for _, used := range (&step{written: s.written, conditions: own}).uses() {
			s.require(used.conditions...)
		}
		if len(s.conditions) > 0 && own == nil && s.Changes {
			s.warn("it is skipped with the step whose result it uses")
		}
		if last := lastChange[s.node]; last != nil && s.is("wait") {
			s.require(last.conditions...)
		}
		if s.require(own...); s.Changes {
			lastChange[s.node] = s
		}
	}
	for _, c := range d.checks {
		d.guardCheck(c, lastChange)
	}
	for i, s := range slices.Backward(d.steps) {
		if !s.acts() && !s.is("wait") {
			d.guardRead(s, i)
		}
	}
}

// guardRead skips a read of a screen when all that uses it is skipped, as its element may not be there then.
func (d *draft) guardRead(s *step, position int) {
	users := slices.DeleteFunc(slices.Concat(d.steps, d.checks), func(user *step) bool { return !slices.Contains(user.uses(), s) })
	if len(users) == 0 || !s.screen {
		return
	}
	for _, c := range users[0].conditions {
		if d.lastRead(c.test) >= position {
			return
		}
		if !slices.ContainsFunc(users, func(user *step) bool { return !user.requires(c) }) {
			s.require(c)
		}
	}
}

// guardCheck skips a check with the steps that it is about. Looking at a node is about the last change to it.
func (d *draft) guardCheck(check *step, lastChange map[string]*step) {
	used := check.uses()
	var about []*step
	for _, s := range used {
		check.require(s.conditions...)
		if last := lastChange[s.node]; last != nil && slices.Index(d.steps, s) >= slices.Index(d.steps, last) {
			about = append(about, last)
		}
	}
	if last := lastChange[check.node]; last != nil {
		about = append(about, last)
	}
	condition, _ := check.keys["condition"].(formula)
	for _, s := range d.steps {
		for _, c := range s.conditions {
			under := func(s *step) bool { return s.requires(c) }
			switch {
			case about == nil && c.isRestatedBy(condition):
				check.require(s.conditions...)
			case c.isRestatedBy(condition):
				check.require(c)
			case !slices.ContainsFunc(about, under) || check.requires(c):
			case slices.ContainsFunc(about, func(s *step) bool { return !under(s) }):
				check.warn("it is partly about steps that may be skipped, and may fail then")
			default:
				check.require(c)
			}
		}
	}
}

// isRestatedBy reports whether an expression repeats the decision, or tests its input again.
func (c *decision) isRestatedBy(f formula) bool {
	return strings.Contains(f.String(), c.test.String()) ||
		slices.ContainsFunc(c.test, func(t term) bool { return t.input != nil && slices.Contains(f, t) })
}

// condition joins the conditions of a step, or is nil.
func (s *step) condition() (all formula) {
	for i, c := range s.conditions {
		if i > 0 {
			all = append(all, term{code: " && "})
		}
		if source := c.test.String(); len(s.conditions) > 1 && (strings.ContainsAny(source, "|?;") || strings.Contains(source, " or ")) {
			all = append(all, c.test.within("(", ")")...)
		} else {
			all = append(all, c.test...)
		}
	}
	return all
}
