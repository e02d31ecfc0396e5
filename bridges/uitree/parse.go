package uitree

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"unicode/utf8"

	"agentkit/bridges/charset"
)

const maxFileBytes = 128 << 20

// Form is one more way in which a tree may be saved. Its functions get the file as UTF-8.
type Form struct {
	// Name completes "expected".
	Name string
	// Fits reports whether a file is meant to be of this form, even if it is damaged.
	Fits func(file []byte) bool
	Read func(file []byte) (*Tree, error)
}

// Parse reads a saved tree of at most 128 MiB, in UTF-8 or UTF-16. It tells the form by
// the content: AccessKit's JSON, lines from `agentkit echo`, or else the first of more that fits.
func Parse(r io.Reader, more ...Form) (*Tree, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileBytes {
		return nil, errors.New("the file is larger than 128 MiB")
	}
	if data, err = toUTF8(data); err != nil {
		return nil, err
	}
	expected := `expected AccessKit JSON (an object with "nodes"), `
	for _, form := range more {
		expected += form.Name + ", "
	}
	read, err := readerOf(data, expected+"or lines from agentkit echo")
	if err == nil {
		return read(data)
	}
	for _, form := range more {
		if form.Fits(data) {
			return form.Read(data)
		}
	}
	return nil, err
}

// readerOf picks the reader for a file in one of this package's own forms.
func readerOf(data []byte, expected string) (read func([]byte) (*Tree, error), err error) {
	start := bytes.TrimLeft(data, " \t\r\n")
	unknown := ErrorAt(data, len(data)-len(start), "%s", expected)
	if len(start) > 0 && start[0] != '{' && start[0] != '[' {
		return nil, unknown
	}
	// The first value decides, so visiting stops there.
	err = eachValue(data, func(v savedValue) error {
		var keys map[string]json.RawMessage
		_ = json.Unmarshal(v.text, &keys) // What is no object has no keys.
		switch {
		case keys["nodes"] != nil:
			read = FromAccessKit
		case keys["source"] != nil && keys["value"] != nil:
			read = fromEcho
		}
		return unknown
	})
	switch {
	case read != nil:
		return read, nil
	case err == nil:
		return nil, unknown
	}
	return nil, err
}

func toUTF8(data []byte) ([]byte, error) {
	if bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")) || bytes.HasPrefix(data, []byte("\x00\x00")) {
		return nil, errors.New("the file is UTF-32, or is not text: save it as UTF-8")
	}
	encoding, rest := charset.Mark(data)
	// Every form starts with an ASCII character, so a zero beside it gives UTF-16 away.
	switch {
	case encoding != "" || len(data) < 2:
	case data[1] == 0:
		encoding = "utf-16le"
	case data[0] == 0:
		encoding = "utf-16be"
	}
	if encoding != "" && encoding != "utf-8" {
		rest = []byte(charset.Decode(rest, encoding))
	}
	for i := 0; i < len(rest); {
		r, size := utf8.DecodeRune(rest[i:])
		if r == utf8.RuneError && size == 1 {
			return nil, savedValue{file: rest, offset: i}.errorf("byte 0x%02X is not UTF-8: save the file as UTF-8", rest[i])
		}
		i += size
	}
	// Joining files leaves a mark at the start of each.
	return bytes.ReplaceAll(bytes.TrimLeft(rest, "\ufeff"), []byte("\n\ufeff"), []byte("\n")), nil
}
