package arrowipc

import (
	"bytes"
	"time"
)

// Cell returns the batch as one cell of a [FileWriter]. It is shaped like the JSON view, but keeps
// bytes, timestamps, NaN and infinities. A list of numbers without nulls is [Numbers], in place and of any length.
func (b *Batch) Cell() (cell any, err error) {
	defer catch(&err)
	var v viewer
	if b.Bare() {
		return v.typedList(b.Columns[0], 0, b.Rows), nil
	}
	return v.object(b.Columns, func(c *Column) any { return v.typedList(c, 0, b.Rows) }), nil
}

func (v *viewer) typedList(c *Column, from, to int) any {
	if t := c.field.numberType(); t != Null && c.Nulls == 0 {
		return Numbers{t, c.Buffers[1][from*t.Width() : to*t.Width()]}
	}
	v.charge(to-from, 0)
	items := make([]any, to-from)
	for i := range items {
		items[i] = v.typedItem(c, from+i)
	}
	return items
}

func (v *viewer) typedItem(c *Column, i int) any {
	if c.isNull(i) {
		return nil
	}
	switch f := c.field; f.kind {
	case kindDictionary:
		return v.typedItem(c.Dictionary, int(unsigned(c.cell(i))))
	case kindStruct:
		return v.object(c.Children, func(child *Column) any { return v.typedItem(child, i) })
	case kindFixedList:
		return v.typedList(c.Children[0], i*int(f.width), (i+1)*int(f.width))
	case kindList, kindLargeList, kindMap:
		return v.typedList(c.Children[0], int(signed(c.cell(i))), int(signed(c.cell(i+1))))
	case kindBinary, kindLargeBinary, kindFixedBinary:
		return bytes.Clone(v.bytes(c, i))
	case kindTimestamp:
		if at := moment(signed(c.cell(i)), f.scale); time.Unix(0, at.UnixNano()).Equal(at) {
			return at
		}
	case kindFloat:
		if t := f.numberType(); t != Null {
			return Numbers{t, c.Buffers[1]}.Item(i)
		}
	}
	return v.item(c, i)
}

// Item returns one number as the JSON view has it, but for NaN and the infinities, which stay what they are.
func (n Numbers) Item(i int) any {
	width := n.Type.Width()
	cell := n.Data[i*width : (i+1)*width]
	if view := (&field{kind: types[n.Type].kind, signed: n.Type.isSigned()}).scalar(cell); view != nil {
		return view
	}
	return n.Type.read(cell).real
}
