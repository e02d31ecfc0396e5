package learn

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"agentkit/internal/expr"
)

// These bound the search for where a value came from.
const (
	maxFragments  = 500
	maxSourceText = 64 << 10
	maxLookBack   = 50
)

// A source is a value in a step's result, or a part of a text there.
type source struct {
	step *step
	// path gives whole, of which the source is all, or the part from an offset on.
	path  formula
	key   string
	whole any
	part  string
	from  int
}

func (src source) value() any {
	if src.part != "" {
		return src.part
	}
	return src.whole
}

// offers returns the values that a later step may have taken from s, the whole ones first.
func (s *step) offers() []source {
	if s.sources != nil {
		return s.sources
	}
	s.sources = []source{}
	s.collect(formula{{step: s}}, "", s.Result)
	for _, src := range s.sources {
		text, _ := src.whole.(string)
		if len(text) > maxSourceText || src.key == "url" {
			continue
		}
		for _, span := range fragments(text) {
			if src.from, src.part = span[0], text[span[0]:span[1]]; src.part != text && src.part != "" && len(s.sources) < 2*maxFragments {
				s.sources = append(s.sources, src)
			}
		}
	}
	return s.sources
}

func (s *step) collect(path formula, key string, tree any) {
	if len(s.sources) >= maxFragments {
		return
	}
	if key != "" || spell(tree) != "" {
		s.sources = append(s.sources, source{step: s, path: path, key: key, whole: tree})
	}
	switch tree := tree.(type) {
	case []any:
		for i, item := range tree {
			s.collect(path.within("", fmt.Sprintf("[%d]", i)), key, item)
		}
	case map[string]any:
		keys := sortedKeys(tree)
		// What a field holds, and then an element's text, says more than its name.
		rank := func(key string) int { return -slices.Index([]string{"text", "value"}, key) }
		slices.SortStableFunc(keys, func(a, b string) int { return rank(a) - rank(b) })
		for _, name := range keys {
			if s.screen && !s.tells(key, name) {
				continue
			}
			member := "." + name
			if expr.CheckName(name) != nil {
				member = "[" + quote(name) + "]"
			}
			s.collect(path.within("", member), name, tree[name])
		}
	}
}

// tells reports whether a field of a screen's result is content, and not an account of the action.
func (s *step) tells(parent, key string) bool {
	switch {
	case parent != "" && parent != "elements" && parent != "element":
		return true
	case s.is("snapshot", "wait", "type"):
		return false
	case s.Changes:
		return slices.Contains([]string{"tab", "name", "path", "file", "value"}, key)
	}
	return !slices.Contains([]string{"ref", "role", "states", "bounds", "locator", "alternatives", "perception", "width", "height"}, key)
}

// fragments returns the spans of a text that are worth taking alone: lines, what follows
// a label, numbers, and words with a digit in them.
func fragments(text string) (spans [][]int) {
	from := 0
	for line := range strings.Lines(text) {
		end := from + len(strings.TrimRight(line, "\n"))
		if spans = append(spans, []int{from, end}); len(spans) > maxFragments {
			break
		}
		for _, colon := range []string{": ", "："} {
			if i := strings.Index(text[from:end], colon); i > 0 {
				spans = append(spans, []int{from + i + len(colon), end})
			}
		}
		offset := from
		for word := range strings.SplitSeq(text[from:end], " ") {
			if core := strings.TrimFunc(word, func(r rune) bool { return !inWord(r) }); hasDigit(core) && strings.ContainsFunc(core, unicode.IsLetter) {
				start := offset + strings.Index(word, core)
				spans = append(spans, []int{start, start + len(core)})
			}
			offset += len(word) + 1
		}
		from += len(line)
	}
	return append(numerals(text), spans...)
}

