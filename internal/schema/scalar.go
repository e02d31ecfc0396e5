package schema

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentkit/internal/suggest"
)

const (
	formatDuration = "duration"
	formatTime     = "date-time"
	encodingBase64 = "base64"
)

// scalar checks a value that is not to be a list or an object. It returns nil
// after a problem.
func (c *checker) scalar(s *Schema, written any) any {
	v := read(s, written)
	if n, ok := v.(float64); ok && (math.IsNaN(n) || math.IsInf(n, 0)) {
		c.failf("%s is not a finite number", show(written))
		return nil
	}
	before := len(c.problems)
	switch t := typeOf(v); {
	case t == "":
		c.failf("a Go %T is not a JSON value", v)
	case Name(s) == "duration" && (t == "string" || t == "number"):
		v = c.duration(s, fmt.Sprint(v))
	case t == "number" && (s.Type == "" || s.Type == "number" || s.Type == "integer"):
		v = c.number(s, v)
	case s.Type != "" && s.Type != t:
		c.mismatch(s, written)
	case t == "string":
		c.text(s, fmt.Sprint(v))
	}
	if len(c.problems) == before && s.Enum != nil {
		c.enum(s, v)
	}
	if len(c.problems) > before {
		return nil
	}
	return v
}

// read gives a Plain the type that s asks for if it can, and makes each number
// an int64, a uint64 or a float64.
func read(s *Schema, v any) any {
	switch v := v.(type) {
	case Plain:
		if b, ok := v.boolean(); ok && s.Type == "boolean" {
			return b
		}
		if s.Type == "string" {
			return string(v)
		}
		return v.Resolve()
	case json.Number:
		return Plain(v).Resolve()
	case int:
		return int64(v)
	case []byte:
		return base64.StdEncoding.EncodeToString(v)
	}
	return v
}

// typeOf returns the JSON type of v, or "" if it has none.
func typeOf(v any) string {
	switch v.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case int, int64, uint64, float64, json.Number:
		return "number"
	case string, Plain:
		return "string"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return ""
}

func toFloat(number any) float64 {
	switch n := number.(type) {
	case int:
		return float64(n)
	case int64:
		return float64(n)
	case uint64:
		return float64(n)
	case float64:
		return n
	}
	return math.NaN()
}

func (c *checker) number(s *Schema, v any) any {
	n := toFloat(v)
	_, isFloat := v.(float64)
	_, isHuge := v.(uint64)
	switch {
	case s.Type == "integer" && n != math.Trunc(n):
		c.failf("expected a whole number, got %v", v)
	case s.Minimum != nil && n < *s.Minimum:
		c.failf("must be at least %s, but is %v", decimal(*s.Minimum), v)
	case s.Maximum != nil && n > *s.Maximum:
		c.failf("must be at most %s, but is %v", decimal(*s.Maximum), v)
	case s.Type != "integer":
	case isFloat && math.Abs(n) >= 1<<63, isHuge && (s.Minimum == nil || *s.Minimum < 0):
		c.failf("%v does not fit in 64 bits", v)
	case isFloat:
		return int64(n)
	}
	return v
}

func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

func (c *checker) duration(s *Schema, text string) string {
	d, err := ParseDuration(text)
	if err != nil {
		c.failf("%v", err)
	}
	if s.Title == protoDuration {
		return inSeconds(d)
	}
	return d.String()
}

func (c *checker) text(s *Schema, text string) {
	if s.ContentEncoding == encodingBase64 {
		if _, err := base64.StdEncoding.DecodeString(text); err != nil {
			c.failf("expected bytes written in base64, got %s", show(text))
		}
	}
	if s.Format == formatTime {
		if _, err := time.Parse(time.RFC3339Nano, text); err != nil {
			c.failf("expected a time such as 2030-01-31T09:00:00Z, got %s", show(text))
		}
	}
}

func (c *checker) enum(s *Schema, v any) {
	names := make([]string, len(s.Enum))
	for i, allowed := range s.Enum {
		if allowed == v || toFloat(allowed) == toFloat(v) {
			return
		}
		names[i] = fmt.Sprint(allowed)
	}
	c.failf("unknown value %s%s", show(v), suggest.Hint(fmt.Sprint(v), names))
}

func (c *checker) mismatch(s *Schema, v any) {
	hint := ""
	switch text, quoted := v.(string); {
	case quoted && s.Type != "" && s.Type != "string" && isScalar(s) && fit(s, read(s, Plain(text))) == 2:
		hint = " (remove the quotes)"
	case s.Type == "array" && v != nil && typeOf(v) != "object":
		hint = " (write a list as [a, b])"
	}
	c.failf("expected %s, got %s%s", expectation(s), show(v), hint)
}

func isScalar(s *Schema) bool { return s.Type != "object" && s.Type != "array" }

// expectation says what s takes, to follow the word "expected".
func expectation(s *Schema) string {
	if choices := variants(s); choices != nil {
		var words []string
		for _, choice := range choices {
			if word := expectation(choice); !slices.Contains(words, word) {
				words = append(words, word)
			}
		}
		return strings.Join(words, " or ")
	}
	switch name := Name(s); {
	case name == "any":
		return "a value"
	case name == "duration":
		return "a duration such as 5s"
	case name == "bytes":
		return "bytes written in base64"
	case s.Type == "boolean":
		return "true or false"
	case s.Type == "integer":
		return "a whole number"
	case s.Type == "array":
		return "a list"
	case s.Type == "object":
		return "keys and values"
	case s.Type == "null":
		return "null"
	default:
		return "a " + name
	}
}

// show describes a value for a message, briefly and on one line.
func show(v any) string {
	switch v := v.(type) {
	case nil:
		return "nothing"
	case map[string]any:
		return "keys and values"
	case []any:
		return "a list"
	case string:
		return strconv.Quote(clip(v))
	case Plain:
		if _, isText := v.Resolve().(string); isText || v == "" {
			return show(string(v))
		}
	}
	return clip(fmt.Sprint(v))
}

func clip(text string) string {
	const most = 64
	count := 0
	for i := range text {
		if count++; count > most {
			return text[:i] + "..."
		}
	}
	return text
}
