package expr

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/file"

	"agentkit/internal/schema"
	"agentkit/internal/suggest"
)

// typeCheck finds the first mistake that the variables' schemas reveal. The
// library's checker cannot do this job, because it knows Go types, and no Go
// type is "an int or a float64".
type typeCheck struct {
	vars   map[string]*schema.Schema
	locals []local
	used   map[string]bool
	depth  int
	err    error
}

// A local is a name bound by let.
type local struct {
	name   string
	schema *schema.Schema
}

func (c *typeCheck) failf(at ast.Node, format string, args ...any) {
	if c.err == nil {
		c.err = &file.Error{Location: at.Location(), Message: fmt.Sprintf(format, args...)}
	}
}

// of returns the type of a node, or nil if it is not certain.
func (c *typeCheck) of(node ast.Node) *schema.Schema {
	if node == nil || c.err != nil {
		return nil
	}
	c.depth++
	defer func() { c.depth-- }()
	if c.depth > maxNesting {
		c.failf(node, "the expression is nested more than %d levels deep", maxNesting)
		return nil
	}
	switch n := node.(type) {
	case *ast.BoolNode:
		return boolean.schema()
	case *ast.IntegerNode, *ast.FloatNode:
		return number.schema()
	case *ast.StringNode:
		return text.schema()
	case *ast.IdentifierNode:
		return c.variable(n)
	case *ast.MemberNode:
		return c.member(n)
	case *ast.UnaryNode:
		return c.unary(n)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ConditionalNode:
		c.want(n.Cond, c.of(n.Cond), "a condition", boolean)
		return common(c.of(n.Exp1), c.of(n.Exp2))
	case *ast.BuiltinNode:
		return c.builtin(n)
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			c.failf(callee, "unknown function %q%s", callee.Value, suggest.Hint(callee.Value, builtin.Names))
		}
		c.each(n.Callee)
		c.each(n.Arguments...)
	case *ast.VariableDeclaratorNode:
		c.locals = append(c.locals, local{n.Name, c.of(n.Value)})
		defer func() { c.locals = c.locals[:len(c.locals)-1] }()
		return c.of(n.Expr)
	case *ast.SequenceNode:
		return c.each(n.Nodes...)
	case *ast.ArrayNode:
		c.each(n.Nodes...)
		return list.schema()
	case *ast.MapNode:
		c.each(n.Pairs...)
		return object.schema()
	case *ast.PairNode:
		c.each(n.Key, n.Value)
	case *ast.SliceNode:
		c.each(n.Node, n.From, n.To)
	case *ast.ChainNode:
		c.each(n.Node)
	case *ast.PredicateNode:
		c.each(n.Node)
	}
	return nil
}

// each checks the nodes, and returns the type of the last.
func (c *typeCheck) each(nodes ...ast.Node) (last *schema.Schema) {
	for _, node := range nodes {
		last = c.of(node)
	}
	return last
}

// common returns the type of a value that is one of two.
func common(a, b *schema.Schema) *schema.Schema {
	if kindOf(a) != kindOf(b) {
		return nil
	}
	return kindOf(a).schema()
}

func (c *typeCheck) variable(n *ast.IdentifierNode) *schema.Schema {
	for _, bound := range slices.Backward(c.locals) {
		if bound.name == n.Value {
			return bound.schema
		}
	}
	if s, ok := c.vars[n.Value]; ok {
		c.used[n.Value] = true
		return s
	}
	c.failf(n, "unknown variable %q%s", n.Value, c.variableHint(n.Value))
	return nil
}

func (c *typeCheck) variableHint(word string) string {
	switch strings.ToLower(word) {
	case "true", "on", "yes":
		return " (write true)"
	case "false", "off", "no":
		return " (write false)"
	case "null", "none":
		return " (write nil)"
	}
	names := slices.Sorted(maps.Keys(c.vars))
	for _, name := range names {
		if slices.Contains(schema.Fields(c.vars[name]), word) {
			return fmt.Sprintf(" (did you mean %q?)", name+"."+word)
		}
	}
	for _, bound := range c.locals {
		names = append(names, bound.name)
	}
	if meant, near := suggest.Nearest(word, names); near && CheckName(meant) != nil {
		return fmt.Sprintf(" (rename %q, which an expression cannot spell)", meant)
	}
	return suggest.Hint(word, names)
}

