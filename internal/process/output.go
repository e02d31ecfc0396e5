package process

import (
	"slices"
	"strings"
)

const (
	// maxLine bounds a line that a program prints.
	maxLine = 2048
	// QuotedLines is how many lines a [Quote] holds.
	QuotedLines = 4
)

// Lines is a writer that passes each line of a program's output to Hear, trimmed. It drops an
// overlong line whole, since a part of a secret would escape the mask.
type Lines struct {
	Hear func(line string)
	line []byte
}

func (l *Lines) Write(text []byte) (int, error) {
	for _, b := range text {
		if b != '\n' {
			if len(l.line) <= maxLine {
				l.line = append(l.line, b)
			}
			continue
		}
		if len(l.line) <= maxLine {
			l.Hear(strings.TrimSpace(string(l.line)))
		}
		l.line = l.line[:0]
	}
	return len(text), nil
}

// Quote is the first and last lines of what a program has said, since the cause of a failure is among those.
type Quote []string

// Add reports whether a line is news.
func (q *Quote) Add(line string) bool {
	if line == "" || slices.Contains(*q, line) {
		return false
	}
	if *q = append(*q, line); len(*q) > QuotedLines {
		*q = slices.Delete(*q, QuotedLines/2, QuotedLines/2+1)
	}
	return true
}

func (q Quote) String() string { return strings.Join(q, "; ") }
