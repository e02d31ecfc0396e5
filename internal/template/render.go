package template

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"agentkit/internal/secret"
)

// Context is the kind of text that a template makes, which decides how values are escaped.
type Context int

const (
	// Text takes values as they are.
	Text Context = iota
	// URL percent-encodes values, and refuses one that would change the host or
	// climb the path. A field at the very start is the base URL, and stays as it is.
	URL
	// JSON escapes a value inside a JSON string, and writes it as JSON elsewhere.
	JSON
)

var errTooLong = errors.New("the text grows past the limit of 16 MiB")

// syntax follows the text as it is written, so as to know the place of each field.
type syntax interface {
	literal(text string)
	value(v any) (string, error)
	// secret returns the escape of a secret at this place, or nil for none.
	secret() (func(string) string, error)
	end() error
}

func (c Context) syntax() syntax {
	switch c {
	case URL:
		return &urlSyntax{}
	case JSON:
		return &jsonSyntax{}
	default:
		return textSyntax{}
	}
}

// Render returns a string, or a [secret.Text] if the template names secrets. Outside
// the JSON context, a [Template.Whole] template gives its value with its own type.
// A nil value is an error, and so is text longer than 16 MiB.
func (t *Template) Render(vars map[string]any, in Context) (any, error) {
	if t.Whole() && in != JSON {
		v, err := t.parts[0].eval(vars)
		if err != nil {
			return nil, t.parts[0].blame(err)
		}
		return v, nil
	}
	out := output{syntax: in.syntax()}
	for _, p := range t.parts {
		if err := out.add(p, vars); err != nil {
			return nil, p.blame(err)
		}
		if out.size > maxOutput {
			return nil, errTooLong
		}
	}
	if err := out.syntax.end(); err != nil {
		return nil, err
	}
	if out.parts == nil {
		return out.pending.String(), nil
	}
	out.flush()
	return out.parts, nil
}

func (p part) eval(vars map[string]any) (any, error) {
	v, err := p.program.Eval(vars)
	if err == nil && v == nil {
		err = errors.New(`it has no value (give it a default with ??, as in {{name ?? "none"}})`)
	}
	return v, err
}

// output is a result in the making: parts up to the last secret, and the text since.
type output struct {
	syntax  syntax
	parts   secret.Text
	pending strings.Builder
	size    int
}

func (o *output) add(p part, vars map[string]any) error {
	text := p.text
	switch {
	case p.name != "":
		escape, err := o.syntax.secret()
		o.flush()
		o.parts = append(o.parts, secret.Part{Name: p.name, Escape: escape})
		return err
	case p.program != nil:
		v, err := p.eval(vars)
		if err != nil {
			return err
		}
		if leastSize(v) > maxOutput {
			return errTooLong
		}
		if text, err = o.syntax.value(v); err != nil {
			return err
		}
	default:
		o.syntax.literal(text)
	}
	o.size += len(text)
	o.pending.WriteString(text)
	return nil
}

func (o *output) flush() {
	if o.pending.Len() > 0 {
		o.parts = append(o.parts, secret.Part{Literal: o.pending.String()})
		o.pending.Reset()
	}
}

// leastSize adds up the strings in v. A list can hold one long string many times
// over at no cost, until it is written out.
func leastSize(v any) (size int64) {
	switch v := v.(type) {
	case string:
		return int64(len(v))
	case []any:
		for _, item := range v {
			size += leastSize(item)
		}
	case map[string]any:
		for key, item := range v {
			size += int64(len(key)) + leastSize(item)
		}
	}
	return size
}

type textSyntax struct{}

func (textSyntax) literal(string)                       {}
func (textSyntax) value(v any) (string, error)          { return plain(v) }
func (textSyntax) secret() (func(string) string, error) { return nil, nil }
func (textSyntax) end() error                           { return nil }

// plain writes a value for people: no quotes on a string, no exponent on a number.
func plain(v any) (string, error) {
	switch v := v.(type) {
	case string:
		return v, nil
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), nil
	}
	return marshal(v)
}

func marshal(v any) (string, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return "", fmt.Errorf("the value cannot be written as JSON: %w", err)
	}
	return strings.TrimSuffix(text.String(), "\n"), nil
}
