package expr

import (
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
)

// ComparedWith returns the written-out texts that the expression compares with any
// of the paths, such as "event.type", by ==, != or in.
func (p *Program) ComparedWith(paths ...string) (texts []string) {
	tree, err := parser.Parse(p.source)
	if err != nil {
		return nil
	}
	collect := func(path, other ast.Node) {
		if member, ok := path.(*ast.MemberNode); !ok || !slices.Contains(paths, member.String()) {
			return
		}
		candidates := []ast.Node{other}
		if list, ok := other.(*ast.ArrayNode); ok {
			candidates = list.Nodes
		}
		for _, node := range candidates {
			if literal, ok := node.(*ast.StringNode); ok {
				texts = append(texts, literal.Value)
			}
		}
	}
	walk(&tree.Node, func(node *ast.Node) {
		if n, ok := (*node).(*ast.BinaryNode); ok && slices.Contains([]string{"==", "!=", "in"}, n.Operator) {
			collect(n.Left, n.Right)
			collect(n.Right, n.Left)
		}
	})
	return texts
}
