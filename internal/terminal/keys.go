package terminal

import (
	"bufio"
	"io"
)

// Key is a typed character, or one of the named keys.
type Key string

// The named keys.
const (
	Up        Key = "up"
	Down      Key = "down"
	Left      Key = "left"
	Right     Key = "right"
	PageUp    Key = "page up"
	PageDown  Key = "page down"
	Home      Key = "home"
	End       Key = "end"
	Interrupt Key = "\x03"
)

// maxSequence is longer than any key's escape sequence.
const maxSequence = 16

// readKeys sends each key that it knows, and closes keys when the input ends.
func readKeys(input io.Reader, keys chan<- Key) {
	defer close(keys)
	in := bufio.NewReader(input)
	for escaped := false; ; {
		r, _, err := in.ReadRune()
		switch {
		case err != nil:
			return
		case escaped && (r == '[' || r == 'O'):
			if key := named(readSequence(in)); key != "" {
				keys <- key
			}
		case r != '\x1b':
			keys <- Key(r)
		}
		escaped = r == '\x1b'
	}
}

// readSequence returns a sequence's parameters, and the letter that ends it.
func readSequence(in *bufio.Reader) string {
	var sequence []byte
	for len(sequence) < maxSequence {
		b, err := in.ReadByte()
		if err != nil {
			break
		}
		if b < ' ' {
			_ = in.UnreadByte() // it was just read; Ctrl-C must work whatever came before it
			break
		}
		if sequence = append(sequence, b); b >= '@' {
			break
		}
	}
	return string(sequence)
}

// named knows the forms of xterm, the Linux console and rxvt.
func named(sequence string) Key {
	return map[string]Key{
		"A": Up, "B": Down, "C": Right, "D": Left, "5~": PageUp, "6~": PageDown,
		"H": Home, "1~": Home, "7~": Home, "F": End, "4~": End, "8~": End,
	}[sequence]
}
