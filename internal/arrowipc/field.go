package arrowipc

import (
	"slices"
	"strings"
)

// The limits of a schema.
const (
	// MaxDepth is how deep types may nest.
	MaxDepth = 32
	// MaxFields counts the columns and all the fields within them.
	MaxFields = 4096
	// maxSchemaText bounds names and metadata, which FlatBuffers lets fields share.
	maxSchemaText = 4 << 20
)

// kind is a member of the union Type in Schema.fbs.
type kind int64

const (
	kindNull kind = iota + 1
	kindInt
	kindFloat
	kindBinary
	kindText
	kindBool
	kindDecimal
	kindDate
	kindTime
	kindTimestamp
	kindInterval
	kindList
	kindStruct
	kindUnion
	kindFixedBinary
	kindFixedList
	kindMap
	kindDuration
	kindLargeBinary
	kindLargeText
	kindLargeList
	kindRunEnd
	kindBinaryView
	kindTextView
	kindListView
	kindLargeListView
	// kindDictionary is this package's own. Its one child is the type of its values.
	kindDictionary kind = 256
)

// field is a name and a type.
type field struct {
	name string
	kind kind
	// width is the bytes of a value or an offset, or the items of a fixed-size list.
	width  int64
	signed bool
	// scale is the decimal places of a decimal, or of the seconds in a time.
	scale      int64
	dictionary int64
	children   []*field
}

// schemaReader keeps a schema within its limits.
type schemaReader struct {
	fields, text int
	// dictionaries holds the type of each dictionary's values, by id.
	dictionaries map[int64]*field
}

func (r *schemaReader) schema(t table) []*field {
	if t.number(0, 2, 0) != 0 {
		refuse("big-endian Arrow data is not supported")
	}
	r.metadata(t, 2)
	return r.children(t, 1, 1)
}

func (r *schemaReader) charge(text []byte) []byte {
	const overhead = 32 // so that empty texts count too
	if r.text += len(text) + overhead; r.text > maxSchemaText {
		refuse("the names and metadata of the Arrow schema are over the limit of %d MiB", maxSchemaText>>20)
	}
	return text
}

func (r *schemaReader) metadata(t table, slot int64) {
	t.each(slot, func(pair table) {
		r.charge(pair.text(0))
		r.charge(pair.text(1))
	})
}

func (r *schemaReader) children(t table, slot int64, depth int) (fields []*field) {
	t.each(slot, func(child table) { fields = append(fields, r.field(child, depth)) })
	return fields
}

func (r *schemaReader) field(t table, depth int) *field {
	if r.fields++; r.fields > MaxFields || depth > MaxDepth {
		refuse("the Arrow schema is over the limit of %d fields, nested %d deep", MaxFields, MaxDepth)
	}
	r.metadata(t, 6)
	f := &field{name: strings.ToValidUTF8(string(r.charge(t.text(0))), "\uFFFD"), kind: kind(t.number(2, 1, 0))}
	f.children = r.children(t, 5, depth+1)
	r.readType(f, t.child(3))

	encoding := t.child(4)
	if encoding.data == nil {
		return f
	}
	index := &field{name: f.name, kind: kindInt}
	r.readType(index, encoding.child(1))
	index.kind, index.dictionary, index.children = kindDictionary, encoding.number(0, 8, 0), []*field{f}
	if r.dictionaries[index.dictionary] != nil {
		refuse("Arrow column %.80q shares its dictionary with another, which is not supported", f.name)
	}
	r.dictionaries[index.dictionary] = f
	return index
}

// readType fills in f from the table of its kind.
func (r *schemaReader) readType(f *field, t table) {
	oneOf := func(n int64, allowed ...int64) int64 {
		if !slices.Contains(allowed, n) {
			damaged("column %.80q has a width or a unit that its type does not have", f.name)
		}
		return n
	}
	timeScale := func(absent int64) int64 { return 3 * oneOf(t.number(0, 2, absent), 0, 1, 2, 3) }
	children := 0
	switch f.kind {
	case kindNull, kindBool:
	case kindInt:
		f.width, f.signed = oneOf(t.number(0, 4, 0), 8, 16, 32, 64)/8, t.number(1, 1, 0) != 0
	case kindFloat:
		f.width = 2 << oneOf(t.number(0, 2, 0), 0, 1, 2)
	case kindDecimal:
		f.scale, f.width = t.number(1, 4, 0), oneOf(t.number(2, 4, 128), 32, 64, 128, 256)/8
		if f.width < 16 {
			refuse("Arrow column %.80q is a decimal of %d bits, which is not supported; cast it to decimal128", f.name, 8*f.width)
		}
	case kindDate:
		f.width = 4 << oneOf(t.number(0, 2, 1), 0, 1)
	case kindTime:
		f.scale = timeScale(1)
		f.width = oneOf(t.number(1, 4, 32), 32<<(f.scale/6)) / 8
	case kindTimestamp:
		f.scale, f.width = timeScale(0), 8
		r.charge(t.text(1))
	case kindDuration:
		f.scale, f.width = timeScale(1), 8
	case kindBinary, kindText:
		f.width = 4
	case kindLargeBinary, kindLargeText:
		f.width = 8
	case kindFixedBinary:
		f.width = t.number(0, 4, 0)
	case kindList, kindMap:
		f.width, children = 4, 1
	case kindLargeList:
		f.width, children = 8, 1
	case kindFixedList:
		f.width, children = t.number(0, 4, 0), 1
	case kindStruct:
		children = len(f.children)
	case kindInterval, kindUnion, kindRunEnd, kindBinaryView, kindTextView, kindListView, kindLargeListView:
		refuse("Arrow column %.80q is an interval, a union, run-end encoded or a view, which is not supported; cast it to a plain type", f.name)
	default:
		refuse("Arrow column %.80q has type number %d, which is unknown to this build", f.name, f.kind)
	}
	if f.width < 0 || len(f.children) != children ||
		f.kind == kindMap && (f.children[0].kind != kindStruct || len(f.children[0].children) != 2) {
		damaged("the type of column %.80q is malformed", f.name)
	}
}
