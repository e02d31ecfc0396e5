package learn

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

var numeral = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-?\d+(?:,\d{3})*(?:\.\d+)?`) })

// unspaced reports whether a script writes its words with nothing between them.
func unspaced(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

func inWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_') && !unspaced(r)
}

func hasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }

// isToken reports whether text[from:to] stands by itself. 30 does in "30C", but not in
// "130", "30.5", "10:30" or "-30", and Ann does not in "Anna" or "Ann@example.com".
func isToken(text string, from, to int) bool {
	first, _ := utf8.DecodeRuneInString(text[from:to])
	last, _ := utf8.DecodeLastRuneInString(text[from:to])
	before, size := utf8.DecodeLastRuneInString(text[:from])
	outer, _ := utf8.DecodeLastRuneInString(text[:from-size])
	if joins(first, before, outer) || unicode.IsDigit(first) && before == '-' && !inWord(outer) || first == '-' && inWord(before) {
		return false
	}
	after, size := utf8.DecodeRuneInString(text[to:])
	outer, _ = utf8.DecodeRuneInString(text[to+size:])
	return !joins(last, after, outer) || unicode.IsDigit(last) && startsWithUnit(text[to:])
}

// joins reports whether a token that ends in edge goes on with next, after which comes outer.
func joins(edge, next, outer rune) bool {
	switch {
	case !inWord(edge):
		return false
	case unicode.IsDigit(edge) && unicode.IsDigit(outer) && strings.ContainsRune(",:/-", next):
		return true
	}
	return inWord(next) || (next == '.' || next == '@') && inWord(outer)
}

func startsWithUnit(text string) bool {
	unit := text[:len(text)-len(strings.TrimLeftFunc(text, inWord))]
	return slices.Contains([]string{"C", "F", "K", "V", "W", "s", "ms", "min", "h", "g", "kg", "m", "mm", "cm", "km"}, unit)
}

// tokensOf returns the offsets at which token stands by itself in text.
func tokensOf(text, token string) (offsets []int) {
	for from := 0; token != ""; {
		i := strings.Index(text[from:], token)
		if i < 0 {
			break
		}
		if from += i; isToken(text, from, from+len(token)) {
			offsets = append(offsets, from)
			from += len(token)
		} else {
			from++
		}
	}
	return offsets
}

func holds(text, token string) bool { return tokensOf(fold(text), fold(token)) != nil }

// fold ignores case and spacing, as a locator does.
func fold(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

// numerals returns the spans of the numbers that stand by themselves in text.
func numerals(text string) [][]int {
	spans := numeral().FindAllStringIndex(text, maxFragments)
	return slices.DeleteFunc(spans, func(span []int) bool {
		if text[span[0]] == '-' && !isToken(text, span[0], span[1]) {
			span[0]++
		}
		return !isToken(text, span[0], span[1])
	})
}

func number(v any) (float64, bool) {
	switch v := v.(type) {
	case int:
		return float64(v), true
	case float64:
		return v, true
	}
	return 0, false
}

func parseNumber(text string) (float64, bool) {
	if numeral().FindString(text) != text {
		return 0, false
	}
	n, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	return n, err == nil
}

// spell writes text or a number as a template would, and gives "" for anything else.
func spell(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case int:
		return strconv.Itoa(v)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return ""
}

// tiny reports whether a value is so common that meeting it twice says nothing.
func tiny(text string) bool {
	if n, ok := parseNumber(text); ok {
		return n == 0 || n == 1
	}
	switch text = fold(text); text {
	case "true", "false", "yes", "off", "none", "null":
		return true
	}
	length := utf8.RuneCountInString(text)
	return length < 2 || length < 3 && !strings.ContainsFunc(text, unspaced) && !hasDigit(text)
}
