package uitree

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// fold returns the form in which texts are compared: one case, compatibility
// characters replaced, nothing invisible, and a space only where it parts two words.
func fold(text string) string {
	if !isASCII(text) {
		text = norm.NFKC.String(text)
	}
	var short [64]byte
	folded := short[:0]
	gap, afterWord := false, false
	for _, r := range text {
		switch {
		case unicode.IsSpace(r):
			gap = true
		case !invisible(r):
			word := spaced(r)
			if gap && word && afterWord {
				folded = append(folded, ' ')
			}
			gap, afterWord = false, word
			folded = utf8.AppendRune(folded, foldRune(r))
		}
	}
	if string(folded) == text {
		return text
	}
	return string(folded)
}

func foldRune(r rune) rune {
	switch {
	case 'A' <= r && r <= 'Z':
		return r + 'a' - 'A'
	case r < utf8.RuneSelf:
		return r
	case r == '‘' || r == '’':
		return '\''
	case r == '“' || r == '”':
		return '"'
	}
	// By way of upper case, so that both of Greek's small sigmas end alike.
	return unicode.ToLower(unicode.ToUpper(r))
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func invisible(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return unicode.In(r, unicode.Cf, unicode.Cc, unicode.Variation_Selector)
}

// spaced reports whether r is part of a word in a script that puts spaces between words.
func spaced(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return !unspaced(r) && unicode.In(r, unicode.L, unicode.N, unicode.M)
}

// unspaced reports whether r is Chinese or Japanese, their punctuation included.
func unspaced(r rune) bool {
	return 0x3000 <= r && r <= 0x30ff || 0xff00 <= r && r <= 0xffef || r >= 0x2e80 && unicode.Is(unicode.Han, r)
}

// wordGap returns what stands between two folded texts in the fold of both.
func wordGap(last, first rune) string {
	if spaced(last) && spaced(first) {
		return " "
	}
	return ""
}

// inlineGap returns what most likely stood between two trimmed runs of one line.
func inlineGap(last, first rune) string {
	if unspaced(last) || unspaced(first) || strings.ContainsRune(".,;:!?)]}%’”…", first) || strings.ContainsRune("([{‘“", last) {
		return ""
	}
	return " "
}

// oneLine turns each run of white space into one space.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
