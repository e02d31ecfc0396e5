package uitree

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// maxRemoved is how many removed lines a bounded diff shows.
	maxRemoved = 20
	maxRenewed = 5
)

// Diff writes what changed, in at most maxBytes unless that is 0. Lines start with
// "+" (added), "-" (removed), "~" (changed), ">" (moved, in the new order) or "=" (scrolled
// into view). A new root gives the new page's snapshot.
//
// The text is empty if only bounds, the focus or what is covered changed, or if
// content with no controls was built again as it was.
func Diff(before, after *Tree, maxBytes int) Snapshot {
	switch {
	case before == after:
		return Snapshot{}
	case after == nil:
		return bounded("The screen is empty.", maxBytes)
	case before == nil || before.Root().ID != after.Root().ID:
		const title = "New page:\n"
		if maxBytes > 0 && maxBytes <= len(title) {
			return Snapshot{title[:maxBytes], true}
		}
		s := after.Snapshot(0, max(maxBytes-len(title), 0))
		return Snapshot{title + s.Text, s.Truncated}
	}
	d := &differ{alignment: align(before, after), pen: pen{t: after, limit: textLimit(maxBytes)}}
	d.oldPen = pen{t: before, limit: d.pen.limit, bare: true}
	d.present(d.scrolls())
	d.removed(maxBytes > 0)
	d.renewed()
	if len(d.changes) == 0 {
		return Snapshot{}
	}
	d.asides()
	return d.write(maxBytes)
}

// bounded cuts an ASCII text.
func bounded(text string, maxBytes int) Snapshot {
	if maxBytes > 0 && len(text) > maxBytes {
		return Snapshot{text[:maxBytes], true}
	}
	return Snapshot{Text: text}
}

// urgency orders the changes when not all fit.
type urgency int

const (
	summary urgency = iota
	inDialog
	inView
	removal
	revealed
	outOfView
)

// change is a line of a diff. It is written only if there is room for it.
type change struct {
	urgency urgency
	text    func() string
}

type differ struct {
	*alignment
	pen, oldPen pen
	changes     []change
}

func (d *differ) note(u urgency, text func() string) { d.changes = append(d.changes, change{u, text}) }

func (d *differ) summarise(format string, args ...any) {
	d.note(summary, func() string { return fmt.Sprintf(format, args...) })
}

func (d *differ) mention(id ID) string { return d.after.t.Describe(id) + " [" + id.Ref() + "]" }

// scrolls notes the areas that were scrolled, and reports whether any was. Of an
// unmeasured one, all that is known is which lines came and went.
func (d *differ) scrolls() (some bool) {
	for n := range d.after.t.All() {
		if n.Scroll == nil || n.Scroll.Unmeasured {
			continue
		}
		if old := d.before.t.Node(n.ID); old != nil && old.Scroll != nil && (old.Scroll.X != n.Scroll.X || old.Scroll.Y != n.Scroll.Y) {
			d.summarise("Scrolled: %s %s", d.mention(n.ID), n.Scroll.position())
			some = true
		}
	}
	return some
}

// present notes the lines of the new tree that are news.
func (d *differ) present(scrolled bool) {
	moved := d.moved()
	// depth is that of each noted line among the noted ones, from 1.
	depth := map[int32]int32{}
	modalEnd := int32(0)
	for k, l := range d.after.lines {
		e, old := d.after.node(k), int(d.after.partner[k])
		if e.State&Modal != 0 {
			modalEnd = max(modalEnd, e.end)
		}
		u, mark := inView, ""
		switch {
		case old < 0:
			mark = "+ "
		case d.reworded[k]:
			mark = "~ "
		case moved[k]:
			u, mark = revealed, "> "
		case scrolled && e.State&Offscreen == 0 && d.before.node(old).State&Offscreen != 0:
			u, mark = revealed, "= "
		default:
			continue
		}
		if e.State&Offscreen != 0 {
			u = outOfView
		} else if l.at < modalEnd {
			u = inDialog
		}
		level := depth[l.parent]
		depth[int32(k)] = level + 1
		d.note(u, func() string {
			if mark == "~ " {
				return mark + indent(level) + d.rewording(old, k)
			}
			return mark + d.pen.line(l, level)
		})
	}
}

