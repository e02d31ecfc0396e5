// Package template fills {{expressions}} into text that a user wrote, escaping each
// value for its place. A value is never read as a template itself.
//
// {{secret.NAME}} is not an expression: it stays a placeholder in the result, for
// the gate to fill in. {{"{{"}} writes two braces.
package template

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"agentkit/internal/expr"
	"agentkit/internal/schema"
	"agentkit/internal/secret"
)

const (
	// maxSource is the longest template, in bytes.
	maxSource = 1 << 20
	// maxFields is the most {{ }} pairs in one template.
	maxFields = 1000
	// maxOutput is the longest text that a template may give, in bytes.
	maxOutput = 16 << 20
	// maxQuoted is how many characters of an expression an error repeats.
	maxQuoted = 60
)

// Template is parsed text. It is safe for concurrent use.
type Template struct{ parts []part }

// part is an expression if program is set, a secret if name is, and else a literal.
type part struct {
	// text is the literal, or the source between the braces.
	text    string
	program *expr.Program
	name    string
}

func (p part) literal() bool { return p.program == nil && p.name == "" }

// blame puts the field in front of an error about it.
func (p part) blame(err error) error { return fmt.Errorf("{{%s}}: %w", excerpt(p.text), err) }

// Parse checks and compiles text, whose expressions may read the given variables.
// The text may be 1 MiB long and hold 1000 fields. The error is one line.
func Parse(text string, vars map[string]*schema.Schema) (*Template, error) {
	if len(text) > maxSource {
		return nil, fmt.Errorf("the text has %d bytes, and the limit is %d", len(text), maxSource)
	}
	t := &Template{}
	for fields := 0; ; fields++ {
		before, rest, found := strings.Cut(text, "{{")
		if before != "" {
			t.parts = append(t.parts, part{text: before})
		}
		if !found {
			return t, nil
		}
		if fields == maxFields {
			return nil, fmt.Errorf("the text has more than %d {{ }} fields", maxFields)
		}
		end, namesSecret := scan(rest)
		if end < 0 {
			return nil, fmt.Errorf(`{{%s is not closed with }} (for plain braces, write {{"{{"}})`, excerpt(rest))
		}
		field := part{text: strings.TrimSpace(rest[:end])}
		if err := field.compile(vars, namesSecret); err != nil {
			return nil, field.blame(err)
		}
		t.parts = append(t.parts, field)
		text = rest[end+len("}}"):]
	}
}

func (p *part) compile(vars map[string]*schema.Schema, namesSecret bool) (err error) {
	name, dotted := strings.CutPrefix(p.text, "secret.")
	if dotted && !strings.ContainsAny(name, " \t\r\n.+|?=[(") {
		p.name = name
		return secret.CheckName(name)
	}
	p.program, err = expr.Compile(p.text, vars)
	if (err != nil && namesSecret) || (err == nil && slices.Contains(p.program.Uses(), "secret")) {
		return errors.New("a secret cannot be part of an expression: write {{secret.NAME}} on its own")
	}
	return err
}

// scan finds the }} that ends an expression, passing over its strings and maps, or
// else returns -1. It also reports whether the name "secret" stands outside strings.
func scan(text string) (end int, namesSecret bool) {
	var quote byte
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0:
			if c == quote {
				quote = 0
			} else if c == '\\' && quote != '`' {
				i++
			}
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case strings.HasPrefix(text[i:], "}}"):
			return i, namesSecret
		case strings.HasPrefix(text[i:], "secret"):
			next := i + len("secret")
			starts := i == 0 || (!isWord(text[i-1]) && text[i-1] != '.')
			namesSecret = namesSecret || (starts && next < len(text) && !isWord(text[next]))
		}
	}
	return -1, namesSecret
}

func isWord(c byte) bool {
	return c == '_' || ('0' <= c && c <= '9') || ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z')
}

// excerpt returns the start of text, on one line.
func excerpt(text string) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > maxQuoted {
		return string(runes[:maxQuoted]) + "..."
	}
	return string(runes)
}

// Whole reports whether the template is exactly one {{expression}}.
func (t *Template) Whole() bool { return len(t.parts) == 1 && t.parts[0].program != nil }

// Static reports whether the template has no {{ }} at all.
func (t *Template) Static() bool {
	return len(t.parts) == 0 || (len(t.parts) == 1 && t.parts[0].literal())
}

// Secrets returns the names of the secrets in the template, sorted.
func (t *Template) Secrets() (names []string) {
	for _, p := range t.parts {
		if p.name != "" {
			names = append(names, p.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Uses returns the variables that the expressions read, sorted.
func (t *Template) Uses() (names []string) {
	for _, p := range t.parts {
		if p.program != nil {
			names = append(names, p.program.Uses()...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
