package uitree

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Snapshot is a screen, or a change to it, as text for a model or a person.
type Snapshot struct {
	Text string
	// Truncated says that a line was left out or a text was cut.
	Truncated bool
}

// Snapshot writes a subtree with one element on each line. root 0 is the whole
// tree, and maxBytes 0 is no limit.
//
// Lines are in document order. Where not all fit, those of a modal dialog are kept
// first, then those in view, and then the nearest, and each gap is marked.
func (t *Tree) Snapshot(root ID, maxBytes int) Snapshot {
	i, ok := t.start(root)
	if !ok {
		return Snapshot{}
	}
	s := &selection{pen: pen{t: t, limit: textLimit(maxBytes)}, lines: t.outline(i), maxBytes: maxBytes}
	if maxBytes <= 0 {
		var text strings.Builder
		for _, l := range s.lines {
			text.WriteString(s.pen.line(l, l.depth))
			text.WriteByte('\n')
		}
		return Snapshot{Text: strings.TrimSuffix(text.String(), "\n")}
	}
	s.taken = make([]bool, len(s.lines))
	for k := range t.byImportance(s.lines) {
		if s.take(k); s.size > maxBytes+1 {
			break
		}
	}
	return s.fit()
}

// byImportance yields every line at least once.
func (t *Tree) byImportance(lines []line) iter.Seq[int] {
	return func(yield func(int) bool) {
		// A line that holds others comes with them, and says nothing of where the view is.
		var modal, inView, covered, hidden []int
		modalEnd := int32(0)
		for k, l := range lines {
			e := &t.entries[l.at]
			if e.State&Modal != 0 && e.State&(Offscreen|Covered) == 0 {
				modalEnd = max(modalEnd, e.end)
			}
			switch inModal := l.at < modalEnd; {
			case k+1 < len(lines) && int(lines[k+1].parent) == k && e.State&Modal == 0:
			case e.State&Offscreen != 0 && inModal:
				hidden = append(hidden, k)
			case e.State&Offscreen != 0:
			case inModal:
				modal = append(modal, k)
			case e.State&Covered != 0:
				covered = append(covered, k)
			default:
				inView = append(inView, k)
			}
		}
		front := slices.Concat([]int{0}, modal, hidden, inView, covered)
		seen := make([]bool, len(lines))
		for _, k := range front {
			if seen[k] = true; !yield(k) {
				return
			}
		}
		if len(front) > 1 {
			front = front[1:]
		}
		for next := 0; next < len(front); next++ {
			for _, k := range [...]int{front[next] + 1, front[next] - 1} {
				if k >= 0 && k < len(lines) && !seen[k] {
					if seen[k], front = true, append(front, k); !yield(k) {
						return
					}
				}
			}
		}
	}
}

// selection is the lines that a bounded snapshot has room for, the most wanted first.
type selection struct {
	pen      pen
	lines    []line
	maxBytes int

	taken  []bool
	chosen []written
	size   int
}

type written struct {
	line int
	text string
	cut  bool
}

// take adds a line after those that it makes no sense without: what it is in, and its table's header.
func (s *selection) take(k int) {
	if s.taken[k] {
		return
	}
	s.taken[k] = true
	t, l := s.pen.t, s.lines[k]
	if parent := int(l.parent); parent >= 0 {
		s.take(parent)
		if first := int(s.lines[parent+1].at); t.entries[l.at].is(tableRow) && !s.taken[parent+1] && t.isHeaderRow(first) {
			s.take(parent + 1)
		}
	}
	text := s.pen.line(l, l.depth)
	cut := s.pen.cut
	if len(text) > s.maxBytes/2 && l.end > l.at+1 {
		// One wide row must not crowd out all the rest.
		terse := pen{t: t, limit: 16}
		text = terse.line(l, l.depth)
		if cut = terse.cut; len(text) > s.maxBytes/2 {
			terse.b = terse.b[:0]
			terse.element(int(l.at), terse.limit)
			text, cut = indent(l.depth)+string(terse.b)+" …", true
		}
	}
	s.chosen = append(s.chosen, written{k, text, cut})
	s.size += len(text) + 1
}

// fit returns as many of the chosen lines as leave room to say what is missing.
func (s *selection) fit() Snapshot {
	if all := s.assemble(len(s.chosen)); len(all.Text) <= s.maxBytes {
		return all
	}
	best := Snapshot{Truncated: true}
	for low, high := 0, len(s.chosen)-1; low <= high; {
		middle := (low + high) / 2
		if try := s.assemble(middle); len(try.Text) <= s.maxBytes {
			best, low = try, middle+1
		} else {
			high = middle - 1
		}
	}
	return best
}

func (s *selection) assemble(count int) Snapshot {
	chosen := slices.Clone(s.chosen[:count])
	slices.SortFunc(chosen, func(a, b written) int { return a.line - b.line })
	text := make([]byte, 0, s.size+256)
	next, cut := 0, false
	gapUpTo := func(k int) {
		if k > next && count > 0 {
			text = append(text, indent(s.lines[next].depth)...)
			text = append(strconv.AppendInt(append(text, "… "...), int64(k-next), 10), " more\n"...)
		}
	}
	for _, w := range chosen {
		gapUpTo(w.line)
		text = append(append(text, w.text...), '\n')
		next, cut = w.line+1, cut || w.cut
	}
	gapUpTo(len(s.lines))
	missing := len(s.lines) - count
	switch {
	case missing == 0:
		text = text[:len(text)-1]
	case s.maxBytes < 512:
		text = fmt.Appendf(text, "(%s left out: use find)", counted(missing, "line"))
	default:
		text = fmt.Appendf(text, "(%d of %d lines left out: use find, scroll, or snapshot with a target or a larger max_bytes)", missing, len(s.lines))
	}
	return Snapshot{string(text), cut || missing > 0}
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}
