package expr

import (
	"fmt"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm/runtime"
)

// fetchName is a function that no source can spell.
const fetchName = "fetch member"

// Strict returns the same expression for use as evidence: reading a member that an
// object lacks is an error, and not nil. A path that is written with ?., stands
// before ??, or is compared with nil still gives nil, and "key" in object reads no member.
func (p *Program) Strict() (*Program, error) { return p.strict() }

func (p *Program) compileStrict() (*Program, error) {
	tree, err := parser.Parse(p.source)
	if err != nil {
		return nil, err
	}
	// Children are visited first, so a member is listed before what excuses it is seen.
	required := map[*ast.MemberNode]string{}
	excuse := func(node ast.Node) {
		for member, ok := node.(*ast.MemberNode); ok; member, ok = member.Node.(*ast.MemberNode) {
			delete(required, member)
		}
	}
	walk(&tree.Node, func(node *ast.Node) {
		switch n := (*node).(type) {
		case *ast.MemberNode:
			if required[n] = quote(n.Node); n.Optional {
				excuse(n)
			}
		case *ast.ChainNode:
			excuse(n.Node)
		case *ast.CallNode:
			excuse(n.Callee)
		case *ast.BinaryNode:
			equality := n.Operator == "==" || n.Operator == "!="
			if n.Operator == "??" || equality && isNil(n.Right) {
				excuse(n.Left)
			} else if equality && isNil(n.Left) {
				excuse(n.Right)
			}
			// In a ?? b ?? c, b stands before ?? too.
			if left, ok := n.Left.(*ast.BinaryNode); ok && n.Operator == "??" && left.Operator == "??" {
				excuse(left.Right)
			}
		}
	})
	walk(&tree.Node, func(node *ast.Node) {
		if member, ok := (*node).(*ast.MemberNode); ok && required[member] != "" {
			ast.Patch(node, &ast.CallNode{
				Callee:    &ast.IdentifierNode{Value: fetchName},
				Arguments: []ast.Node{member.Node, member.Property, &ast.StringNode{Value: required[member]}},
			})
		}
	})
	config := untypedConfig(nil)
	config.Functions[fetchName] = &builtin.Function{Name: fetchName, Func: fetchMember}
	strict := *p
	strict.code, err = compiler.Compile(tree, config)
	return &strict, err
}

// fetchMember takes an owner, a key, and the owner's source.
func fetchMember(arguments ...any) (any, error) {
	owner, key := arguments[0], arguments[1]
	if fields, ok := owner.(map[string]any); ok {
		name, isText := key.(string)
		if _, found := fields[name]; !found || !isText {
			return nil, fmt.Errorf("%s has no field %q", arguments[2], fmt.Sprint(key))
		}
	}
	return runtime.Fetch(owner, key), nil
}

func isNil(node ast.Node) bool {
	_, ok := node.(*ast.NilNode)
	return ok
}

type visitor func(*ast.Node)

func (v visitor) Visit(node *ast.Node) { v(node) }

// walk visits each node after its children.
func walk(root *ast.Node, visit visitor) { ast.Walk(root, visit) }
