package template

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// secretBase stands in for a base URL that is a secret. Since that may end in its
// host, a value is safe only after the owner's own /, ? or #.
const secretBase = "//host"

// urlSyntax keeps the URL so far, with a stand-in for each secret.
type urlSyntax struct {
	shape   strings.Builder
	started bool
	// inPath holds the offset of each value in the path.
	inPath []int
}

func (s *urlSyntax) literal(text string) {
	if s.shape.String() == secretBase && strings.HasPrefix(text, "&") {
		s.shape.WriteByte('?') // The owner knows that the secret ends in a query.
	}
	s.started = true
	s.shape.WriteString(text)
}

func (s *urlSyntax) value(v any) (string, error) {
	text, err := plain(v)
	if err != nil {
		return "", err
	}
	if shape := s.shape.String(); s.started {
		if !strings.ContainsAny(shape, "?#") {
			if endsInHost(shape) {
				return "", errors.New("a value cannot be part of a URL's host: put a / before it, or start with the whole base URL as one value")
			}
			s.inPath = append(s.inPath, len(shape))
		}
		text = escapeURL(text)
	}
	s.started = true
	s.shape.WriteString(text)
	return text, nil
}

func (s *urlSyntax) secret() (func(string) string, error) {
	if !s.started {
		s.literal(secretBase)
		return nil, nil
	}
	s.literal("secret")
	return escapeURL, nil
}

// end refuses the segments that no encoding makes safe, since servers decode %2E
// before they resolve a path.
func (s *urlSyntax) end() error {
	shape := s.shape.String()
	for _, at := range s.inPath {
		if at <= 1 && strings.HasPrefix(shape, "//") {
			return errors.New("an empty value makes the URL's path start with //, which names a host")
		}
		segment := shape[strings.LastIndexByte(shape[:at], '/')+1:]
		if end := strings.IndexAny(segment, "/?#"); end >= 0 {
			segment = segment[:end]
		}
		if segment == "." || segment == ".." {
			return fmt.Errorf("a value makes %q a segment of the URL's path, which would lead elsewhere", segment)
		}
	}
	return nil
}

// endsInHost reports whether more text would extend the host of a URL without a query.
func endsInHost(shape string) bool {
	scheme, rest, found := strings.Cut(shape, "//")
	hasHost := found && !strings.Contains(scheme, "/") && (scheme == "" || strings.HasSuffix(scheme, ":"))
	return hasHost && !strings.Contains(rest, "/")
}

// escapeURL encodes all but unreserved characters, which is right in every place.
func escapeURL(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
