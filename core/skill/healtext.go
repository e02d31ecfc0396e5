package skill

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"agentkit/internal/yamlfile"
)

// repairedText returns the skill's file with the run's repairs, or "" if none can be written down.
func (r *run) repairedText() (text, why string) {
	doc, known := yamlfile.Written(r.skill.text), r.host.Known()
	if doc == nil {
		return "", ""
	}
	// The file's last step goes first, since an insertion moves those after it.
	repairs := slices.SortedFunc(slices.Values(r.healing.repairs), func(a, b *repair) int { return b.step.order - a.step.order })
	var reasons []string
	take := func(fix *repair, what string, edited *yamlfile.Document, err error) {
		if err == nil && edited != doc {
			if _, problems := Parse(r.skill.File, []byte(edited.Text()), known); problems.Failed() {
				err = errors.New("the skill would not load with it")
			} else {
				doc, reasons = edited, slices.Insert(reasons, 0, fmt.Sprintf("step %q: %s", fix.step.id, what))
			}
		}
		if err != nil {
			slog.Warn("a repair is not proposed", "skill", r.skill.ID, "run", r.gate.ID(), "step", fix.step.id, "why", err)
		}
	}
	for _, fix := range repairs {
		for _, key := range slices.Sorted(maps.Keys(fix.targets)) {
			edited, err := r.withTarget(doc, fix.step.at.in("params").in(key), fix.targets[key])
			take(fix, "its element was found by the "+fix.how, edited, err)
		}
		if fix.dismiss != nil {
			edited, err := r.withDismissal(doc, fix)
			take(fix, "the planner first closed what was in the way", edited, err)
		}
	}
	if reasons == nil {
		return "", ""
	}
	return doc.Text(), strings.Join(reasons, "; ")
}

// withTarget returns doc itself if it has that target already.
func (r *run) withTarget(doc *yamlfile.Document, at place, target map[string]any) (*yamlfile.Document, error) {
	old := jsonText(descend(doc.Value, at))
	if old == jsonText(target) {
		return doc, nil
	}
	if hasTemplate(old) || strings.Contains(old, "${") {
		return nil, errors.New("its target has a template or a variable, for which one run's value cannot stand")
	}
	if err := r.checkWritable(target); err != nil {
		return nil, err
	}
	return doc.Replace(at, flowText(target), blockText(target))
}

func (r *run) checkWritable(target map[string]any) error {
	if target == nil {
		return errors.New("the action's result has no locator")
	} else if jsonText(r.host.maskTree(target)) != jsonText(target) {
		return errors.New("the locator holds a secret")
	}
	return nil
}

// withDismissal puts a look and a click ahead of a step. The click is skipped if the look finds nothing.
func (r *run) withDismissal(doc *yamlfile.Document, fix *repair) (*yamlfile.Document, error) {
	if err := r.checkWritable(fix.dismiss); err != nil {
		return nil, err
	}
	// The look's fields are merged into the state, where they would replace those of an earlier step.
	names := strings.FieldsFunc(strings.ReplaceAll(doc.Text(), stateName+".", ""), func(c rune) bool { return c != '.' && c != '_' && !unicode.IsLetter(c) })
	if slices.Contains(names, "count") || slices.Contains(names, "elements") {
		return nil, errors.New("an added find would change the variables count and elements: write STEP.count and STEP.elements")
	}
	s, screen := fix.step, screenOf(fix.step.call)
	look, click := s.id+"_obstacle", s.id+"_dismiss"
	for n := 2; r.skill.reserved[look] || r.skill.reserved[click]; n++ {
		look, click = fmt.Sprint(s.id, "_obstacle_", n), fmt.Sprint(s.id, "_dismiss_", n)
	}
	when := ""
	if condition, ok := textOf(descend(doc.Value, s.at.in("if"))); ok {
		when = ", if: " + strconv.Quote(condition)
	}
	locator := maps.Clone(fix.dismiss)
	delete(locator, "alternatives")
	return doc.InsertBefore(s.at, []string{
		fmt.Sprintf("{step_id: %s%s, action: %s.find, params: {target: %s}}", look, when, screen, flowText(locator)),
		fmt.Sprintf(`{step_id: %s, if: "%s?.count == 1", action: %s.click, params: {target: %s}}`, click, look, screen, flowText(fix.dismiss)),
	})
}

// keysOf returns a target's keys in the order in which a person reads them.
func keysOf(target map[string]any) []string {
	order := []string{"role", "name", "has", "id", "within", "nth", "alternatives"}
	keys := slices.Sorted(maps.Keys(target))
	slices.SortStableFunc(keys, func(a, b string) int { return slices.Index(order, a) - slices.Index(order, b) })
	return keys
}

// flowText writes a part of a target as YAML, in which a page's text is no template or variable.
func flowText(tree any) string {
	var parts []string
	switch tree := tree.(type) {
	case map[string]any:
		for _, key := range keysOf(tree) {
			parts = append(parts, pairText(key, tree[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case []any:
		for _, item := range tree {
			parts = append(parts, flowText(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case string:
		return strconv.Quote(strings.ReplaceAll(strings.ReplaceAll(tree, "{{", `{{"{{"}}`), "${", "$${"))
	}
	return jsonText(tree)
}

func pairText(key string, value any) string {
	isWord := func(text string) bool {
		return text != "" && text != "null" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz") == ""
	}
	if role, _ := value.(string); key == "role" && isWord(role) {
		return "role: " + role
	} else if !isWord(key) {
		key = strconv.Quote(key)
	}
	return key + ": " + flowText(value)
}

func blockText(target map[string]any) (lines []string) {
	for _, key := range keysOf(target) {
		list, _ := target[key].([]any)
		if key != "alternatives" || len(list) == 0 {
			lines = append(lines, pairText(key, target[key]))
			continue
		}
		lines = append(lines, key+":")
		for _, item := range list {
			lines = append(lines, "  - "+flowText(item))
		}
	}
	return lines
}
