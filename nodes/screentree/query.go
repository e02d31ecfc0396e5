package screentree

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
	"agentkit/internal/schema"
	"agentkit/nodes/internal/screen"
)

type query struct {
	Target locator `json:"target" required:"true" doc:"The elements to look for"`
	Get    string  `json:"get" default:"exists" enum:"exists,count,text,value,number,checked" doc:"What to send"`
}

// locator is a screen's target without what does not last: a ref or a point.
type locator struct{ uitree.Locator }

// JSONSchema takes the screens' own, which also checks the keys under "within".
func (locator) JSONSchema() *schema.Schema {
	s := screen.Target{}.JSONSchema()
	for _, key := range []string{"ref", "x", "y"} {
		delete(s.Properties, key)
	}
	s.PropertyOrder = slices.DeleteFunc(s.PropertyOrder, func(key string) bool { return s.Properties[key] == nil })
	return s
}

func (q query) check() error {
	for l := &q.Target.Locator; l != nil; l = l.Within {
		if l.CSS != "" {
			return errors.New("css needs the page itself, and this node has only its tree; use id, role, name or text")
		}
	}
	return q.Target.Check()
}

// An answer sends what one query gives for a tree, if that is known.
type answer func(context.Context, *uitree.Tree) error

func (q query) declare(d *node.Decl, name string) answer {
	target := q.Target.String()
	switch q.Get {
	case "count":
		return output(d, name, "How many elements match "+target+".", q.count)
	case "text":
		return output(d, name, "The text of "+target+".", ofOne(q.Target.Locator, readText))
	case "value":
		return output(d, name, "The value of "+target+".", ofOne(q.Target.Locator, readValue))
	case "number":
		return output(d, name, "The number in "+target+".", ofOne(q.Target.Locator, readNumber))
	case "checked":
		return output(d, name, "Whether "+target+" is checked.", ofOne(q.Target.Locator, readChecked))
	}
	return output(d, name, "Whether "+target+" exists.", func(tree *uitree.Tree) (bool, error) {
		count, err := q.count(tree)
		return count > 0, err
	})
}

// output declares a query's output. It reads each tree once, and logs each silence once.
func output[T any](d *node.Decl, name, summary string, read func(*uitree.Tree) (T, error)) answer {
	out := node.Output[T](d, name, summary)
	var (
		last    *uitree.Tree
		value   T
		unknown error
	)
	return func(ctx context.Context, tree *uitree.Tree) error {
		if tree != last {
			wasKnown := unknown == nil
			last = tree
			if value, unknown = read(tree); unknown != nil && wasKnown {
				node.Log(ctx).Warn(fmt.Sprintf("%s is silent: %v", name, unknown))
			}
		}
		if unknown != nil {
			return nil
		}
		return out.Send(ctx, value)
	}
}

// count does not take an element for absent while the screen's content is not there to be seen.
func (q query) count(tree *uitree.Tree) (int, error) {
	found, err := tree.Find(q.Target.Locator, nil)
	if err != nil || len(found) > 0 {
		return len(found), err
	}
	root := tree.Root()
	if root.State&uitree.Busy != 0 {
		return 0, errors.New("the screen is loading")
	}
	if len(root.Children) == 1 {
		if only := tree.Node(root.Children[0]); only.Role == "alertDialog" && only.State&uitree.Modal != 0 {
			return 0, fmt.Errorf("%s hides the screen", tree.Describe(only.ID))
		}
	}
	return 0, nil
}

func ofOne[T any](target uitree.Locator, read func(*uitree.Tree, *uitree.Node) (T, error)) func(*uitree.Tree) (T, error) {
	return func(tree *uitree.Tree) (value T, err error) {
		n, err := tree.One(target, nil)
		if err != nil {
			return value, err
		}
		if value, err = read(tree, n); err != nil {
			err = fmt.Errorf("%s: %w", tree.Describe(n.ID), err)
		}
		return value, err
	}
}

func readText(tree *uitree.Tree, n *uitree.Node) (string, error) { return tree.Text(n.ID), nil }

func readValue(_ *uitree.Tree, n *uitree.Node) (string, error) {
	switch {
	case n.Role == "passwordInput":
		return "", errors.New("a password cannot be read")
	case !isField(n):
		return "", errors.New("it is no field; use get: text")
	}
	return n.Value, nil
}

func readNumber(tree *uitree.Tree, n *uitree.Node) (float64, error) {
	switch gauge := n.Role == "slider" || n.Role == "meter" || n.Role == "progressIndicator"; {
	case gauge && n.Range != nil:
		return n.Range.Now, nil
	case gauge || isField(n):
		// Never its text, which would be its label.
		return parseNumber(n.Value)
	}
	return parseNumber(tree.Text(n.ID))
}

func readChecked(_ *uitree.Tree, n *uitree.Node) (bool, error) {
	if n.State&(uitree.Checked|uitree.Unchecked) == 0 {
		return false, errors.New("it is neither checked nor unchecked")
	}
	return n.State&uitree.Checked != 0, nil
}

// isField also knows one that is empty and disabled, and so only by its role.
func isField(n *uitree.Node) bool {
	role := string(n.Role)
	return n.Value != "" || n.Actions&uitree.SetValue != 0 ||
		strings.HasSuffix(role, "Input") || strings.HasSuffix(strings.ToLower(role), "combobox") || role == "spinButton"
}
