package uitree

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// briefBytes is how much of a text an error or a description shows.
const briefBytes = 120

// brief quotes the start of a text.
func brief(text string) string {
	quoted, _ := appendQuoted(nil, text, briefBytes)
	return string(quoted)
}

// appendQuoted writes untrusted text so that it cannot pass for a line, a ref or a
// terminal's escape. It stops after about limit bytes, unless that is 0, and says so.
func appendQuoted(b []byte, text string, limit int) (_ []byte, cut bool) {
	b = append(b, '"')
	start, refEnd := len(b), -1
	for i, r := range text {
		if limit > 0 && len(b)-start >= limit && len(text)-i > len(`…" (+10 characters)`) {
			return fmt.Appendf(b, `…" (+%d characters)`, utf8.RuneCountInString(text[i:])), true
		}
		if r == '[' {
			refEnd = i + refLength(text[i:]) - 1
		}
		switch {
		case r == '"' || r == '\\' || i <= refEnd && (r == '[' || r == ']'):
			b = append(b, '\\', byte(r))
		case ' ' <= r && r < 0x7f:
			b = append(b, byte(r))
		case r == '\n':
			b = append(b, `\n`...)
		case r == '\t':
			b = append(b, `\t`...)
		case unicode.Is(unicode.Zs, r):
			b = append(b, ' ')
		case !unprintable(r):
			b = utf8.AppendRune(b, r)
		case r > 0xffff:
			b = fmt.Appendf(b, `\U%08x`, r)
		default:
			b = fmt.Appendf(b, `\u%04x`, r)
		}
	}
	return append(b, '"'), false
}

// unprintable spares the two joiners, which emoji and Persian need.
func unprintable(r rune) bool {
	return r != '\u200c' && r != '\u200d' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Zl, unicode.Zp)
}

// refLength returns the length of what looks like [e12] at the start of text, or 0.
func refLength(text string) int {
	digits := strings.TrimLeft(text[1:], "abcdefghijklmnopqrstuvwxyz")
	rest := strings.TrimLeft(digits, "0123456789")
	if len(digits) == len(text)-1 || len(rest) == len(digits) || !strings.HasPrefix(rest, "]") {
		return 0
	}
	return len(text) - len(rest) + 1
}
