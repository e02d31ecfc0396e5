package ai

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

const (
	maxSchemaBytes = 64 << 10
	// maxSchemaParts and maxSchemaDepth hold with each $ref written out. The
	// validator follows references without a bound, and cannot be interrupted.
	maxSchemaParts = 10_000
	maxSchemaDepth = 64
	maxComplaint   = 500
)

// form is the schema that an answer must fit.
type form struct {
	text     json.RawMessage
	resolved *jsonschema.Resolved
}

func compile(root map[string]any) (*form, error) {
	text, err := json.Marshal(root)
	if err != nil {
		return nil, err
	}
	if len(text) > maxSchemaBytes {
		return nil, fmt.Errorf("it has %d bytes; the limit is %d KiB", len(text), maxSchemaBytes>>10)
	}
	if err := (&walk{root: root}).visit(root, 0); err != nil {
		return nil, err
	}
	var s jsonschema.Schema
	if err := json.Unmarshal(text, &s); err != nil {
		return nil, err
	}
	switch {
	case strings.Contains(s.Schema, "/draft-07/"):
		s.Schema = "http://json-schema.org/draft-07/schema#"
	case s.Schema == "" || strings.Contains(s.Schema, "/2020-12/"):
		s.Schema = ""
	default:
		return nil, errors.New("$schema must name draft 2020-12 or draft-07, or be left out")
	}
	resolved, err := s.Resolve(nil) // with no loader, nothing is fetched
	if err != nil {
		return nil, err
	}
	return &form{text: text, resolved: resolved}, nil
}

// walk bounds the work of validating.
type walk struct {
	root  map[string]any
	parts int
}

func (w *walk) visit(v any, depth int) error {
	if w.parts++; w.parts > maxSchemaParts || depth > maxSchemaDepth {
		return fmt.Errorf("it refers to itself, or has over %d parts or %d levels with each $ref written out", maxSchemaParts, maxSchemaDepth)
	}
	var inner []any
	switch v := v.(type) {
	case []any:
		inner = v
	case map[string]any:
		for key, value := range v {
			if text, ok := value.(string); ok {
				var err error
				if value, err = w.follow(key, text, depth); err != nil {
					return err
				}
			}
			inner = append(inner, value)
		}
	}
	for _, value := range inner {
		if err := w.visit(value, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// follow returns what a keyword with a text refers to, if anything.
func (w *walk) follow(key, text string, depth int) (any, error) {
	if key == "$dynamicRef" || key == "$id" && depth > 0 {
		return nil, fmt.Errorf("%s is not supported there; use $ref with #/$defs/NAME", key)
	}
	if key != "$ref" {
		return nil, nil
	}
	if path := strings.Split(text, "/"); len(path) == 3 && path[0] == "#" && !strings.ContainsAny(text, "~%") {
		if group, _ := w.root[path[1]].(map[string]any); group[path[2]] != nil {
			return group[path[2]], nil
		}
	}
	return nil, fmt.Errorf("$ref %q is not a definition in this schema, such as #/$defs/NAME; nothing is fetched", text)
}

// read returns the value in an answer, or says how it does not fit.
func (f *form) read(answer string) (json.RawMessage, error) {
	text := []byte(unwrap(answer))
	var value any
	if err := json.Unmarshal(text, &value); err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	if err := f.resolved.Validate(value); err != nil {
		complaint := []rune(err.Error()) // it may quote the whole answer
		if len(complaint) > maxComplaint {
			return nil, fmt.Errorf("%s ... %s", string(complaint[:maxComplaint/2]), string(complaint[len(complaint)-maxComplaint/2:]))
		}
		return nil, err
	}
	return text, nil
}

// unwrap takes off what models put around JSON: their reasoning, and one code fence.
func unwrap(answer string) string {
	answer = strings.TrimSpace(answer)
	if _, rest, ok := strings.Cut(answer, "</think>"); ok && strings.HasPrefix(answer, "<think>") {
		answer = rest
	}
	if json.Valid([]byte(answer)) {
		return answer
	}
	if parts := strings.Split(answer, "```"); len(parts) == 3 {
		return strings.TrimPrefix(parts[1], "json")
	}
	return answer
}
