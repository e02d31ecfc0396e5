package arrowipc

import (
	"fmt"
	"strings"
	"time"
)

// maxBatch bounds the memory of a batch, which nulls can make far larger than its cells.
const maxBatch = 1 << 30

// cells gathers the values of one field for a batch.
type cells struct {
	Field
	length, nulls           int
	validity, offsets, data []byte
	children                []*cells
	// size is roughly the bytes of the whole batch.
	size *int64
}

func newCells(fields []Field, size *int64) []*cells {
	all := make([]*cells, len(fields))
	for i, f := range fields {
		all[i] = &cells{Field: f, offsets: make([]byte, 4), children: newCells(f.Children, size), size: size}
	}
	return all
}

func (c *cells) charge(size int64) {
	if *c.size += size; *c.size > maxBatch {
		refuse("the row is over the limit of %d MiB", maxBatch>>20)
	}
}

func appendBit(bitmap []byte, i int, set bool) []byte {
	if i%8 == 0 {
		bitmap = append(bitmap, 0)
	}
	if set {
		bitmap[i/8] |= 1 << (i % 8)
	}
	return bitmap
}

func (c *cells) add(cell any) {
	c.charge(8)
	if cell == nil {
		c.addNull()
	} else if !c.addValue(cell) {
		refuse("%s does not fit %.80q, which is of type %s", describe(cell), c.Name, c.Type)
	}
	switch c.Type {
	case Text, Binary:
		c.offsets = le.AppendUint32(c.offsets, uint32(len(c.data)))
	case List:
		c.offsets = le.AppendUint32(c.offsets, uint32(c.children[0].length))
	}
	c.validity = appendBit(c.validity, c.length, cell != nil)
	c.length++
}

func (c *cells) addNull() {
	c.nulls++
	switch c.Type {
	case Bool:
		c.data = appendBit(c.data, c.length, false)
	case Struct:
		c.addStruct(nil)
	default:
		c.data = append(c.data, make([]byte, c.Type.Width())...)
	}
}

func (c *cells) addValue(cell any) (fits bool) {
	switch cell := cell.(type) {
	case bool:
		c.data = appendBit(c.data, c.length, cell)
		return c.Type == Bool
	case string:
		c.charge(int64(len(cell)))
		c.data = append(c.data, strings.ToValidUTF8(cell, "\uFFFD")...)
		return c.Type == Text
	case []byte:
		c.charge(int64(len(cell)))
		c.data = append(c.data, cell...)
		return c.Type == Binary
	case time.Time:
		c.data = le.AppendUint64(c.data, uint64(cell.UnixNano()))
		return c.Type == Timestamp && time.Unix(0, cell.UnixNano()).Equal(cell)
	case Numbers:
		return c.Type == List && c.children[0].addNumbers(cell)
	case []any:
		for i := 0; c.Type == List && i < len(cell); i++ {
			c.children[0].add(cell[i])
		}
		return c.Type == List
	case map[string]any:
		return c.Type == Struct && c.addStruct(cell)
	}
	if q, t := quantityOf(cell); t != Null && c.Type.isNumber() {
		c.data, fits = c.Type.append(c.data, q)
	}
	return fits
}

func (c *cells) addStruct(object map[string]any) (fits bool) {
	taken := 0
	for _, child := range c.children {
		cell, present := object[child.Name]
		if child.add(cell); present {
			taken++
		}
	}
	return taken == len(object)
}

func (c *cells) addNumbers(n Numbers) (fits bool) {
	if !c.Type.isNumber() {
		return false
	}
	c.charge(int64(n.Len()) * int64(c.Type.Width()))
	var err error
	if c.data, err = n.appendAs(c.data, c.Type); err != nil {
		panic(refusal{err})
	}
	for end := c.length + n.Len(); c.length < end; {
		if c.length%8 == 0 && end-c.length >= 8 {
			c.validity, c.length = append(c.validity, 0xff), c.length+8
		} else {
			c.validity, c.length = appendBit(c.validity, c.length, true), c.length+1
		}
	}
	return true
}

// buffers returns those of the field itself, in the format's order.
func (c *cells) buffers() [][]byte {
	var validity []byte
	if c.nulls > 0 {
		validity = c.validity
	}
	switch c.Type {
	case Null:
		return nil
	case Struct:
		return [][]byte{validity}
	case List:
		return [][]byte{validity, c.offsets}
	case Text, Binary:
		return [][]byte{validity, c.offsets, c.data}
	}
	return [][]byte{validity, c.data}
}

func (c *cells) reset() {
	c.length, c.nulls, c.validity, c.offsets, c.data = 0, 0, c.validity[:0], c.offsets[:4], c.data[:0]
}

// walk visits each field before those within it.
func walk(all []*cells, visit func(*cells)) {
	for _, c := range all {
		visit(c)
		walk(c.children, visit)
	}
}

// describe names a cell in an error.
func describe(cell any) string {
	switch cell := cell.(type) {
	case nil:
		return "null"
	case string:
		return fmt.Sprintf("%.40q", cell)
	case []byte:
		return "bytes"
	case []any, Numbers:
		return "a list"
	case map[string]any:
		return "an object"
	}
	return fmt.Sprint(cell)
}
