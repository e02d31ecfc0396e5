package arrowipc

import (
	"math"
	"math/bits"
)

// alignment is the least that the format allows between buffers.
const alignment = 8

// Column is an array, in Arrow's columnar layout.
type Column struct {
	Length, Nulls int
	// Buffers starts with the validity bitmap, which is nil if there are no nulls.
	Buffers  [][]byte
	Children []*Column
	// Dictionary holds the values of a dictionary-encoded column.
	Dictionary *Column

	field *field
}

// bodyReader hands out a batch's field nodes and buffers, in the schema's order.
type bodyReader struct {
	nodes, buffers, body []byte
	// unclaimed keeps buffers that overlap from multiplying the work of checking them.
	unclaimed    int64
	dictionaries map[int64]*Column
}

func readBatch(t table, body []byte, fields []*field, dictionaries map[int64]*Column) *Batch {
	if t.child(3).data != nil {
		refuse("compressed Arrow data is not supported; send it uncompressed")
	}
	r := bodyReader{body: body, unclaimed: int64(len(body)), dictionaries: dictionaries}
	r.nodes, _ = t.vector(1, 16)
	r.buffers, _ = t.vector(2, 16)
	batch := &Batch{Rows: r.length(t.number(0, 8, 0))}
	for _, f := range fields {
		c := r.column(f)
		if c.Length != batch.Rows {
			damaged("column %.80q has %d items in a batch of %d rows", f.name, c.Length, batch.Rows)
		}
		batch.Columns = append(batch.Columns, c)
	}
	return batch
}

// length bounds even the types that need no bytes, such as null, by the size of the
// body, and keeps a length within an int on every target.
func (r *bodyReader) length(n int64) int {
	if n < 0 || n > min(max(8*int64(len(r.body)), MaxValues), math.MaxInt32-8) {
		damaged("it claims %d items in %d bytes", n, len(r.body))
	}
	return int(n)
}

// takePair takes a FieldNode or a Buffer, which are each two numbers, off a list.
func takePair(list *[]byte) (first, second int64) {
	pair := cut(*list, 0, 16)
	*list = (*list)[16:]
	return signed(pair[:8]), signed(pair[8:])
}

func (r *bodyReader) buffer() []byte {
	offset, size := takePair(&r.buffers)
	buffer := cut(r.body, offset, size)
	if r.unclaimed -= size; r.unclaimed < 0 || size > 0 && offset%alignment != 0 {
		damaged("its buffers overlap, or are not aligned")
	}
	return buffer
}

func (r *bodyReader) column(f *field) *Column {
	claimed, nulls := takePair(&r.nodes)
	c := &Column{field: f, Length: r.length(claimed), Nulls: r.length(nulls), Buffers: [][]byte{nil}}
	if f.kind == kindNull {
		c.Nulls = c.Length
		return c
	}
	if validity := r.buffer(); c.Nulls > 0 {
		c.Buffers[0] = cut(validity, 0, (claimed+7)/8)
		c.checkNulls()
	}
	switch f.kind {
	case kindStruct:
		r.children(c, claimed)
	case kindFixedList:
		r.children(c, claimed*f.width)
	case kindList, kindLargeList, kindMap:
		r.children(c, r.offsets(c))
	case kindBinary, kindText, kindLargeBinary, kindLargeText:
		end := r.offsets(c)
		c.Buffers = append(c.Buffers, cut(r.buffer(), 0, end))
	case kindBool:
		c.Buffers = append(c.Buffers, cut(r.buffer(), 0, (claimed+7)/8))
	default:
		c.Buffers = append(c.Buffers, cut(r.buffer(), 0, claimed*f.width))
	}
	if f.kind == kindDictionary {
		c.Dictionary = r.dictionaries[f.dictionary]
		c.checkIndices()
	}
	return c
}

func (r *bodyReader) children(c *Column, least int64) {
	for _, f := range c.field.children {
		child := r.column(f)
		if int64(child.Length) < least {
			damaged("column %.80q needs %d items of its child, which has %d", c.field.name, least, child.Length)
		}
		c.Children = append(c.Children, child)
	}
}

// offsets reads the offsets of c, and returns the last.
func (r *bodyReader) offsets(c *Column) (end int64) {
	buffer := r.buffer()
	if c.Length == 0 {
		buffer = make([]byte, alignment) // a writer may leave the one offset out
	}
	c.Buffers = append(c.Buffers, cut(buffer, 0, (int64(c.Length)+1)*c.field.width))
	for i := range c.Length + 1 {
		offset := signed(c.cell(i))
		if offset < end {
			damaged("the offsets of column %.80q go backwards", c.field.name)
		}
		end = offset
	}
	return end
}

func (c *Column) checkNulls() {
	valid := 0
	for i, b := range c.Buffers[0] {
		if left := c.Length - 8*i; left < 8 {
			b &= 1<<left - 1
		}
		valid += bits.OnesCount8(b)
	}
	if c.Nulls != c.Length-valid {
		damaged("column %.80q claims %d nulls and has %d", c.field.name, c.Nulls, c.Length-valid)
	}
}

func (c *Column) checkIndices() {
	if c.Dictionary == nil {
		damaged("the dictionary of column %.80q is missing", c.field.name)
	}
	for i := range c.Length {
		negative := c.field.signed && signed(c.cell(i)) < 0
		if !c.isNull(i) && (negative || unsigned(c.cell(i)) >= uint64(c.Dictionary.Length)) {
			damaged("column %.80q points outside its dictionary", c.field.name)
		}
	}
}

// cell returns the bytes of the value, or the offset, at an index.
func (c *Column) cell(i int) []byte {
	width := int(c.field.width)
	return c.Buffers[1][i*width : (i+1)*width]
}

func (c *Column) isNull(i int) bool {
	return c.field.kind == kindNull || c.Nulls > 0 && !bit(c.Buffers[0], i)
}

func bit(bitmap []byte, i int) bool { return bitmap[i/8]>>(i%8)&1 == 1 }
