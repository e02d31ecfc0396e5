package yamlfile

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml/token"
)

const (
	tabMessage    = "this line is indented with a tab, which YAML does not allow: use spaces"
	escapeMessage = `a backslash within double quotes starts an escape such as \n: write \\ for a backslash, or use single quotes`
)

// screenText refuses what would make the scanner slow, or make it build far more
// tokens than the limit before they can be counted.
func screenText(text string) *Problem {
	line, marks, tabs := 1, 0, 0
	for i := range len(text) {
		switch text[i] {
		case '\t':
			if tabs++; tabs > maxTabs {
				return problemf(line, "this line has more than the limit of %d tabs", maxTabs)
			}
		case '\n':
			line, tabs = line+1, 0
		case '[', ']', '{', '}', ',':
			marks++
		case '-', ':', '?':
			if text[i+1] <= ' ' {
				marks++
			}
		}
	}
	if marks > maxTokens {
		return tooManyTokens()
	}
	return nil
}

func tooManyTokens() *Problem {
	return problemf(0, "the file has more than the limit of %d keys, values and punctuation marks", maxTokens)
}

// screen looks through the tokens, before they are parsed, for what would make
// the parser slow and for mistakes that it would misread or explain badly.
func screen(tokens token.Tokens, d *Document) *Problem {
	if len(tokens) > maxTokens {
		return tooManyTokens()
	}
	var nesting nesting
	var previous *token.Token
	started, ended := false, false
	for _, t := range tokens {
		line := t.Position.Line
		switch {
		case t.Type == token.CommentType:
			continue
		case t.Type == token.DocumentHeaderType || t.Type == token.DocumentEndType:
			started, ended = true, started
		case previous != nil && (previous.Type == token.LiteralType || previous.Type == token.FoldedType):
			// Block text may hold anything.
		case ended:
			return secondDocument(line)
		case strings.HasPrefix(d.text(line), "%"):
			// A directive comes before the content.
		default:
			started = true
			first := previous == nil || previous.Position.Line != line
			if first && nesting.flow == 0 && tabIndented(d.text(line)) {
				return problemf(line, tabMessage)
			}
			if problem := misread(t, previous, d); problem != nil {
				return problem
			}
			if problem := nesting.add(t, previous); problem != nil {
				return problem
			}
		}
		previous = t
	}
	return nil
}

func tabIndented(line string) bool {
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	return strings.Contains(indent, "\t")
}

// misread catches tokens that would be read as something that was not meant.
func misread(t, previous *token.Token, d *Document) *Problem {
	line := t.Position.Line
	switch t.Type {
	case token.TagType:
		standard := slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq"}, t.Value)
		if !standard || previous != nil && previous.Type == token.TagType {
			return problemf(line, `a value that starts with "!" is read as a YAML tag: put the value in quotes`)
		}
	case token.StringType:
		if droppedTab(t) {
			return problemf(line, "an unquoted value has a tab in it: use a space, or put the value in quotes")
		}
		first, _ := utf8.DecodeRuneInString(t.Value)
		last, _ := utf8.DecodeLastRuneInString(t.Value)
		for _, r := range []rune{first, last} {
			if !isOddSpace(r) {
				continue
			}
			for line < len(d.lines)-1 && !strings.ContainsRune(d.text(line), r) {
				line++
			}
			return problemf(line, "this line has %s", oddSpace(r))
		}
	}
	return nil
}

// droppedTab reports whether the scanner lost a tab from between two words.
func droppedTab(t *token.Token) bool {
	for line := range strings.Lines(t.Origin) {
		if strings.Contains(strings.TrimSpace(line), "\t") {
			return true
		}
	}
	return false
}
