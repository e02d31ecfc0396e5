package yamlfile

import (
	"strconv"
	"strings"
	"unicode"
)

// Some characters are hidden from the parser behind noncharacters,
// which Unicode reserves for such use, and are restored in each scalar:
//
//   - the punctuation of ${VAR}, which would otherwise end at its brace within [...] and {...};
//   - a colon inside a word, at which the parser would split {urls: [http://a:80]};
//   - every <, of which a long run makes the scanner slow;
//   - the letter of a \x, \u or \U that lacks its digits, as in "C:\Users", so that
//     the scanner refuses it where it would make up a character;
//   - a tab between double quotes, after which the scanner would skip text.
const (
	punctuation = "{}[],:<"
	maskable    = punctuation + "xuU\t"
	firstMask   = '\ufdd0'
)

func maskText(text string) string {
	var out strings.Builder
	var previous byte // The last byte that is not white space.
	quoted := false   // A double quote has opened on this line, and will close on it.
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '"' && previous != '\\' {
			next := strings.IndexAny(text[i+1:], "\"\n")
			quoted = !quoted && next >= 0 && text[i+1+next] == '"'
		}
		quoted = quoted && c != '\n'
		// After a quote, the closing brace may be that of a mapping.
		if r, ok := cutReference(text[i:]); ok && !strings.ContainsAny(r.fallback, `"'`) {
			for _, r := range text[i : i+r.length] {
				if strings.ContainsRune(punctuation, r) {
					r = mask(r)
				}
				out.WriteRune(r)
			}
			i += r.length - 1
		} else if c == '<' || c == '\t' && quoted || c == ':' && insideWord(previous, text[i+1:]) || previous == '\\' && badEscape(text[i:]) {
			out.WriteRune(mask(rune(c)))
		} else {
			out.WriteByte(c)
		}
		if c != ' ' && c != '\t' && c != '\n' {
			previous = c
		}
	}
	return out.String()
}

// insideWord reports whether a colon is text. After a quoted key, as in JSON, it
// needs no space to end the key.
func insideWord(previous byte, rest string) bool {
	return rest != "" && strings.IndexByte(" \t\n,[]{}", rest[0]) < 0 && previous != '"' && previous != '\''
}

func badEscape(text string) bool {
	letter := strings.IndexByte("xuU", text[0])
	if letter < 0 {
		return false
	}
	end := 1 + 2<<letter
	code, err := strconv.ParseUint(text[1:min(end, len(text))], 16, 31)
	return err != nil || code > unicode.MaxRune || isMask(rune(code))
}

func isMask(r rune) bool { return r >= firstMask && r < firstMask+rune(len(maskable)) }

func mask(r rune) rune { return firstMask + rune(strings.IndexRune(maskable, r)) }

func unmask(r rune) rune {
	if isMask(r) {
		return rune(maskable[r-firstMask])
	}
	return r
}
