package uitree

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// savedValue is one JSON value, and its place in a file.
type savedValue struct {
	file   []byte
	offset int
	text   []byte
}

func (v savedValue) from(offset int) savedValue {
	offset = min(max(offset, 0), len(v.text))
	return savedValue{v.file, v.offset + offset, v.text[offset:]}
}

func (v savedValue) errorf(format string, args ...any) error {
	return ErrorAt(v.file, v.offset, format, args...)
}

// ErrorAt returns an error that starts with the line and column of an offset in a file.
func ErrorAt(file []byte, offset int, format string, args ...any) error {
	before := file[:min(max(offset, 0), len(file))]
	lineStart := bytes.LastIndexAny(before, "\r\n") + 1
	line := 1 + max(bytes.Count(before, []byte("\n")), bytes.Count(before, []byte("\r")))
	return fmt.Errorf("line %d, column %d: %w", line, 1+utf8.RuneCount(before[lineStart:]), fmt.Errorf(format, args...))
}

// explain gives an error from decoding v its place.
func (v savedValue) explain(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return v.from(int(wrong.Offset)-1).errorf("%s", wrongType(err))
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return v.from(int(syntax.Offset)-1).errorf("not JSON: %v", err)
	}
	return v.errorf("%v", err)
}

func wrongType(err error) string {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err.Error()
	}
	if wrong.Field == "" {
		return "expected an object, not this " + wrong.Value
	}
	field := strings.TrimPrefix(strings.TrimPrefix(wrong.Field, "akFlat."), "akProperties.")
	return field + " cannot hold this " + wrong.Value
}

// eachValue visits the values of a file that has them in a row, or in a list.
func eachValue(file []byte, visit func(savedValue) error) error {
	whole := savedValue{file, 0, file}
	decoder := json.NewDecoder(bytes.NewReader(file))
	for count := 0; ; count++ {
		start := int(decoder.InputOffset())
		var text json.RawMessage
		switch err := decoder.Decode(&text); {
		case errors.Is(err, io.EOF) && count == 0:
			return errors.New("the file is empty")
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return whole.from(len(bytes.TrimRight(file, " \t\r\n"))).errorf("the JSON is cut short")
		case err != nil:
			// A decoder's offsets leave out some white space, and those of Unmarshal do not.
			if exact := json.Unmarshal(file[start:], &text); exact != nil {
				err = exact
			}
			return whole.from(start).explain(err)
		}
		v := savedValue{file, int(decoder.InputOffset()) - len(text), text}
		items := []json.RawMessage{text}
		if text[0] == '[' {
			items = nil
			if err := json.Unmarshal(text, &items); err != nil {
				return v.explain(err)
			}
		}
		for _, item := range items {
			v = v.from(bytes.Index(v.text, item))
			if err := visit(savedValue{file, v.offset, item}); err != nil {
				return err
			}
			v = v.from(len(item))
		}
	}
}
