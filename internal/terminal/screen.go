package terminal

import (
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/width"
)

// Style is how a row of a [Screen] stands out. Its values are SGR parameters.
type Style string

// The styles.
const (
	Plain   Style = ""
	Bold    Style = "1"
	Inverse Style = "7"
	Alarm   Style = "1;31"
)

// Row is one line of a [Screen]. Its text must hold no control characters.
type Row struct {
	Text  string
	Style Style
}

const (
	// takeOver switches to the second screen, hides the cursor and stops lines from wrapping.
	takeOver = "\x1b[?1049h\x1b[?25l\x1b[?7l"
	giveBack = "\x1b[?7h\x1b[?25h\x1b[?1049l"
)

// Screen is the whole terminal, for a live view.
type Screen struct {
	keys    chan Key
	restore func()
	shown   string
}

// Interactive reports whether standard input and output are a terminal that can be a [Screen].
func Interactive() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("TERM") != "dumb"
}

// OpenScreen takes the terminal over until [Screen.Close]. Standard input is its own from then on.
func OpenScreen() (*Screen, error) {
	saved, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return nil, err
	}
	undo := enableSequences()
	s := &Screen{keys: make(chan Key, 64), restore: func() {
		undo()
		_ = term.Restore(int(os.Stdin.Fd()), saved) // it fails only if the terminal is gone
	}}
	if _, err := os.Stdout.WriteString(takeOver); err != nil {
		s.restore()
		return nil, err
	}
	go readKeys(os.Stdin, s.keys) // a read of a terminal cannot be cancelled, so this ends with the process
	return s, nil
}

// Close leaves the terminal as it was found.
func (s *Screen) Close() {
	_, _ = os.Stdout.WriteString(giveBack) // it fails only if the terminal is gone
	s.restore()
}

// Keys returns what is typed. The channel is closed when the terminal is gone.
func (s *Screen) Keys() <-chan Key { return s.keys }

// Size returns the columns and rows that the terminal has now.
func (s *Screen) Size() (columns, rows int) {
	columns, rows, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || columns <= 0 || rows <= 0 {
		return 80, 24 // a serial console does not know
	}
	return columns, rows
}

// Draw shows as much of the rows as fits. It writes nothing if that is on the screen already.
func (s *Screen) Draw(rows []Row) error {
	columns, height := s.Size()
	var frame strings.Builder
	frame.WriteString("\x1b[H")
	for i := range height {
		if i > 0 {
			frame.WriteString("\r\n")
		}
		if i < len(rows) {
			frame.WriteString("\x1b[" + string(rows[i].Style) + "m" + Fit(rows[i].Text, columns) + "\x1b[m")
		} else {
			frame.WriteString("\x1b[K")
		}
	}
	if frame.String() == s.shown {
		return nil
	}
	s.shown = frame.String()
	_, err := os.Stdout.WriteString(s.shown)
	return err
}

// Width returns how many columns text takes.
func Width(text string) (columns int) {
	for _, r := range text {
		columns += runeWidth(r)
	}
	return columns
}

// Fit cuts or pads text to exactly so many columns.
func Fit(text string, columns int) string {
	for i, r := range text {
		if runeWidth(r) > columns {
			text = text[:i]
			break
		}
		columns -= runeWidth(r)
	}
	return text + strings.Repeat(" ", max(0, columns))
}

// Skip returns text without its first columns. Half of a wide character becomes a space.
func Skip(text string, columns int) string {
	for i, r := range text {
		if columns <= 0 {
			return strings.Repeat(" ", -columns) + text[i:]
		}
		columns -= runeWidth(r)
	}
	return ""
}

func runeWidth(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case r <= unicode.MaxASCII:
		return 1
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}
