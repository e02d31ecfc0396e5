package learn

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"agentkit/internal/schema"
)

// A tracer finds where the values of one step came from.
type tracer struct {
	*draft
	step *step
	// sources are the values that it may have taken, the likeliest first.
	sources []source
	// taken are those that it did.
	taken []source
}

// traceValues writes every step's parameters in terms of inputs and earlier results.
func (d *draft) traceValues() {
	for _, s := range slices.Clone(d.steps) {
		if s.written != nil {
			continue // It was added, and came written.
		}
		t := d.trace(s, d.sourcesFor(s))
		if s.is("type") && !s.dead && d.readFromSnapshot(s) {
			t = d.trace(s, d.sourcesFor(s))
		}
		if !s.dead {
			d.sent = slices.Concat(t.taken, d.sent[:min(len(d.sent), maxFragments)])
		}
	}
}

func (d *draft) trace(s *step, sources []source) *tracer {
	t := &tracer{draft: d, step: s, sources: sources}
	s.written = map[string]any{}
	for _, key := range sortedKeys(s.Params) {
		v := s.Params[key]
		source, isText := v.(string)
		switch target, isObject := v.(map[string]any); {
		case isText && s.node == "core" && slices.Contains([]string{"that", "until", "fail_on"}, key):
			s.written[key] = d.parse(source, s, nil)
		case isText && s.Action == "core.wait" && key == "since" && d.stepNamed(source) != nil:
			s.written[key] = formula{{step: d.stepNamed(source)}}
		case isObject && isTarget(s, key):
			s.written[key] = t.target(target)
		case isSetting(s, key):
			s.written[key] = literal(v)
		default:
			s.written[key] = t.value(key, v, fieldOf(s.schema, key))
		}
	}
	return t
}

// isSetting reports whether a parameter says how to act and not with what. A value filled into a script would be code.
func isSetting(s *step, key string) bool {
	return key == "timeout" || s.Action == "core.skill" && key == "skill" ||
		s.screen && slices.Contains([]string{"limit", "offset", "count", "pages", "max_bytes", "key", "button", "direction", "as", "script", "append", "gone", "accept"}, key)
}

func fieldOf(s *schema.Schema, key string) *schema.Schema {
	if s == nil {
		return nil
	}
	if s.Type == "array" {
		return s.Items
	}
	return cmp.Or(s.Properties[key], s.AdditionalProperties)
}

// sourcesFor lists what earlier steps gave, without what the task itself had put there.
func (d *draft) sourcesFor(s *step) (sources []source) {
	if len(s.Params) == 0 {
		return nil
	}
	earlier := d.steps[:slices.Index(d.steps, s)]
	looked := 0
	for i, from := range slices.Backward(earlier) {
		if len(from.offers()) == 0 {
			continue
		}
		if looked++; looked > maxLookBack {
			break
		}
		if from.news == nil {
			from.news = slices.DeleteFunc(slices.Clone(from.offers()), func(src source) bool { return echoes(src, earlier[max(0, i-maxLookBack):i+1]) })
		}
		sources = append(sources, from.news...)
	}
	// A dead end is revived only for a value that is nowhere else.
	rank := func(src source) (n int) {
		if src.step.dead {
			n += 2
		}
		if src.part != "" {
			n++
		}
		return n
	}
	slices.SortStableFunc(sources, func(a, b source) int { return rank(a) - rank(b) })
	return sources
}

func echoes(src source, before []*step) bool {
	text := spell(src.value())
	return text != "" && slices.ContainsFunc(before, func(s *step) bool {
		if !s.Changes || s.node != src.step.node {
			return false
		}
		for key, sent := range s.Params {
			if !isSetting(s, key) && (spell(sent) == text || key == "text" && tokensOf(spell(sent), text) != nil) {
				return true
			}
		}
		return false
	})
}

// literal returns a tree in which all text is only text.
func literal(tree any) any {
	return rebuild(tree, "", nil, func(_ string, v any, _ *schema.Schema) any {
		if text, ok := v.(string); ok {
			return phrase{{text: text}}
		}
		return nil
	})
}

// rebuild copies a tree. Where change gives anything but nil, that stands for the whole part.
func rebuild(tree any, key string, want *schema.Schema, change func(key string, v any, want *schema.Schema) any) any {
	if changed := change(key, tree, want); changed != nil {
		return changed
	}
	switch tree := tree.(type) {
	case map[string]any:
		object := make(map[string]any, len(tree))
		for _, key := range sortedKeys(tree) {
			object[key] = rebuild(tree[key], key, fieldOf(want, key), change)
		}
		return object
	case []any:
		list := make([]any, len(tree))
		for i, item := range tree {
			list[i] = rebuild(item, key, fieldOf(want, key), change)
		}
		return list
	}
	return tree
}

func (t *tracer) value(key string, tree any, want *schema.Schema) any {
	return rebuild(tree, key, want, func(key string, v any, want *schema.Schema) any {
		text, isText := v.(string)
		if f := t.whole(key, v, want); f != nil {
			if _, givesText := f.recorded().(string); isText && !givesText && (want == nil || want.Type != "string") {
				f = f.within("string(", ")")
			}
			if p := (phrase{{text: text, field: f}}); p.gives(v, want) {
				return p
			}
		}
		if !isText {
			return nil
		}
		// An address takes no field in its host, and would encode the field that stands for two braces.
		plainText := t.splitSecrets(text)
		if len(plainText) > 1 || plainText[0].secret != "" {
			v = plainText.sent()
		}
		for _, p := range []phrase{t.fill(plainText, want), plainText, {{text: text, field: code(quote(text))}}} {
			if p.gives(v, want) {
				return p
			}
		}
		return plainText
	})
}

// whole returns an expression for all of a value, or nil.
func (t *tracer) whole(key string, v any, want *schema.Schema) formula {
	if in := t.inputFor(v, key); in != nil {
		return in.as(v)
	}
	if want != nil && want.Enum != nil || strings.Contains(spell(v), "{{secret.") && t.step.Secrets != nil {
		return nil
	}
	_, isNumber := number(v)
	_, isObject := v.(map[string]any)
	list, _ := v.([]any)
	for _, src := range t.sources {
		var f formula
		switch text := spell(v); {
		case isObject || len(list) > 1:
			if reflect.DeepEqual(src.value(), v) && reflect.ValueOf(v).Len() > 1 {
				f = src.path
			}
		case key == "tab" && src.key == key && src.part == "" && reflect.DeepEqual(src.whole, v):
			f = src.path
		case text == "" || tiny(text) || text != spell(src.value()) || holds(t.Goal, text):
		case isNumber:
			f = src.asNumber()
		default:
			f = src.formula()
		}
		if f != nil {
			t.taken = append(t.taken, src)
			return f
		}
	}
	if isNumber && !tiny(spell(v)) {
		for _, src := range t.sources {
			if f := src.rounded(spell(v)); f != nil {
				t.taken = append(t.taken, src)
				return f
			}
		}
	}
	return nil
}
