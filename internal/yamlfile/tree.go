package yamlfile

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"agentkit/internal/schema"
	"agentkit/internal/suggest"
)

// A node is a value as written. Aliases share the node of their anchor.
type node struct {
	line int
	// fields is not nil for a mapping, and items for a list.
	fields map[string]entry
	keys   []string
	items  []entry
	scalar any
	// problems are reported at every path that leads here.
	problems []Problem
	// size and height are those of the node with its aliases expanded.
	size   size
	height int
}

// An entry is a child, with the line of its key or its dash.
type entry struct {
	line int
	node *node
}

type size struct{ values, text int }

// value makes the JSON-like tree, and collects the problems on the way.
func (n *node) value(path []string, problems *[]Problem) any {
	for _, problem := range n.problems {
		problem.Path = slices.Concat(path, problem.Path)
		*problems = append(*problems, problem)
	}
	switch {
	case n.fields != nil:
		object := make(map[string]any, len(n.keys))
		for _, key := range n.keys {
			object[key] = n.fields[key].node.value(append(path, key), problems)
		}
		return object
	case n.items != nil:
		list := make([]any, len(n.items))
		for i, item := range n.items {
			list[i] = item.node.value(append(path, strconv.Itoa(i)), problems)
		}
		return list
	}
	return n.scalar
}

// A builder turns the parser's syntax tree into nodes. It counts what aliases
// would expand to as it meets them, so a bomb is refused before it takes memory.
type builder struct {
	env  func(string) (string, bool)
	long map[*token.Token]string
	// anchors holds nil for an anchor whose value is still being built.
	anchors map[string]*node
	total   size
	fatal   *Problem
}

func (b *builder) fail(problem *Problem) { b.fatal = cmp.Or(b.fatal, problem) }

func (b *builder) spend(line int, more size) {
	b.total.values += more.values
	b.total.text += more.text
	if b.total.values > maxValues {
		b.fail(problemf(line, "with its aliases expanded, the file has more than the limit of %d values", maxValues))
	}
	if b.total.text > maxText {
		b.fail(problemf(line, "with its aliases and variables expanded, the file is larger than the limit of %d MiB", maxText>>20))
	}
}

// build converts source, which is within depth lists and mappings. An absent
// value takes the given line.
func (b *builder) build(source ast.Node, line, depth int) *node {
	n := &node{line: line}
	if source == nil || b.fatal != nil {
		return n
	}
	if t := source.GetToken(); t.Type != token.ImplicitNullType {
		n.line = t.Position.Line
	}
	before := b.total
	switch source := source.(type) {
	case *ast.AnchorNode:
		name := b.textOf(source.Name.GetToken())
		b.anchors[name] = nil
		b.anchors[name] = b.build(source.Value, n.line, depth)
		return b.anchors[name]
	case *ast.AliasNode:
		return b.alias(b.textOf(source.Value.GetToken()), n.line, depth)
	case *ast.TagNode:
		tagged := *b.build(source.Value, n.line, depth)
		if plain, ok := tagged.scalar.(schema.Plain); ok && source.Start.Value == "!!str" {
			tagged.scalar = string(plain)
		}
		return &tagged
	case *ast.MappingNode:
		b.mapping(n, source.Values, depth)
	case *ast.MappingValueNode:
		b.mapping(n, []*ast.MappingValueNode{source}, depth)
	case *ast.SequenceNode:
		b.sequence(n, source, depth)
	case *ast.LiteralNode:
		b.scalar(n, b.textOf(source.Value.Token), false)
	case *ast.NullNode:
	default:
		t := source.GetToken()
		b.scalar(n, b.textOf(t), t.Indicator != token.QuotedScalarIndicator)
	}
	b.spend(n.line, size{values: 1 + len(n.problems)})
	n.size = size{b.total.values - before.values, b.total.text - before.text}
	if depth+n.height > maxDepth {
		b.fail(tooDeep(n.line))
	}
	return n
}

func (b *builder) alias(name string, line, depth int) *node {
	target, defined := b.anchors[name]
	switch {
	case !defined:
		hint := suggest.Hint(name, slices.Sorted(maps.Keys(b.anchors)))
		b.fail(problemf(line, "no anchor %q is defined above this alias%s; text that starts with * needs quotes", name, hint))
	case target == nil:
		b.fail(problemf(line, "the alias %q is inside its own anchor, so it would never end", name))
	case depth+target.height > maxDepth:
		b.fail(tooDeep(line))
	default:
		b.spend(line, target.size)
		return target
	}
	return &node{line: line}
}

