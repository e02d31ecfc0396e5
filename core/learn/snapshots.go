package learn

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const quotedText = `"(?:[^"\\]|\\.)*"`

var (
	// snapshotLine gives the role, name and value of an element, or a text alone as a name.
	snapshotLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[\s+=>]*([a-z]*) ?(` + quotedText + `)?(?:[^"]*? value=(` + quotedText + `))?`)
	})
	namedRef = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([a-z]+) (` + quotedText + `) \[(\w+)\]`) })
)

// shown returns what a step showed of its screen, in the lines of a snapshot.
func (s *step) shown() string {
	if s.is("snapshot") {
		return textAt(s.Result, "text")
	}
	return textAt(s.Result, "changes")
}

func unquote(text string) string {
	text, _ = strconv.Unquote(strings.NewReplacer(`\\`, `\\`, `\[`, "[", `\]`, "]").Replace(text))
	return text
}

// locatorInSnapshot returns the role and name of a ref, if no other element has both.
func locatorInSnapshot(text, ref string) map[string]any {
	all := namedRef().FindAllStringSubmatch(text, -1)
	for _, found := range all {
		twin := func(other []string) bool { return other[1] == found[1] && other[2] == found[2] && other[3] != ref }
		if found[3] == ref && !slices.ContainsFunc(all, twin) && unquote(found[2]) != "" {
			return map[string]any{"role": found[1], "name": unquote(found[2])}
		}
	}
	return nil
}

// shows returns a read for each text that s showed. One has no target if its element cannot be told.
func (d *draft) shows(s *step) []*step {
	if s.glimpses != nil || !s.screen {
		return s.glimpses
	}
	add := func(field, text string, target map[string]any) {
		if text != "" {
			read := d.newStep(Step{Action: s.node + ".read", Params: map[string]any{}, Result: map[string]any{field: text}})
			if read.screen, read.before, read.after = true, s.after, s.after; target != nil {
				read.Params["target"] = target
			}
			s.glimpses = append(s.glimpses, read)
		}
	}
	for line := range strings.Lines(s.shown()) {
		if _, now, changed := strings.Cut(line, `" -> `); changed && strings.HasPrefix(line, "~") {
			line = now
		}
		if cells, isRow := strings.CutPrefix(strings.TrimLeft(line, " +"), "row: "); isRow {
			texts := strings.Split(strings.TrimSpace(cells), " | ")
			for i, cell := range texts {
				add("text", unquote(cell), cellLocator(texts, i))
			}
			continue
		}
		parts := snapshotLine().FindStringSubmatch(line)
		role, name := parts[1], unquote(parts[2])
		switch {
		case len(s.glimpses) > maxFragments:
		case parts[3] != "" && name != "":
			add("value", unquote(parts[3]), map[string]any{"role": role, "name": name})
		case role == "" || !strings.Contains(line, "[e") || hasDigit(name):
			add("text", name, shapeOf(name))
		}
	}
	counts := map[string]int{}
	for _, read := range s.glimpses {
		counts[flow(read.Params)]++
	}
	for _, read := range s.glimpses {
		if counts[flow(read.Params)] > 1 {
			clear(read.Params)
		}
	}
	return s.glimpses
}

// cellLocator finds a row's only number by the row's first cell.
func cellLocator(cells []string, i int) map[string]any {
	isNumber := func(cell string) bool {
		_, ok := parseNumber(unquote(cell))
		return ok
	}
	anchor, shape := unquote(cells[0]), shapeOf(unquote(cells[i]))
	if isNumber(cells[i]) {
		shape = map[string]any{"regex": `^-?[\d.,]+$`}
	}
	if i == 0 || anchor == "" || isNumber(cells[0]) || shape == nil {
		return nil
	}
	shape["within"] = map[string]any{"role": "row", "has": anchor}
	return shape
}

// readFromSnapshot adds a read for each value that s typed and that only a snapshot had
// shown, and reports whether there was any. It warns of numbers that it cannot account for.
func (d *draft) readFromSnapshot(s *step) (added bool) {
	typed, _ := s.written["text"].(phrase)
	for _, part := range typed {
		if !part.literal() {
			continue
		}
		var tokens []string
		if len(typed) == 1 && !tiny(part.text) {
			tokens = append(tokens, part.text)
		}
		for _, span := range numerals(part.text) {
			if token := part.text[span[0]:span[1]]; len(token) > 1 && !tiny(token) && token != part.text {
				tokens = append(tokens, token)
			}
		}
		for _, token := range tokens {
			from, reads := d.glimpsesOf(token, s)
			if len(reads) == 1 && reads[0].Params["target"] != nil {
				if read := reads[0]; !slices.Contains(d.steps, read) {
					d.steps = slices.Insert(d.steps, slices.Index(d.steps, from)+1, read)
					read.needs = append(read.needs, from.needs...)
					d.trace(read, nil)
					read.warn("it was added to read %.40q, which was only seen in a snapshot, and it has not been tried", token)
				}
				added = true
			} else if _, isNumber := parseNumber(token); reads != nil {
				s.warn("%.40q was seen on the screen, but not where it can be read again, so it is always typed as it is", token)
			} else if isNumber && slices.ContainsFunc(d.steps[:slices.Index(d.steps, s)], func(s *step) bool { return !s.acts() && s.Result != nil }) {
				s.warn("%s is neither in the goal nor in what was read, so it is always typed as it is", token)
			}
			if reads != nil && token == part.text {
				break
			}
		}
	}
	return added
}

// glimpsesOf returns the last step before s that showed a value, and the reads that would give it there.
func (d *draft) glimpsesOf(token string, s *step) (from *step, reads []*step) {
	earlier := d.steps[:slices.Index(d.steps, s)]
	if holds(d.Goal, token) {
		return nil, nil
	}
	for i, from := range slices.Backward(earlier) {
		if i < len(earlier)-maxLookBack {
			break
		}
		for _, read := range d.shows(from) {
			if slices.ContainsFunc(read.offers(), func(src source) bool {
				return (spell(src.value()) == token || src.rounded(token) != nil) && !echoes(src, earlier[:i+1])
			}) {
				reads = append(reads, read)
			}
		}
		if reads != nil {
			return from, reads
		}
	}
	return nil, nil
}