// formula returns an expression that gives the source on another day too, or nil.
// A part of a text is found by the words before it if it can be, and else by its place.
func (src source) formula() formula {
	if src.part == "" {
		return src.path
	}
	text, _ := src.whole.(string)
	before, after := text[:src.from], text[src.from+len(src.part):]
	split := func(f formula, separator string, index int) formula {
		return f.within("split(", fmt.Sprintf(", %s)[%d]", quote(separator), index))
	}
	line, start := src.path, before[strings.LastIndex(before, "\n")+1:]
	if strings.Contains(text, "\n") {
		line = split(line, "\n", strings.Count(before, "\n"))
	}
	var starts []formula
	if label := labelOf(start); strings.ContainsFunc(label, unicode.IsLetter) && strings.Count(text, label) == 1 {
		starts = append(starts, split(src.path, label, 1))
	}
	if start == "" {
		starts = append(starts, line)
	} else {
		mark, _ := utf8.DecodeLastRuneInString(start)
		starts = append(starts, split(line, string(mark), strings.Count(start, string(mark))))
	}
	for _, f := range starts {
		if f.recorded() == src.part {
			return f
		}
		next, size := utf8.DecodeRuneInString(after)
		if next == '.' || next == ',' {
			// Another day's number may have one of these inside it.
			if following, more := utf8.DecodeRuneInString(after[size:]); more > 0 && !unicode.IsDigit(following) {
				size += more
			} else if trimmed := f.within("trimSuffix(", ", "+quote(after[:size])+")"); trimmed.recorded() == src.part {
				return trimmed
			}
		}
		if f = split(f, after[:size], 0); size > 0 && f.recorded() == src.part {
			return f
		}
	}
	return nil
}

// labelOf returns the last words of the text before a value, after any number in it.
func labelOf(before string) string {
	before = before[len(strings.TrimRightFunc(before, func(r rune) bool { return !unicode.IsDigit(r) })):]
	words := strings.SplitAfter(before, " ")
	return strings.TrimLeft(strings.Join(words[max(0, len(words)-3):], ""), " ")
}

// amount returns the source as a number, if it is one or spells one.
func (src source) amount() (float64, bool) {
	if text, ok := src.value().(string); ok {
		return parseNumber(text)
	}
	return number(src.whole)
}

// asNumber returns an expression for the number that the source is or spells, or nil.
func (src source) asNumber() formula {
	f := src.formula()
	if text, ok := src.value().(string); ok && f != nil {
		return numeric(f, text)
	}
	return f
}

// near reports whether text might be the source, rounded. One digit might be anything.
func (src source) near(text string) bool {
	n, ok := src.amount()
	if !ok || len(text) < 2 || strings.Contains(text, ",") {
		return false
	}
	written, spelt := parseNumber(text)
	return spelt && math.Abs(n-written) < 1
}

// rounded returns an expression that gives the source as it was written in text: with
// fewer decimals, or with zeros added. It returns nil if text is not the source so written.
func (src source) rounded(text string) formula {
	if !src.near(text) {
		return nil
	}
	n, _ := src.amount()
	written, _ := parseNumber(text)
	f := src.asNumber()
	_, decimals, _ := strings.Cut(text, ".")
	if f == nil || len(decimals) > 6 {
		return nil
	}
	scale := "1" + strings.Repeat("0", len(decimals))
	var ways []formula
	if n == written && !strings.HasSuffix(decimals, "0") {
		ways = append(ways, f)
	}
	for _, cut := range []string{"round(", "int("} {
		switch {
		case decimals == "":
			ways = append(ways, f.within(cut, ")"))
		case strings.HasSuffix(decimals, "0"):
			padded := fmt.Sprintf(` * %[1]s)); (n < 0 ? "-" : "") + string(int(abs(n) / %[1]s)) + "." + string(%[1]s + abs(n) %% %[1]s)[1:]`, scale)
			ways = append(ways, f.within("let n = int("+cut, padded))
		default:
			ways = append(ways, f.within(cut, " * "+scale+") / "+scale))
		}
	}
	for _, way := range ways {
		if spell(way.recorded()) == text {
			return way
		}
	}
	return nil
}
