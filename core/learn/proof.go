package learn

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"agentkit/internal/schema"
	"agentkit/internal/secret"
	"agentkit/internal/template"
	"agentkit/internal/yamlfile"
)

// gives reports whether the phrase, over the recorded results, is the value that was sent.
func (p phrase) gives(sent any, want *schema.Schema) bool {
	vars := map[string]any{}
	for _, f := range formulasIn(p) {
		f.record(vars)
	}
	got, err := render(p.String(), want, vars)
	return err == nil && same(got, sent, want)
}

// render fills in a template as the engine does, but leaves secrets as they are written.
func render(text string, want *schema.Schema, vars map[string]any) (any, error) {
	t, err := template.Parse(text, untyped(vars))
	if err != nil {
		return nil, err
	}
	context := template.Text
	if want != nil && want.Format == "uri" {
		context = template.URL
	}
	v, err := t.Render(vars, context)
	if withSecrets, ok := v.(secret.Text); ok {
		return withSecrets.String(), err
	}
	if _, isNumber := number(v); isNumber && want != nil && want.Type == "string" {
		return spell(v), err
	}
	return v, err
}

func same(got, sent any, want *schema.Schema) bool {
	a, isNumber := number(got)
	if b, ok := number(sent); ok && isNumber && spell(got) == spell(sent) {
		return a == b
	}
	if want != nil && want.Format == "uri" {
		// A query writes a space in either of two ways.
		path, query, _ := strings.Cut(spell(sent), "?")
		if gotPath, gotQuery, ok := strings.Cut(spell(got), "?"); ok && gotPath == path {
			return strings.ReplaceAll(gotQuery, "+", "%20") == strings.ReplaceAll(query, "+", "%20")
		}
	}
	return reflect.DeepEqual(got, sent)
}

// prove reads the text back. With its default inputs and the recorded results, every
// condition must hold, and every step and check must send what was sent.
func (d *draft) prove(text []byte) error {
	doc, _ := yamlfile.Parse(text)
	if doc == nil {
		return errors.New("it cannot be read")
	}
	vars := map[string]any{}
	inputs, _ := at(doc.Value, "inputs").(map[string]any)
	for name := range inputs {
		vars[name] = resolved(at(inputs, name, "default"))
	}
	workflow, _ := at(doc.Value, "workflow").([]any)
	criteria, _ := at(doc.Value, "success_criteria").([]any)
	entries := slices.Concat(workflow, criteria)
	for i, s := range slices.Concat(d.steps, d.checks) {
		label := "step " + s.id
		if s.keys != nil {
			label, vars["result"] = fmt.Sprintf("criterion %d", i-len(d.steps)+1), s.Result
		}
		if err := s.prove(resolved(entries[i]), vars); err != nil {
			return fmt.Errorf("%s: %w", label, err)
		}
		vars[s.id] = s.Result
	}
	return nil
}

func (s *step) prove(entry any, vars map[string]any) error {
	tests := []any{at(entry, "if")}
	if s.Action == "core.assert" {
		tests = append(tests, at(entry, "params", "that"))
	}
	if _, isTest := s.keys["condition"].(formula); isTest && s.keys["type"] != "data_extracted" && (s.Action == "" || s.Result != nil) {
		tests = append(tests, at(entry, "condition"))
	}
	for _, test := range tests {
		if source, ok := test.(string); ok {
			if v, err := evaluate(source, vars); err != nil {
				return fmt.Errorf("%.200q: %w", source, err)
			} else if v != true {
				return fmt.Errorf("%.200q is not true of what was read", source)
			}
		}
	}
	params := at(entry, "params")
	if s.keys["type"] == "element_exists" {
		params = at(entry, "condition")
	}
	for _, key := range sortedKeys(s.Params) {
		if _, isCode := s.written[key].(formula); isCode {
			continue
		}
		written := at(params, key)
		if key == chainKey && s.screen {
			written = at(entry, key)
		}
		if err := s.proveValue(written, s.Params[key], fieldOf(s.schema, key), vars); err != nil {
			return fmt.Errorf("%.40q: %w", key, err)
		}
	}
	return nil
}

func (s *step) proveValue(written, sent any, want *schema.Schema, vars map[string]any) (err error) {
	switch tree := written.(type) {
	case map[string]any:
		if object, ok := sent.(map[string]any); ok && slices.Equal(sortedKeys(tree), sortedKeys(object)) {
			for key := range tree {
				err = errors.Join(err, s.proveValue(tree[key], object[key], fieldOf(want, key), vars))
			}
			return err
		}
	case []any:
		if list, ok := sent.([]any); ok && len(list) == len(tree) {
			for i := range tree {
				err = errors.Join(err, s.proveValue(tree[i], list[i], fieldOf(want, ""), vars))
			}
			return err
		}
	case string:
		if written, err = render(tree, want, vars); err != nil {
			return err
		}
		if text, ok := sent.(string); ok && s.Secrets != nil {
			sent, _ = secret.Show(secret.Find(text)) // This evens out the spaces within braces.
		}
	}
	if !same(written, sent, want) {
		return fmt.Errorf("it gives %.80q, but %.80q was sent", flow(written), flow(sent))
	}
	return nil
}

// resolved returns a tree of a YAML file with the types that its plain scalars have.
func resolved(tree any) any {
	tree, _ = plain(rebuild(tree, "", nil, func(_ string, v any, _ *schema.Schema) any {
		if scalar, ok := v.(schema.Plain); ok {
			return scalar.Resolve()
		}
		return nil
	}))
	return tree
}
