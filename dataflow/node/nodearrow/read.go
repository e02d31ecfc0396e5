package nodearrow

import (
	"bytes"
	"fmt"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"agentkit/internal/arrowipc"
)

// read returns a record whose buffers are parts of stream. The Arrow module reads
// only the schema, and only after it has been checked.
func read(stream []byte) (record arrow.Record, err error) {
	if uintptr(unsafe.Pointer(unsafe.SliceData(stream)))%8 != 0 {
		stream = bytes.Clone(stream) // ARMv7 faults on a float that is not aligned
	}
	batch, err := arrowipc.Parse(stream)
	if err != nil {
		return nil, err
	}
	defer func() {
		if r := recover(); r != nil { // how the module's constructors refuse a type
			record, err = nil, fmt.Errorf("unusable Arrow data: %.200v", r)
		}
	}()
	reader, err := ipc.NewReader(bytes.NewReader(stream))
	if err != nil {
		return nil, fmt.Errorf("damaged Arrow data: %w", err)
	}
	// The reader is left to the collector: on ARMv7 its Release panics, on a counter that is not aligned.
	columns := make([]arrow.Array, len(batch.Columns))
	for i, column := range batch.Columns {
		columns[i] = makeArray(reader.Schema().Field(i).Type, column)
		defer columns[i].Release()
	}
	return array.NewRecord(reader.Schema(), columns, int64(batch.Rows)), nil
}

func makeArray(t arrow.DataType, c *arrowipc.Column) arrow.Array {
	data := makeData(t, c)
	defer data.Release()
	return array.MakeFromData(data)
}

func makeData(t arrow.DataType, c *arrowipc.Column) *array.Data {
	buffers := make([]*memory.Buffer, len(c.Buffers))
	for i, buffer := range c.Buffers {
		if i > 0 || buffer != nil {
			buffers[i] = memory.NewBufferBytes(buffer)
		}
	}
	storage := t
	if extension, ok := t.(arrow.ExtensionType); ok {
		storage = extension.StorageType()
	}
	if c.Dictionary != nil {
		values := makeData(storage.(*arrow.DictionaryType).ValueType, c.Dictionary)
		defer values.Release()
		return array.NewDataWithDictionary(t, c.Length, buffers, c.Nulls, 0, values)
	}
	children := make([]arrow.ArrayData, len(c.Children))
	var fields []arrow.Field
	if nested, ok := storage.(arrow.NestedType); ok {
		fields = nested.Fields()
	}
	for i, child := range c.Children {
		children[i] = makeData(fields[i].Type, child)
		defer children[i].Release()
	}
	return array.NewData(t, c.Length, buffers, children, c.Nulls, 0)
}
