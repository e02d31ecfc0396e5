package learn

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"agentkit/internal/schema"
)

// lineWidth is where a mapping goes from one line to several.
const lineWidth = 110

// document writes the skill. A YAML library would choose neither the layout nor the escapes that it needs.
func (d *draft) document(warnings []string) []byte {
	var out strings.Builder
	for _, warning := range warnings {
		printable := strings.FieldsFunc(warning, func(r rune) bool { return !unicode.IsPrint(r) })
		out.WriteString("# Note: " + strings.Join(printable, " ") + "\n")
	}
	put := func(key string, v any) { writeKey(&out, "", "", key, v) }
	put("schema_version", "1.1")
	put("skill_id", d.ID)
	put("name", sentence(strings.NewReplacer("-", " ", "_", " ").Replace(d.ID)))
	if d.Goal != "" {
		put("description", d.Goal)
	}
	put("accepted", false)
	put("heal", true)
	if keywords := d.keywords(); keywords != nil {
		put("trigger", map[string]any{"type": "manual", "keywords": keywords})
	}
	heading := "inputs:\n"
	for _, in := range d.inputs {
		if in.used {
			out.WriteString(heading)
			writeKey(&out, "  ", "  ", in.name, map[string]any{"default": in.value})
			heading = ""
		}
	}
	out.WriteString("\nworkflow:\n")
	for _, s := range d.steps {
		writeEntry(&out, s, map[string]any{"step_id": s.id, "name": s.title, "action": s.Action, "params": s.written})
	}
	if len(d.checks) > 0 {
		out.WriteString("\nsuccess_criteria:\n")
	}
	for _, c := range d.checks {
		keys := maps.Clone(c.keys)
		if condition, ok := keys["condition"].(map[string]any); ok && keys["type"] == "element_exists" {
			condition["target"] = c.written["target"]
		} else {
			keys["params"] = c.written
		}
		writeEntry(&out, c, keys)
	}
	return []byte(out.String())
}

func writeEntry(out *strings.Builder, s *step, keys map[string]any) {
	params := maps.Clone(s.written)
	if chain := s.Params[chainKey]; chain != nil && s.screen {
		keys[chainKey] = chain
		delete(params, chainKey)
	}
	if condition := s.condition(); condition != nil {
		keys["if"] = condition
	}
	if len(params) == 0 {
		delete(keys, "params")
	} else if keys["params"] != nil {
		keys["params"] = params
	}
	lead := "  - "
	for _, key := range ordered(keys) {
		writeKey(out, lead, "    ", key, keys[key])
		lead = "    "
	}
}

// writeKey writes a key after lead, and any further lines under indent.
func writeKey(out *strings.Builder, lead, indent, key string, v any) {
	line := lead + scalar(key, true) + ":"
	inline := flow(v)
	if text, isText := textOf(v); isText {
		inline = scalar(escapeVariables(text), false)
	}
	object, _ := v.(map[string]any)
	list, _ := v.([]any)
	// A target stays on one line, unless it has alternatives.
	isLocator := (key == "target" || key == "to") && object["alternatives"] == nil
	if len(line)+len(inline) < lineWidth || len(object)+len(list) == 0 || isLocator {
		fmt.Fprintf(out, "%s %s\n", line, inline)
		return
	}
	out.WriteString(line + "\n")
	for _, item := range list {
		fmt.Fprintf(out, "%s  - %s\n", indent, flow(item))
	}
	for _, key := range ordered(object) {
		writeKey(out, indent+"  ", indent+"  ", key, object[key])
	}
}

// ordered returns the keys as a person would write them.
func ordered(object map[string]any) []string {
	const order = " step_id type node role name description if action params target to text contains regex has id css within nth that * condition alternatives "
	rank := func(key string) int {
		if i := strings.Index(order, " "+key+" "); i >= 0 {
			return i
		}
		return strings.Index(order, "*")
	}
	return slices.SortedStableFunc(slices.Values(sortedKeys(object)), func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
}

func textOf(v any) (text string, ok bool) {
	if written, ok := v.(fmt.Stringer); ok {
		return written.String(), true
	}
	text, ok = v.(string)
	return text, ok
}

// escapeVariables keeps the loader from filling in ${NAME}, which it does in values but not in keys.
func escapeVariables(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// flow writes a value on one line.
func flow(v any) string {
	if text, isText := textOf(v); isText {
		return scalar(escapeVariables(text), true)
	}
	var parts []string
	switch v := v.(type) {
	case nil:
		return "null"
	case float64:
		if len(spell(v)) > 18 {
			return strconv.FormatFloat(v, 'e', -1, 64)
		}
		return spell(v)
	case map[string]any:
		for _, key := range ordered(v) {
			parts = append(parts, scalar(key, true)+": "+flow(v[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case []any:
		for _, item := range v {
			parts = append(parts, flow(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return fmt.Sprint(v)
}

// scalar leaves out the quotes only where text cannot be read as anything else.
func scalar(text string, inFlow bool) string {
	marks := " _-./"
	if !inFlow {
		marks += `,()[]<>=!&|+*?"@;`
	}
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(marks, r)
	}
	_, isText := schema.Plain(text).Resolve().(string)
	isFlag := slices.Contains([]string{"on", "off", "yes", "no", "true", "false", "null"}, strings.ToLower(text))
	spaced := strings.HasSuffix(text, " ") || strings.Contains(text, "  ") || strings.Contains(text, " -") || strings.Contains(text, " ?") || strings.Contains(text, "<<") || strings.Contains(text, "...")
	switch {
	case isText && !isFlag && !spaced && strings.IndexFunc(text, unicode.IsLetter) == 0 && !strings.ContainsFunc(text, odd):
		return text
	case strings.ContainsAny(text, `"\`) && !strings.ContainsFunc(text, func(r rune) bool { return r == '\'' || !unicode.IsPrint(r) }):
		return "'" + text + "'"
	}
	return quote(text)
}
