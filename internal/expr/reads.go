package expr

import (
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
)

// Reads returns the values that the expression names, by their paths, such as "read.celsius".
// A path ends where its next part would have to be computed. One that leads nowhere gives nil.
func (p *Program) Reads(vars map[string]any) map[string]any {
	values := map[string]any{}
	for text, path := range p.paths() {
		var v any = vars
		for _, key := range path {
			v = member(v, key)
		}
		values[text] = v
	}
	return values
}

func member(owner, key any) any {
	switch key := key.(type) {
	case string:
		fields, _ := owner.(map[string]any)
		return fields[key]
	case int:
		if items, _ := owner.([]any); key < len(items) {
			return items[key]
		}
	}
	return nil
}

// findPaths returns the keys and indexes of each path, by its text.
func (p *Program) findPaths() map[string][]any {
	tree, err := parser.Parse(p.source)
	if err != nil {
		return nil
	}
	// Children are visited first, so a member takes the place of its owner.
	longest := map[ast.Node][]any{}
	walk(&tree.Node, func(node *ast.Node) {
		switch n := (*node).(type) {
		case *ast.IdentifierNode:
			if slices.Contains(p.uses, n.Value) {
				longest[n] = []any{n.Value}
			}
		case *ast.MemberNode:
			var key any
			switch property := n.Property.(type) {
			case *ast.StringNode:
				key = property.Value
			case *ast.IntegerNode:
				key = property.Value
			}
			if path := longest[n.Node]; path != nil && key != nil {
				delete(longest, n.Node)
				longest[n] = append(path, key)
			}
		}
	})
	paths := map[string][]any{}
	for node, path := range longest {
		paths[node.String()] = path
	}
	return paths
}
