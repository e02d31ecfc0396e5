// Package charset turns text as other programs send and save it into UTF-8.
package charset

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
)

// Mark returns the name of the encoding that data's byte order mark stands for,
// and the data after it. The name is "" if there is no mark.
func Mark(data []byte) (name string, rest []byte) {
	for _, known := range [][2]string{{"utf-8", "\xEF\xBB\xBF"}, {"utf-16le", "\xFF\xFE"}, {"utf-16be", "\xFE\xFF"}} {
		if rest, ok := bytes.CutPrefix(data, []byte(known[1])); ok {
			return known[0], rest
		}
	}
	return "", data
}

// Decode reads data by its byte order mark, or else by label. With neither it is
// UTF-8, in which a stray byte is read as Windows-1252, its usual origin.
func Decode(data []byte, label string) string {
	if name, rest := Mark(data); name != "" {
		label, data = name, rest
	}
	if encoding, err := htmlindex.Get(label); err == nil {
		if name, _ := htmlindex.Name(encoding); name != "utf-8" && name != "replacement" {
			if text, err := encoding.NewDecoder().Bytes(data); err == nil {
				return string(text)
			}
		}
	}
	if utf8.Valid(data) {
		return string(data)
	}
	var text strings.Builder
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(data[0])
		}
		text.WriteRune(r)
		data = data[size:]
	}
	return text.String()
}
