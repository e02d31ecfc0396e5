package uitree

import "slices"

// alignment pairs the lines of two trees.
type alignment struct {
	before, after side
	// reworded holds the lines after that say something else than their partners.
	reworded map[int]bool
}

type side struct {
	t     *Tree
	lines []line
	// partner is each line's index on the other side, or -1.
	partner []int32
	pen     pen
	// loose holds the content of the lines whose nodes are on this side only.
	loose map[int]string
}

func newSide(t *Tree) side {
	s := side{t: t, lines: t.outline(0), pen: pen{t: t, bare: true}, loose: map[int]string{}}
	s.partner = make([]int32, len(s.lines))
	for k := range s.partner {
		s.partner[k] = -1
	}
	return s
}

func (s *side) node(k int) *entry { return &s.t.entries[s.lines[k].at] }

func (s *side) content(k int) string { return s.pen.line(s.lines[k], 0) }

func (s *side) free(k int) bool { return k >= 0 && k < len(s.lines) && s.partner[k] < 0 }

// align pairs lines by their ids. The rest, which a page may have thrown away and
// built again, go by content as in Heckel's diff: first those that occur once on
// each side, and then the parents and neighbours of pairs.
func align(before, after *Tree) *alignment {
	a := &alignment{before: newSide(before), after: newSide(after), reworded: map[int]bool{}}
	a.pairByID()
	for _, s := range []*side{&a.before, &a.after} {
		for k := range s.lines {
			if s.free(k) {
				s.loose[k] = s.content(k)
			}
		}
	}
	if len(a.before.loose) == 0 || len(a.after.loose) == 0 {
		return a
	}
	was := a.before.unique()
	for content, now := range a.after.unique() {
		if old, ok := was[content]; ok && old >= 0 && now >= 0 {
			a.pair(old, now)
		}
	}
	equal := func(old, now int) bool { return a.before.loose[old] == a.after.loose[now] }
	a.pairParents(equal)
	a.extend(1, equal)
	a.extend(-1, equal)
	// A text in the place of another is one change.
	a.extend(1, func(old, now int) bool {
		replaced := a.before.node(old).isText() && a.after.node(now).isText()
		if replaced && !equal(old, now) {
			a.reworded[now] = true
		}
		return replaced || equal(old, now)
	})
	return a
}

func (a *alignment) pair(old, now int) {
	a.before.partner[old], a.after.partner[now] = int32(now), int32(old)
}

func (a *alignment) pairByID() {
	lineAt := make([]int32, a.before.t.Len()) // from 1
	for k, l := range a.before.lines {
		lineAt[l.at] = int32(k + 1)
	}
	next := 0
	for now := range a.after.lines {
		// Most lines follow the last one's partner, which spares the look-up.
		id := a.after.node(now).ID
		i, ok := 0, next < len(a.before.lines) && a.before.node(next).ID == id
		if ok {
			i = int(a.before.lines[next].at)
		} else {
			i, ok = a.before.t.at(id)
		}
		if !ok || lineAt[i] == 0 {
			continue
		}
		old := int(lineAt[i] - 1)
		next = old + 1
		a.pair(old, now)
		if !a.sameNodes(a.before.lines[old], a.after.lines[now]) && a.before.content(old) != a.after.content(now) {
			a.reworded[now] = true
		}
	}
}

func (a *alignment) sameNodes(old, now line) bool {
	if old.end-old.at != now.end-now.at {
		return false
	}
	for k := range old.end - old.at {
		if !sameContent(a.before.t.entries[old.at+k].Node, a.after.t.entries[now.at+k].Node) {
			return false
		}
	}
	return true
}

// unique maps each loose content to its line, or to -1 if several have it.
func (s *side) unique() map[string]int {
	lines := make(map[string]int, len(s.loose))
	for k, content := range s.loose {
		if _, again := lines[content]; again {
			k = -1
		}
		lines[content] = k
	}
	return lines
}

func (a *alignment) pairParents(fit func(old, now int) bool) {
	for k, l := range slices.Backward(a.after.lines) {
		if partner := a.after.partner[k]; partner >= 0 {
			if old, now := int(a.before.lines[partner].parent), int(l.parent); a.before.free(old) && a.after.free(now) && fit(old, now) {
				a.pair(old, now)
			}
		}
	}
}

// extend pairs the free lines that follow a pair, or with a step of -1 precede it, as long as they fit.
func (a *alignment) extend(step int, fit func(old, now int) bool) {
	for n := range a.after.lines {
		now := n
		if step < 0 {
			now = len(a.after.lines) - 1 - n
		}
		// The two ends count as a pair.
		old := len(a.before.lines) - 1
		if neighbour := now - step; neighbour < 0 || a.after.free(neighbour) {
			continue
		} else if neighbour < len(a.after.lines) {
			old = int(a.after.partner[neighbour]) + step
		}
		if a.after.free(now) && a.before.free(old) && fit(old, now) {
			a.pair(old, now)
		}
	}
}

// moved returns the lines after that stand elsewhere among those on both sides.
func (a *alignment) moved() map[int]bool {
	moved := map[int]bool{}
	old := 0
	for now, partner := range a.after.partner {
		if partner < 0 {
			continue
		}
		for a.before.free(old) {
			old++
		}
		if int(partner) != old || a.adopted(int(partner), now) {
			moved[now] = true
		}
		old++
	}
	return moved
}

// adopted reports whether a line went from under one lasting element to under another.
func (a *alignment) adopted(old, now int) bool {
	from, to := int(a.before.lines[old].parent), int(a.after.lines[now].parent)
	if from < 0 || to < 0 || int(a.after.partner[to]) == from {
		return false
	}
	_, gone := a.before.loose[from]
	_, fresh := a.after.loose[to]
	return !gone && !fresh
}
