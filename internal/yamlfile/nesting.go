package yamlfile

import "github.com/goccy/go-yaml/token"

// nesting follows the open lists and mappings through the tokens, closely enough
// to bound their depth, their keys and their empty values.
type nesting struct {
	open []level
	// flow counts the open [ and {.
	flow int
	// start is the column at which the current key, with its anchor or tag, began.
	start int
	// waiting is the "-", ":" or "?" whose value has not begun.
	waiting *token.Token
	empty   int
}

type level struct {
	column, keys int
	// bracket is the token that opened a flow level, and nil for a block level.
	bracket *token.Token
}

func (n *nesting) add(t, previous *token.Token) *Problem {
	line, column := t.Position.Line, t.Position.Column
	first := previous == nil || previous.Position.Line != line
	if first || previous.Indicator == token.BlockStructureIndicator {
		n.start = column
	}
	n.countEmpty(t, previous, first)
	keys := 0
	switch t.Type {
	case token.SequenceStartType, token.MappingStartType:
		n.open = append(n.open, level{bracket: t})
		n.flow++
	case token.SequenceEndType, token.MappingEndType:
		if n.flow > 0 {
			n.closeBeyond(0)
			n.open = n.open[:len(n.open)-1]
			n.flow--
		}
	case token.CollectEntryType:
		keyed := n.top().bracket == nil
		n.closeBeyond(0)
		if top := n.top(); top.bracket != nil && top.bracket.Type == token.MappingStartType {
			top.keys++
			keys = top.keys + 1
			if !keyed {
				n.empty++
			}
		}
	case token.SequenceEntryType:
		n.enter(column)
	case token.MappingKeyType, token.MappingValueType:
		n.enter(n.start)
		n.top().keys++
		keys = n.top().keys
	}
	switch {
	case keys > maxKeys:
		return problemf(line, "a mapping has more than the limit of %d keys", maxKeys)
	case n.empty > maxEmpty:
		return problemf(line, "the file has more than the limit of %d empty values", maxEmpty)
	case len(n.open) > 2*maxDepth:
		// A flow mapping takes two levels here. The builder applies the exact limit.
		return tooDeep(line)
	}
	return nil
}

func (n *nesting) countEmpty(t, previous *token.Token, first bool) {
	if n.waiting != nil {
		sibling := first && t.Position.Column <= n.top().column
		listUnderKey := t.Type == token.SequenceEntryType && n.waiting.Type == token.MappingValueType && t.Position.Column == n.top().column
		switch {
		case sibling && !listUnderKey, t.Type == token.CollectEntryType, t.Type == token.SequenceEndType, t.Type == token.MappingEndType:
			n.empty++
		case t.Indicator == token.NodePropertyIndicator && t.Type != token.AliasType, previous.Type == token.AnchorType:
			return
		}
	}
	n.waiting = nil
	if t.Indicator == token.BlockStructureIndicator {
		n.waiting = t
	}
}

func (n *nesting) top() *level {
	if len(n.open) == 0 {
		return &level{}
	}
	return &n.open[len(n.open)-1]
}

// enter makes the block level at a column the innermost, opening it if need be.
func (n *nesting) enter(column int) {
	n.closeBeyond(column)
	if n.top().column < column {
		n.open = append(n.open, level{column: column})
	}
}

// closeBeyond stops at a flow level, whose column is 0.
func (n *nesting) closeBeyond(column int) {
	for n.top().column > column {
		n.open = n.open[:len(n.open)-1]
	}
}

func tooDeep(line int) *Problem {
	return problemf(line, "lists and mappings are nested deeper than the limit of %d levels", maxDepth)
}