func (b *builder) scalar(n *node, written string, plain bool) {
	text, unset := expand(written, b.env)
	b.spend(n.line, size{text: len(text)})
	slices.Sort(unset)
	for _, name := range slices.Compact(unset) {
		n.problems = append(n.problems, Problem{Line: n.line, Message: unsetMessage(name)})
	}
	switch {
	case unset != nil:
	case !plain:
		n.scalar = text
	default:
		n.scalar = schema.Plain(text)
		if inCurlyQuotes(written) {
			n.problems = append(n.problems, Problem{
				Line: n.line, Warning: true,
				Message: `curly quotes are kept as part of the text: use straight quotes (")`,
			})
		}
	}
}

func (b *builder) sequence(n *node, source *ast.SequenceNode, depth int) {
	n.items, n.height = make([]entry, len(source.Values)), 1
	for i, value := range source.Values {
		line := n.line
		if !source.IsFlowStyle && i < len(source.Entries) {
			line = source.Entries[i].Start.Position.Line
		} else if value != nil {
			line = value.GetToken().Position.Line
		}
		item := b.build(value, line, depth+1)
		n.items[i], n.height = entry{line, item}, max(n.height, item.height+1)
	}
}

func (b *builder) mapping(n *node, pairs []*ast.MappingValueNode, depth int) {
	n.fields, n.height = make(map[string]entry, len(pairs)), 1
	written := make(map[string]bool, len(pairs))
	for _, pair := range pairs {
		line := pair.Key.GetToken().Position.Line
		if t := pair.Key.GetToken(); t.Type == token.StringType && b.textOf(t) == "<<" {
			b.merge(n, b.build(pair.Value, line, depth), line)
			continue
		}
		key := b.key(pair.Key, line)
		b.spend(line, size{text: len(key)})
		value := b.build(pair.Value, line, depth+1)
		if written[key] {
			problem := problemf(line, "the key %q is already set on line %d: remove one, or check the indentation and for a missing \"-\"", key, n.fields[key].line)
			problem.Path = []string{key}
			n.problems = append(n.problems, *problem)
			continue
		}
		written[key] = true
		n.set(key, entry{line, value})
	}
}

func (n *node) set(key string, e entry) {
	if _, ok := n.fields[key]; !ok {
		n.keys = append(n.keys, key)
	}
	n.fields[key], n.height = e, max(n.height, e.node.height+1)
}

// merge adds the keys that n lacks. Those written in n later replace them.
func (b *builder) merge(n, from *node, line int) {
	sources := from.items
	if sources == nil {
		sources = []entry{{line, from}}
	}
	for _, source := range sources {
		if source.node.fields == nil {
			b.fail(problemf(line, "<< takes a mapping or a list of them, as in <<: *defaults"))
		}
		n.problems = append(n.problems, source.node.problems...)
		for _, key := range source.node.keys {
			if _, ok := n.fields[key]; !ok {
				n.set(key, source.node.fields[key])
			}
		}
	}
}

// key returns a key as written: `on` and `1` are names like any other, and
// variables are not expanded.
func (b *builder) key(source ast.Node, line int) string {
	switch source := source.(type) {
	case *ast.MappingKeyNode:
		return b.key(source.Value, line)
	case *ast.TagNode:
		return b.key(source.Value, line)
	case *ast.LiteralNode:
		return b.textOf(source.Value.Token)
	case *ast.AnchorNode:
		key := b.key(source.Value, line)
		b.anchors[b.textOf(source.Name.GetToken())] = &node{line: line, scalar: schema.Plain(key), size: size{1, len(key)}}
		return key
	case *ast.AliasNode:
		switch key := b.build(source, line, 0).scalar.(type) {
		case string:
			return key
		case schema.Plain:
			return string(key)
		}
	case ast.ScalarNode:
		return b.textOf(source.GetToken())
	}
	b.fail(problemf(line, "a key must be text, not a list or a mapping: quote a value that starts with { or ["))
	return ""
}
