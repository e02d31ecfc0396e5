package template

import "errors"

var errAfterBackslash = errors.New(`it follows a backslash in a JSON string (for a backslash, write \\)`)

// jsonSyntax knows whether the literals so far end inside a JSON string.
type jsonSyntax struct{ inString, escaped bool }

func (s *jsonSyntax) literal(text string) {
	for _, c := range []byte(text) {
		switch {
		case s.escaped:
			s.escaped = false
		case c == '"':
			s.inString = !s.inString
		case c == '\\':
			s.escaped = s.inString
		}
	}
}

func (s *jsonSyntax) value(v any) (string, error) {
	switch {
	case s.escaped:
		return "", errAfterBackslash
	case s.inString:
		text, err := plain(v)
		return escapeJSON(text), err
	}
	return marshal(v)
}

func (s *jsonSyntax) secret() (func(string) string, error) {
	switch {
	case s.escaped:
		return nil, errAfterBackslash
	case s.inString:
		return escapeJSON, nil
	}
	return quoteJSON, nil
}

func (*jsonSyntax) end() error { return nil }

func quoteJSON(text string) string {
	quoted, _ := marshal(text) // Every string has a JSON form.
	return quoted
}

func escapeJSON(text string) string {
	quoted := quoteJSON(text)
	return quoted[1 : len(quoted)-1]
}
