package learn

import (
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"agentkit/internal/schema"
	"agentkit/internal/secret"
)

// splitSecrets sets apart the secrets that the step really used.
func (t *tracer) splitSecrets(text string) (p phrase) {
	parts := secret.Parse(text)
	if !slices.ContainsFunc(parts, func(part secret.Part) bool { return slices.Contains(t.step.Secrets, part.Name) }) {
		return phrase{{text: text}}
	}
	pending := ""
	for _, part := range parts {
		if written := (secret.Text{part}).String(); !slices.Contains(t.step.Secrets, part.Name) {
			pending += written
		} else {
			p, pending = append(p, piece{text: pending}, piece{text: written, secret: part.Name}), ""
		}
	}
	return slices.DeleteFunc(append(p, piece{text: pending}), func(part piece) bool { return part.text == "" })
}

// A claim says that a token of a text came from somewhere. field may turn out nil.
type claim struct {
	token string
	field func() formula
}

// fill puts fields in place of the tokens of a text that came from the goal or from a result, the longest first.
func (t *tracer) fill(p phrase, want *schema.Schema) phrase {
	isURL := want != nil && want.Format == "uri"
	var claims []claim
	add := func(token string, field func() formula) {
		claims = append(claims, claim{token, field})
		if escaped := url.QueryEscape(token); isURL && escaped != token {
			claims = append(claims, claim{escaped, field}, claim{strings.ReplaceAll(escaped, "+", "%20"), field})
		}
	}
	take := func(src source, field func() formula) func() formula {
		return func() formula {
			f := field()
			if f != nil {
				t.taken = append(t.taken, src)
			}
			return f
		}
	}
	for _, in := range t.inputs {
		if token := spell(in.value); !tiny(token) {
			add(token, func() formula { return formula{{input: in}} })
		}
	}
	text := p.sent()
	for _, src := range t.sources {
		token := spell(src.value())
		if (isURL || strings.Contains(text, token)) && telling(src, token) && !holds(t.Goal, token) {
			add(token, take(src, src.formula))
		}
	}
	for _, span := range numerals(text) {
		for _, src := range t.sources {
			if token := text[span[0]:span[1]]; !tiny(token) && !isURL && src.near(token) {
				add(token, take(src, func() formula { return src.rounded(token) }))
			}
		}
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return len(b.token) - len(a.token) })
	for _, c := range claims {
		p = p.with(c, text, isURL)
	}
	return p
}

// telling reports whether meeting a value inside a longer text shows that it was taken from its source.
func telling(src source, token string) bool {
	if hasDigit(token) {
		return !tiny(token) && len(token) > 1
	}
	return !tiny(token) && !src.step.Changes && (utf8.RuneCountInString(token) > 3 || token != strings.ToLower(token) || strings.ContainsFunc(token, unspaced))
}

// with applies a claim to what is still literal in a phrase that spells text.
func (p phrase) with(c claim, text string, isURL bool) (filled phrase) {
	offsets, start := tokensOf(text, c.token), 0
	if isURL {
		if !strings.Contains(c.token, "/") {
			offsets = tokensOf(strings.ReplaceAll(text, "/", " "), c.token) // Here a slash makes no date.
		}
		scheme, rest, _ := strings.Cut(text, "//")
		host := len(scheme) + len("//") + strings.IndexAny(rest+"/", "/?#")
		offsets = slices.DeleteFunc(offsets, func(at int) bool { return at < host && (at > 0 || len(c.token) < host) })
	}
	var field formula
	for _, part := range p {
		end := start + len(part.text)
		for _, at := range offsets {
			if !part.literal() || at < start || at+len(c.token) > end {
				continue
			}
			if field == nil {
				if field = c.field(); field == nil {
					return p
				}
			}
			if at > start {
				filled = append(filled, piece{text: text[start:at]})
			}
			filled, start = append(filled, piece{text: c.token, field: field}), at+len(c.token)
		}
		if part.text = text[start:end]; part.text != "" || len(p) == 1 && filled == nil {
			filled = append(filled, part)
		}
		start = end
	}
	return filled
}
