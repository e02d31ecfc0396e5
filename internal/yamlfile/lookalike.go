package yamlfile

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Hint returns text to append to a problem on the given line, if that line has a
// character that only looks like YAML syntax, such as a no-break space or a curly
// quote. Otherwise it returns "".
func (d *Document) Hint(line int) string {
	if cause := lookalike(d.text(line)); cause != "" {
		return "; this line has " + cause
	}
	return ""
}

// text returns a line, or "" if there is no such line.
func (d *Document) text(line int) string {
	if line < 1 || line > len(d.lines) {
		return ""
	}
	return d.lines[line-1]
}

// lookalike describes the first such character outside quotes and comments.
func lookalike(line string) string {
	var quote rune
	previous := ' '
	for _, r := range line {
		switch {
		case quote != 0:
			if r == quote {
				quote = 0
			}
		case (r == '"' || r == '\'') && strings.ContainsRune(" [{,", previous):
			quote = r
		case r == '#' && previous == ' ':
			return ""
		case isOddSpace(r):
			return oddSpace(r)
		case strings.ContainsRune(curlyQuotes, r) && !unicode.IsLetter(previous):
			return fmt.Sprintf(`a curly quote (%c): use straight quotes (")`, r)
		case r == '：':
			return `a full-width colon (：): type ":" and a space`
		case r == '，' && strings.ContainsAny(line, "[{"):
			return `a full-width comma (，): type ","`
		case (r == '–' || r == '—') && strings.HasPrefix(strings.TrimSpace(line), string(r)):
			return fmt.Sprintf(`a long dash (%c): start a list item with "-"`, r)
		}
		previous = r
	}
	return ""
}

const curlyQuotes = "“”„‘’"

func inCurlyQuotes(text string) bool {
	first, size := utf8.DecodeRuneInString(text)
	last, _ := utf8.DecodeLastRuneInString(text[size:])
	return strings.ContainsRune(curlyQuotes, first) && strings.ContainsRune(curlyQuotes, last)
}

// isOddSpace reports whether r looks like a space, or like nothing, but is text to YAML.
func isOddSpace(r rune) bool {
	return r > unicode.MaxASCII && (unicode.IsSpace(r) || r == '\u200b' || r == '\u2060' || r == '\ufeff')
}

func oddSpace(r rune) string {
	name := "an unusual space"
	switch r {
	case '\u00a0', '\u202f':
		name = "a no-break space"
	case '\u3000':
		name = "a full-width space"
	case '\u200b', '\u2060', '\ufeff':
		return fmt.Sprintf("an invisible character (%U): delete it", r)
	}
	return fmt.Sprintf("%s (%U): replace it with an ordinary space", name, r)
}