func (d *differ) rewording(old, now int) string {
	text := d.oldPen.line(d.before.lines[old], 0) + " -> " + d.pen.line(d.after.lines[now], 0)
	if !d.pen.cut {
		return text
	}
	// The difference may lie past the cut, as when a log grows.
	was, is := d.before.node(old), d.after.node(now)
	from, to := was.Name+was.Value, is.Name+is.Value
	common := 0
	for common < min(len(from), len(to)) && from[common] == to[common] {
		common++
	}
	if common < d.pen.limit || from == to {
		return text
	}
	for common -= 16; !utf8.RuneStart(to[common]); {
		common--
	}
	removed, _ := appendQuoted(nil, "…"+from[common:], d.pen.limit)
	added, _ := appendQuoted(nil, "…"+to[common:], d.pen.limit)
	return fmt.Sprintf("%s [%s] %s -> %s", is.info.plain, is.ID.Ref(), removed, added)
}

func (d *differ) removed(capped bool) {
	depth := map[int32]int32{}
	count := 0
	for k, l := range d.before.lines {
		if !d.before.free(k) {
			continue
		}
		if count++; capped && count > maxRemoved {
			continue
		}
		level := depth[l.parent]
		depth[int32(k)] = level + 1
		d.note(removal, func() string { return "- " + d.oldPen.line(l, level) })
	}
	if capped && count > maxRemoved {
		d.summarise("- … %s removed in all", counted(count, "line"))
	}
}

// renewed notes the controls that were built again as they were, since their old refs are stale.
func (d *differ) renewed() {
	t := d.after.t
	var visible, others []int32
	for k, l := range d.after.lines {
		old := int(d.after.partner[k])
		if old < 0 || d.reworded[k] || l.end == l.at+1 && d.before.node(old).ID == d.after.node(k).ID {
			continue
		}
		for i := l.at; i < l.end; i++ {
			e := &t.entries[i]
			if !e.isControl() || e.Role == "menuListOption" || d.before.t.Node(e.ID) != nil {
				continue
			}
			if e.State&Offscreen == 0 {
				visible = append(visible, i)
			} else {
				others = append(others, i)
			}
		}
	}
	if all := slices.Concat(visible, others); len(all) > 0 {
		d.note(removal, func() string { return "New refs: " + t.list(all, maxRenewed) })
	}
}

// asides notes what is not worth a diff by itself.
func (d *differ) asides() {
	before, after := d.before.t, d.after.t
	covered, uncovered := 0, 0
	for k, old := range d.after.partner {
		if e := d.after.node(k); old >= 0 && e.isControl() {
			was := d.before.node(int(old)).State
			switch {
			case (was|e.State)&Offscreen != 0:
			case e.State&^was&Covered != 0:
				covered++
			case was&^e.State&Covered != 0:
				uncovered++
			}
		}
	}
	if covered > 0 {
		d.summarise("Now covered: %s", counted(covered, "control"))
	}
	if uncovered > 0 {
		d.summarise("No longer covered: %s", counted(uncovered, "control"))
	}
	if after.focus != before.focus && after.focus != 0 && after.focus != after.Root().ID {
		d.summarise("Focus: %s", d.mention(after.focus))
	}
}

func (d *differ) write(maxBytes int) Snapshot {
	const footer = "(%s not shown: take a snapshot)"
	order := make([]int, len(d.changes))
	for k := range order {
		order[k] = k
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(d.changes[a].urgency, d.changes[b].urgency) })
	texts := make([]string, len(d.changes))
	size, count, cut := 0, 0, false
	for ; count < len(order) && (maxBytes <= 0 || size <= maxBytes+1); count++ {
		texts[order[count]] = d.changes[order[count]].text()
		size += len(texts[order[count]]) + 1
		cut = cut || d.pen.cut || d.oldPen.cut
	}
	if maxBytes <= 0 || size <= maxBytes+1 {
		return Snapshot{strings.Join(texts, "\n"), cut}
	}
	rest := func() string { return fmt.Sprintf(footer, counted(len(order)-count, "change")) }
	for count > 0 && size+len(rest()) > maxBytes {
		count--
		size -= len(texts[order[count]]) + 1
		texts[order[count]] = ""
	}
	texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" })
	return Snapshot{bounded(strings.Join(append(texts, rest()), "\n"), maxBytes).Text, true}
}
