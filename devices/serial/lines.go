package serial

import (
	"strings"
	"unicode/utf8"
)

// MaxLine is the most bytes of one line that are kept.
const MaxLine = 4096

// Message is a line, or on a binary link whatever one read gave.
type Message struct {
	Data string
	// Cut means that the line was longer than [MaxLine], and this is its start.
	Cut bool
	// Garbled means that bytes which are not UTF-8 were replaced with U+FFFD.
	Garbled bool
	// early means that it began before the latest request was sent.
	early bool
}

// splitter finds lines. CR and LF each end one and empty lines are left out, so
// every line ending works, however it is divided between reads.
type splitter struct {
	partial []byte
	// skipping lasts from a cut until that line's end.
	skipping bool
	early    bool
}

func (s *splitter) feed(data []byte) (lines []Message) {
	for _, b := range data {
		switch {
		case b == '\n' || b == '\r':
			lines = append(lines, s.end()...)
		case s.skipping:
		case len(s.partial) == MaxLine:
			lines = append(lines, s.take(true))
			s.skipping = true
		default:
			s.partial = append(s.partial, b)
		}
	}
	return lines
}

func (s *splitter) midLine() bool { return s.skipping || len(s.partial) > 0 }

// end ends the line in progress, and returns it if there is one.
func (s *splitter) end() (lines []Message) {
	if len(s.partial) > 0 {
		lines = append(lines, s.take(false))
	}
	s.skipping, s.early = false, false
	return lines
}

func (s *splitter) take(cut bool) Message {
	line := Message{Data: strings.ToValidUTF8(string(s.partial), "\uFFFD"), Cut: cut, early: s.early}
	line.Garbled = !cut && !utf8.Valid(s.partial) // a cut may fall inside a character
	s.partial = s.partial[:0]
	return line
}
