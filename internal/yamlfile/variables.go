package yamlfile

import (
	"fmt"
	"strings"
)

// A reference is ${name} or ${name:-fallback}.
type reference struct {
	name, fallback string
	hasFallback    bool
	// length is that of the whole reference, in bytes.
	length int
}

// cutReference reads the reference that text starts with. Other shell forms,
// such as ${name%suffix} and ${a:-${b}}, are not references.
func cutReference(text string) (reference, bool) {
	body, ok := strings.CutPrefix(text, "${")
	if !ok {
		return reference{}, false
	}
	end := strings.IndexAny(body, "{}\n")
	if end < 0 || body[end] != '}' {
		return reference{}, false
	}
	r := reference{length: len("${}") + end}
	r.name, r.fallback, r.hasFallback = strings.Cut(body[:end], ":-")
	for i, c := range r.name {
		letter := c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !letter && (i == 0 || c < '0' || c > '9') {
			return reference{}, false
		}
	}
	return r, r.name != ""
}

// expand replaces the references in text, in one pass. It gives up, with what it
// has so far, once that is longer than maxText.
func expand(text string, env func(string) (string, bool)) (expanded string, unset []string) {
	if !strings.Contains(text, "${") {
		return text, nil
	}
	var out strings.Builder
	for text != "" && out.Len() <= maxText {
		if rest, ok := strings.CutPrefix(text, "$${"); ok {
			out.WriteString("${")
			text = rest
			continue
		}
		r, ok := cutReference(text)
		if !ok {
			out.WriteByte(text[0])
			text = text[1:]
			continue
		}
		value, set := env(r.name)
		if value == "" && r.hasFallback {
			value = r.fallback
		} else if !set {
			unset = append(unset, r.name)
		}
		out.WriteString(value)
		text = text[r.length:]
	}
	return out.String(), unset
}

func unsetMessage(name string) string {
	return fmt.Sprintf("the environment variable %[1]s is not set: set it, give a default as in ${%[1]s:-value}, or write $${%[1]s} to keep the text", name)
}
