package arrowipc

import "bytes"

// The members of the union MessageHeader in Message.fbs.
const (
	headerSchema = iota + 1
	headerDictionary
	headerBatch
)

// The metadata versions V4 and V5 lay out the supported types alike.
const oldestVersion, newestVersion = 3, 4

// Batch is a record batch. Its buffers are parts of the stream that it came from.
type Batch struct {
	Rows    int
	Columns []*Column
}

// Bare reports whether the batch stands for an array: its one column has no name.
func (b *Batch) Bare() bool { return len(b.Columns) == 1 && b.Columns[0].field.name == "" }

// Parse checks a stream: a schema, its dictionaries and one batch. Its time and memory
// depend on the stream's length, never on a length that the stream claims.
func Parse(stream []byte) (batch *Batch, err error) {
	defer catch(&err)
	first, rest := readMessage(stream)
	if first.kind != headerSchema {
		damaged("it does not begin with a schema")
	}
	reader := schemaReader{dictionaries: map[int64]*field{}}
	fields := reader.schema(first.header)

	dictionaries := map[int64]*Column{}
	next, rest := readMessage(rest)
	for ; next.kind == headerDictionary; next, rest = readMessage(rest) {
		id := next.header.number(0, 8, 0)
		if reader.dictionaries[id] == nil || dictionaries[id] != nil || next.header.number(2, 1, 0) != 0 {
			damaged("dictionary %d is not in the schema, or comes in parts", id)
		}
		dictionaries[id] = readBatch(next.header.child(1), next.body, []*field{reader.dictionaries[id]}, dictionaries).Columns[0]
	}
	if next.kind != headerBatch {
		refuse("the Arrow stream holds no record batch; send exactly one, even if it has no rows")
	}
	if after, _ := readMessage(rest); after.kind != 0 {
		refuse("the Arrow stream goes on after its first record batch; send exactly one")
	}
	return readBatch(next.header, next.body, fields, dictionaries), nil
}

type message struct {
	// kind is 0 at the end of the stream.
	kind   int64
	header table
	body   []byte
}

func readMessage(stream []byte) (m message, rest []byte) {
	if len(stream) == 0 {
		return m, nil
	}
	if !bytes.HasPrefix(stream, []byte(continuation)) {
		damaged("it is not in the IPC stream format")
	}
	size := signed(cut(stream, 4, 4))
	if size == 0 {
		return m, nil
	}
	t := follow(cut(stream, 8, size), 0)
	if version := t.number(0, 2, 0); version < oldestVersion || version > newestVersion {
		refuse("Arrow metadata version V%d is not supported", version+1)
	}
	m = message{kind: t.number(1, 1, 0), header: t.child(2), body: cut(stream, 8+size, t.number(3, 8, 0))}
	if m.kind == 0 || m.header.data == nil || size%alignment != 0 || len(m.body)%alignment != 0 {
		damaged("a message is empty, or is not padded to %d bytes", alignment)
	}
	return m, stream[8+int(size)+len(m.body):]
}
