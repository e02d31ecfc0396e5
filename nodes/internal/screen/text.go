package screen

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxQuoted is how many bytes of the screen's text a message shows.
const maxQuoted = 200

// clip cuts text to at most so many bytes, and marks the cut.
func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	for most > 0 && !utf8.RuneStart(text[most]) {
		most--
	}
	return text[:most] + "…"
}

// quote shows text on one line, with nothing in it that a terminal would obey.
func quote(text string) string { return strconv.Quote(clip(text, maxQuoted)) }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// invisible reports whether r takes no room, as a zero-width space or a soft hyphen.
func invisible(r rune) bool {
	return r >= 0xad && unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// fold evens out case and width, and drops what is invisible.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if invisible(r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFKC.String(text))
}

func sameName(a, b string) bool { return a == b || oneLine(fold(a)) == oneLine(fold(b)) }
