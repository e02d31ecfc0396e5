package arrowipc

import (
	"slices"
	"strings"
	"time"
)

// Field is a column of a table, or a part of one. Any may hold nulls.
type Field struct {
	Name string
	Type Type
	// Children holds the fields of a Struct, or the one field of a List's items.
	Children []Field

	// negative is set once Widen has seen a number that may be below zero.
	negative bool
	// within counts the fields that Widen has made within a column.
	within int
}

// Widen changes a column's type, which starts as [Null], so that it holds cell as well as those before.
// It reports false, and leaves the column of no use, if no type within [MaxDepth] and [MaxFields] does.
// Integers that meet floats become Float64, and a Struct has every key, in order of name.
func (f *Field) Widen(cell any) bool { return f.widen(cell, 1, &f.within) }

func (f *Field) widen(cell any, depth int, fields *int) bool {
	if depth > MaxDepth || *fields >= MaxFields {
		return false
	}
	switch cell := cell.(type) {
	case nil:
		return true
	case bool:
		return f.become(Bool)
	case string:
		return f.become(Text)
	case []byte:
		return f.become(Binary)
	case time.Time:
		return f.become(Timestamp)
	case Numbers:
		return f.becomeList(depth, fields) && f.Children[0].widenNumber(cell.Type, cell.Type.isSigned())
	case []any:
		return f.becomeList(depth, fields) &&
			!slices.ContainsFunc(cell, func(item any) bool { return !f.Children[0].widen(item, depth+1, fields) })
	case map[string]any:
		return f.become(Struct) && f.widenStruct(cell, depth, fields)
	}
	q, t := quantityOf(cell)
	return t != Null && f.widenNumber(t, q.negative)
}

func (f *Field) become(t Type) bool {
	if f.Type == Null {
		f.Type = t
	}
	return f.Type == t
}

func (f *Field) becomeList(depth int, fields *int) bool {
	if f.Type == Null {
		f.Type, f.Children = List, []Field{{Name: "item"}}
		*fields++
	}
	return f.Type == List && depth < MaxDepth && *fields < MaxFields
}

func (f *Field) widenStruct(object map[string]any, depth int, fields *int) bool {
	for name, cell := range object {
		i, found := slices.BinarySearchFunc(f.Children, name, func(f Field, name string) int { return strings.Compare(f.Name, name) })
		if !found {
			f.Children = slices.Insert(f.Children, i, Field{Name: name})
			*fields++
		}
		if !f.Children[i].widen(cell, depth+1, fields) {
			return false
		}
	}
	return true
}

func (f *Field) widenNumber(t Type, negative bool) bool {
	f.negative = f.negative || negative
	switch {
	case f.become(t):
	case !f.Type.isNumber():
		return false
	case f.Type.isFloat() || t.isFloat():
		f.Type = Float64
	case f.Type == Uint64 || t == Uint64:
		f.Type = Uint64
	default:
		f.Type = Int64
	}
	return f.Type != Uint64 || !f.negative
}
