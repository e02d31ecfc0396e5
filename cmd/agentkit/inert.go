package main

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Much text comes from web pages, feeds, models and other machines. This file keeps it from working the terminal.

// steersTerminal reports whether a character can move the cursor, start an escape sequence or reorder text.
func steersTerminal(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// inertLine makes any text one harmless line. Its escapes are JSON's, so that JSON keeps its meaning.
func inertLine(text string) string {
	var line strings.Builder
	for _, r := range text {
		switch {
		case r == '\n' || r == '\r' || r == '\t':
			line.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		case steersTerminal(r):
			fmt.Fprintf(&line, `\u%04x`, r)
		default:
			line.WriteRune(r)
		}
	}
	return line.String()
}

func inertTable(indent string, rows [][]string) string {
	for _, row := range rows {
		for i, cell := range row {
			row[i] = inertLine(cell)
		}
	}
	return table(indent, rows)
}
