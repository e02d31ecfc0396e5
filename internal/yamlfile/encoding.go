package yamlfile

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// decode returns the file as UTF-8 with no byte order mark, in lines that all end in \n.
func decode(data []byte) (string, *Problem) {
	if bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")) || bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")) {
		return "", problemf(0, "the file is saved as UTF-32: save it as UTF-8")
	}
	text := string(data)
	if order := utf16Order(data); order != nil {
		var ok bool
		if text, ok = fromUTF16(data, order); !ok {
			return "", problemf(0, "the file is damaged UTF-16, or is not text: save it again as UTF-8")
		}
	}
	// Joining files leaves a mark at the start of each.
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	text = strings.ReplaceAll(strings.TrimLeft(text, "\ufeff"), "\n\ufeff", "\n")
	if strings.Contains(text, "\x00") {
		return "", problemf(0, "the file holds binary data, not YAML text")
	}
	line := 1
	for i, r := range text {
		switch {
		case r == '\n':
			line++
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd"):
			return "", problemf(line, "byte 0x%02X is not UTF-8, so the file is in an older encoding such as Latin-1 or GBK: save it as UTF-8", text[i])
		case unicode.IsControl(r) && r != '\t', isMask(r):
			return "", problemf(line, "the line holds the invisible control character %U: delete it", r)
		}
	}
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text, nil
}

// utf16Order returns nil unless data is UTF-16. With no byte order mark, it goes
// by where the zeros fall: YAML's own syntax is ASCII, and UTF-8 has no zeros.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return binary.BigEndian
	}
	var little, big int
	for i := 0; i+1 < len(data); i += 2 {
		switch first, second := data[i], data[i+1]; {
		case first == 0 && second == 0:
			return nil
		case second == 0 && isSyntax(first):
			little++
		case first == 0 && isSyntax(second):
			big++
		}
	}
	switch {
	case little > big && little >= 2:
		return binary.LittleEndian
	case big > little && big >= 2:
		return binary.BigEndian
	}
	return nil
}

func isSyntax(b byte) bool { return b == ':' || b == ' ' || b == '\n' || b == '\r' }

func fromUTF16(data []byte, order binary.ByteOrder) (string, bool) {
	if len(data)%2 != 0 {
		return "", false
	}
	var text strings.Builder
	for i := 0; i < len(data); i += 2 {
		r := rune(order.Uint16(data[i:]))
		if utf16.IsSurrogate(r) {
			if i += 2; i == len(data) {
				return "", false
			}
			if r = utf16.DecodeRune(r, rune(order.Uint16(data[i:]))); r == utf8.RuneError {
				return "", false
			}
		}
		text.WriteRune(r)
	}
	return text.String(), true
}
