package skill

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"agentkit/internal/expr"
	"agentkit/internal/schema"
	"agentkit/internal/secret"
	"agentkit/internal/template"
)

func hasTemplate(text string) bool { return strings.Contains(text, "{{") }

// parseTemplates returns tree with each text that has templates parsed. The tree
// is to be of type want. Unless noSecrets is empty, it says why none may be named.
func (l *loader) parseTemplates(at place, tree any, want *schema.Schema, noSecrets string) any {
	switch tree := tree.(type) {
	case map[string]any:
		parsed := make(map[string]any, len(tree))
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			parsed[key] = l.parseTemplates(at.in(key), tree[key], fieldOf(want, key), noSecrets)
		}
		return parsed
	case []any:
		parsed := make([]any, len(tree))
		for i, item := range tree {
			parsed[i] = l.parseTemplates(at.item(i), item, itemOf(want), noSecrets)
		}
		return parsed
	}
	text, _ := textOf(tree)
	if !hasTemplate(text) || l.isFull() {
		return tree
	}
	t, err := template.Parse(text, l.visible(text))
	switch {
	case err != nil:
		l.explain(at, err)
		return tree
	case noSecrets != "" && len(t.Secrets()) > 0:
		l.errorf(at, "%s", noSecrets)
	default:
		l.checkTemplateType(at, t, text, want)
	}
	return t
}

// checkTemplateType reports a template that can never give a value of type want.
func (l *loader) checkTemplateType(at place, t *template.Template, text string, want *schema.Schema) {
	if want == nil || want.Type == "" || want.Type == "string" {
		return
	}
	gives := "string"
	if t.Whole() && len(t.Secrets()) == 0 {
		program, err := expr.Compile(unbrace(text), l.visible(text))
		if err != nil {
			return
		}
		gives = program.Schema().Type
	}
	if gives != "" && gives != want.Type && (gives != "number" || want.Type != "integer") {
		l.errorf(at, "takes the type %s, but the template gives a %s", schema.Name(want), gives)
	}
}

func fieldOf(s *schema.Schema, key string) *schema.Schema {
	if s == nil {
		return nil
	}
	if field, ok := s.Properties[key]; ok {
		return field
	}
	return s.AdditionalProperties
}

func itemOf(s *schema.Schema) *schema.Schema {
	if s == nil {
		return nil
	}
	return s.Items
}

// descend returns the part of tree at path, or nil.
func descend(tree any, path []string) any {
	for _, key := range path {
		switch parent := tree.(type) {
		case map[string]any:
			tree = parent[key]
		case []any:
			i, err := strconv.Atoi(key)
			if err != nil || i < 0 || i >= len(parent) {
				return nil
			}
			tree = parent[i]
		default:
			return nil
		}
	}
	return tree
}

func isTemplate(tree any) bool {
	_, ok := tree.(*template.Template)
	return ok
}

func holdsTemplate(tree any) bool {
	switch tree := tree.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(tree)), holdsTemplate)
	case []any:
		return slices.ContainsFunc(tree, holdsTemplate)
	}
	return isTemplate(tree)
}

// render returns a copy of tree, which is to be of type want, with its templates filled in.
func render(at place, tree any, want *schema.Schema, vars map[string]any) (_ any, err error) {
	switch tree := tree.(type) {
	case map[string]any:
		filled := make(map[string]any, len(tree))
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			if filled[key], err = render(at.in(key), tree[key], fieldOf(want, key), vars); err != nil {
				return nil, err
			}
		}
		return filled, nil
	case []any:
		filled := make([]any, len(tree))
		for i, item := range tree {
			if filled[i], err = render(at.item(i), item, itemOf(want), vars); err != nil {
				return nil, err
			}
		}
		return filled, nil
	case *template.Template:
		filled, err := renderText(tree, want, vars)
		if err != nil {
			return nil, schema.Problem{Path: at, Message: err.Error()}
		}
		return filled, nil
	}
	return tree, nil
}

// renderText keeps the type of a whole template's value, except where only text will do.
func renderText(t *template.Template, want *schema.Schema, vars map[string]any) (any, error) {
	context := template.Text
	if want != nil && want.Format == "uri" {
		context = template.URL
	}
	filled, err := t.Render(vars, context)
	if err != nil || want == nil || want.Type != "string" {
		return filled, err
	}
	switch filled.(type) {
	case string, secret.Text:
		return filled, nil
	}
	return jsonText(filled), nil
}
