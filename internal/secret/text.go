// Package secret keeps passwords and tokens out of everything but the request that needs them.
package secret

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Text is a string that names secrets. Only code that read it from the owner makes
// one, so a value that merely looks like {{secret.NAME}} is never filled in.
type Text []Part

// Part is a literal, or the place of the secret with this name.
type Part struct {
	Literal, Name string
	// Escape, if not nil, fits the secret to its place, such as a URL's query.
	Escape func(string) string
}

const namePattern = `[A-Za-z_][A-Za-z0-9_]*`

var (
	validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^` + namePattern + `$`) })
	reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{ *secret\.(` + namePattern + `) *\}\}`) })
)

// CheckName says why a secret cannot have this name.
func CheckName(name string) error {
	if !validName().MatchString(name) {
		return fmt.Errorf("%q cannot name a secret: use letters, digits and _", name)
	}
	return nil
}

// Parse finds the secrets that the owner's text names. It returns nil if there are none.
func Parse(text string) (parsed Text) {
	done := 0
	for _, at := range reference().FindAllStringSubmatchIndex(text, -1) {
		parsed = append(parsed, Part{Literal: text[done:at[0]]}, Part{Name: text[at[2]:at[3]]})
		done = at[1]
	}
	if parsed == nil {
		return nil
	}
	return append(parsed, Part{Literal: text[done:]})
}

// Fill returns the text with its secrets in place.
func (t Text) Fill(lookup func(name string) (string, error)) (string, error) {
	var filled strings.Builder
	for _, part := range t {
		filled.WriteString(part.Literal)
		if part.Name == "" {
			continue
		}
		value, err := lookup(part.Name)
		if err != nil {
			return "", err
		}
		if part.Escape != nil {
			value = part.Escape(value)
		}
		filled.WriteString(value)
	}
	return filled.String(), nil
}

// String returns the text as the owner wrote it.
func (t Text) String() string {
	var shown strings.Builder
	for _, part := range t {
		shown.WriteString(part.Literal)
		if part.Name != "" {
			shown.WriteString(placeholder(part.Name))
		}
	}
	return shown.String()
}

func placeholder(name string) string { return "{{secret." + name + "}}" }

// Names returns the secrets that the [Text] values in a JSON-like tree name, sorted.
func Names(tree any) (names []string) {
	mapLeaves(tree, func(leaf any) any {
		text, _ := leaf.(Text)
		for _, part := range text {
			if part.Name != "" {
				names = append(names, part.Name)
			}
		}
		return leaf
	}, false)
	slices.Sort(names)
	return slices.Compact(names)
}
