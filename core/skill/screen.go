package skill

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"agentkit/core/gate"
	"agentkit/internal/schema"
	"agentkit/internal/suggest"
)

// domAction is another name for the find of the flow's browser.
const domAction = "perception.dom"

// realAction returns the action that a name in the file stands for.
func (l *loader) realAction(at place, name string) (action string, ok bool) {
	if _, shadowed := l.known.Kinds["perception"]; name != domAction || shadowed {
		return name, true
	}
	var browsers []string
	for id, kind := range l.known.Kinds {
		if kind == "browser" {
			browsers = append(browsers, id)
		}
	}
	slices.Sort(browsers)
	switch len(browsers) {
	case 0:
		l.errorf(at, "%s is the find of a browser, and the flow has no node of kind browser", domAction)
	case 1:
		return browsers[0] + ".find", true
	default:
		l.errorf(at, "%s is the find of a browser, and the flow has several: write %s.find", domAction, strings.Join(browsers, ".find or "))
	}
	return name, false
}

// screens names the nodes that offer a screen's actions, whatever their kind.
func (l *loader) screens() (ids []string) {
	for _, action := range l.known.Actions {
		if id, ok := strings.CutSuffix(action.Name, ".find"); ok {
			if _, ok := findAction(l.known.Actions, id+".snapshot"); ok {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// readElement returns the find that an element_exists criterion is short for.
func (l *loader) readElement(entry place, keys map[string]any, spec callSpec) *call {
	at := entry.in("condition")
	condition, ok := keys["condition"].(map[string]any)
	if !ok {
		l.errorf(at, "expected the element, as in {node: browser, target: {role: button, name: Save}}")
		return nil
	}
	id, screens := decode[elementSpec](l, at, condition).Node, l.screens()
	switch {
	case slices.Contains(screens, id) || slices.Contains(l.known.Unchecked, id):
	case id != "":
		l.errorf(at.in("node"), "the flow has no screen %s%s", quoteID(id), suggest.Hint(id, screens))
		return nil
	case len(screens) == 1:
		id = screens[0]
	case len(screens) == 0:
		l.errorf(at, "the flow has no screen to look at: add a node such as {id: browser, kind: browser}")
		return nil
	default:
		l.errorf(at.in("node"), "required, since the flow has several screens: %s", strings.Join(screens, ", "))
		return nil
	}
	spec.Action = id + ".find"
	c, _ := l.beginCall(entry, keys, spec)
	if target, given := condition["target"]; given {
		l.readParams(at, c, map[string]any{"target": target, "limit": schema.Plain("1")}, c.paramSchema != nil)
	}
	if condition[chainKey] != nil {
		l.refuse(entry, keys, "the condition has it too: keep one of the two", chainKey)
		l.readChain(at, condition, c)
	} else {
		l.readChain(entry, keys, c)
	}
	return c
}

// weighElements reads the result of a find. One element is proof even if the list
// was cut, but none is proof of absence only if it was not.
func weighElements(action string, result json.RawMessage) outcome {
	var found struct {
		Elements  *[]json.RawMessage `json:"elements"`
		Truncated bool               `json:"truncated"`
	}
	switch err := json.Unmarshal(result, &found); {
	case err != nil || found.Elements == nil:
		return undecided("the result of %s has no list of elements", action)
	case len(*found.Elements) > 0:
		return outcome{verdict: gate.Pass}
	case found.Truncated:
		return undecided("the result of %s is truncated", action)
	}
	return outcome{verdict: gate.Fail, reason: fmt.Sprintf("%s found no such element", action)}
}

// unproven reports whether a result is that of a wait for something to be gone, on a picture's word alone.
func unproven(action string, result json.RawMessage) bool {
	var wait struct {
		Perception string `json:"perception"`
		Truncated  bool   `json:"truncated"`
	}
	return strings.HasSuffix(action, ".wait") && json.Unmarshal(result, &wait) == nil && wait.Truncated && wait.Perception != ""
}