func (c *typeCheck) member(n *ast.MemberNode) *schema.Schema {
	owner := c.of(n.Node)
	index := c.of(n.Property)
	field, named := n.Property.(*ast.StringNode)
	switch k := kindOf(owner); {
	case k == unknown:
		return nil
	case k == list && kindOf(index) == number && owner.PrefixItems == nil:
		return owner.Items
	case !named:
		return nil
	case k != object:
		c.failf(field, "%s is %v, so it has no field %q", quote(n.Node), k, field.Value)
		return nil
	}
	if s, ok := owner.Properties[field.Value]; ok {
		return s
	}
	rest := owner.AdditionalProperties
	if len(owner.Properties) > 0 && owner.PatternProperties == nil && (rest == nil || rest.Not != nil) {
		c.failf(field, "%s has no field %q%s", quote(n.Node), field.Value, suggest.Hint(field.Value, schema.Fields(owner)))
	}
	return nil
}

func (c *typeCheck) builtin(n *ast.BuiltinNode) *schema.Schema {
	numbers := true
	for _, argument := range n.Arguments {
		s := c.of(argument)
		numbers = numbers && kindOf(s) == number
		switch n.Name {
		case "abs", "ceil", "floor", "round", "log2":
			c.want(argument, s, "the argument of "+n.Name, number)
		case "min", "max", "mean", "median":
			c.want(argument, s, "an argument of "+n.Name, number, list)
		}
	}
	if numbers && (n.Name == "min" || n.Name == "max") {
		return number.schema()
	}
	return builtinResult(n.Name).schema()
}

func (c *typeCheck) unary(n *ast.UnaryNode) *schema.Schema {
	s, role := c.of(n.Node), fmt.Sprintf("what follows %q", n.Operator)
	if n.Operator == "-" || n.Operator == "+" {
		c.want(n.Node, s, role, number)
		return s
	}
	c.want(n.Node, s, role, boolean)
	return boolean.schema()
}

func (c *typeCheck) binary(n *ast.BinaryNode) *schema.Schema {
	left, right := c.of(n.Left), c.of(n.Right)
	both := func(kinds ...kind) {
		role := fmt.Sprintf("each side of %q", n.Operator)
		c.want(n.Left, left, role, kinds...)
		c.want(n.Right, right, role, kinds...)
	}
	switch n.Operator {
	case "and", "&&", "or", "||":
		both(boolean)
	case "contains", "startsWith", "endsWith", "matches":
		both(text)
	case "in":
		c.want(n.Right, right, `what follows "in"`, list, object)
	case "==", "!=":
		c.same(n, left, right)
	case "<", "<=", ">", ">=":
		both(number, text)
		c.same(n, left, right)
	case "+":
		both(number, text)
		c.same(n, left, right)
		if kindOf(left) == text || kindOf(right) == text {
			return text.schema()
		}
		return arithmetic(left, right)
	case "-":
		both(number)
		return arithmetic(left, right)
	case "*":
		both(number)
		return common(left, right) // An untyped side may be a duration.
	case "/", "%", "**", "^":
		both(number)
		return number.schema()
	case "..":
		both(number)
		return list.schema()
	default:
		return common(left, right)
	}
	return boolean.schema()
}

// arithmetic is the type of a sum or difference. With no number on either side
// it may be one of dates.
func arithmetic(left, right *schema.Schema) *schema.Schema {
	if kindOf(left) == number || kindOf(right) == number {
		return number.schema()
	}
	return nil
}

// want refuses a node whose type is known and is none of the kinds.
func (c *typeCheck) want(node ast.Node, s *schema.Schema, role string, kinds ...kind) {
	if k := kindOf(s); k != unknown && !slices.Contains(kinds, k) {
		c.failf(node, "%s must be %v, but %s is %v%s", role, kinds[0], quote(node), k, fieldHint(node, s, kinds[0]))
	}
}

func (c *typeCheck) same(n *ast.BinaryNode, left, right *schema.Schema) {
	l, r := kindOf(left), kindOf(right)
	if l == unknown || r == unknown || l == r {
		return
	}
	hint := fieldHint(n.Left, left, r) + fieldHint(n.Right, right, l)
	if n.Operator == "+" {
		hint = " (make a number into text with string(...))"
	}
	c.failf(n, "the sides of %q differ: %s is %v, but %s is %v%s", n.Operator, quote(n.Left), l, quote(n.Right), r, hint)
}

// fieldHint points from an object to its fields of the wanted kind.
func fieldHint(node ast.Node, s *schema.Schema, wanted kind) string {
	var fields []string
	for _, name := range schema.Fields(s) {
		if kindOf(s.Properties[name]) == wanted {
			fields = append(fields, quote(node)+"."+name)
		}
	}
	if fields == nil {
		return ""
	}
	return " (use " + strings.Join(fields, " or ") + ")"
}

// quote returns the source of a short node.
func quote(node ast.Node) string {
	if source := node.String(); len(source) <= 60 {
		return source
	}
	return "this"
}
