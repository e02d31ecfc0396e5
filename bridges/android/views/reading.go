package views

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// withoutReadings blanks the numbers that a text measures with, as in "0:42", "45%", "Inbox (3)" and
// "Expires in 29 s". Those that name something stay, as in "Order 1041" and "4 Elm Street".
func withoutReadings(text string) string {
	var b strings.Builder
	for rest := text; ; {
		start := strings.IndexFunc(rest, unicode.IsDigit)
		if start < 0 {
			return b.String() + rest
		}
		after := strings.TrimLeftFunc(rest[start:], func(r rune) bool { return unicode.IsDigit(r) || strings.ContainsRune(".,:/", r) })
		number := rest[start : len(rest)-len(after)]
		if b.WriteString(rest[:start]); isReading(rest[:start], number, after) {
			number = "0"
		}
		b.WriteString(number)
		rest = after
	}
}

func isReading(before, number, after string) bool {
	if strings.Contains(strings.TrimRight(number, ":"), ":") || strings.HasPrefix(after, "%") {
		return true
	}
	before, after = strings.TrimRight(before, " "), strings.TrimLeft(after, " ")
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	unit := after[:len(after)-len(strings.TrimLeftFunc(after, unicode.IsLetter))]
	word := before[len(strings.TrimRightFunc(before, unicode.IsLetter)):]
	switch {
	case last == '#' || last == '-' && hasLetters(before):
		return false
	case unit != "" && unicode.IsUpper(next):
		return len(unit) <= 2 // KB, V and Hz
	case word != "":
		return unit != "" && word == strings.ToLower(word)
	}
	return true
}
