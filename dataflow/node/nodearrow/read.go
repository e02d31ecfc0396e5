package nodearrow

import (
	"bytes"
	"fmt"
	"sync"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"agentkit/internal/arrowipc"
	"agentkit/internal/value"
)

// read returns a record whose buffers are parts of v's stream. The Arrow module reads
// only the schema, and only after it has been checked.
func read(v value.Value) (record arrow.Record, err error) {
	stream, lease := v.Data, v.Lease
	if uintptr(unsafe.Pointer(unsafe.SliceData(stream)))%8 != 0 {
		stream, lease = bytes.Clone(stream), nil // ARMv7 faults on a float that is not aligned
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
		columns[i] = makeArray(reader.Schema().Field(i).Type, column, lease)
		defer columns[i].Release()
	}
	return array.NewRecord(reader.Schema(), columns, int64(batch.Rows)), nil
}

func makeArray(t arrow.DataType, c *arrowipc.Column, lease value.Lease) arrow.Array {
	data := makeData(t, c, lease)
	defer data.Release()
	return array.MakeFromData(data)
}

func makeData(t arrow.DataType, c *arrowipc.Column, lease value.Lease) *array.Data {
	buffers := make([]*memory.Buffer, len(c.Buffers))
	for i, buffer := range c.Buffers {
		if i > 0 || buffer != nil {
			buffers[i] = makeBuffer(buffer, lease)
			defer buffers[i].Release()
		}
	}
	storage := t
	if extension, ok := t.(arrow.ExtensionType); ok {
		storage = extension.StorageType()
	}
	if c.Dictionary != nil {
		values := makeData(storage.(*arrow.DictionaryType).ValueType, c.Dictionary, lease)
		defer values.Release()
		return array.NewDataWithDictionary(t, c.Length, buffers, c.Nulls, 0, values)
	}
	children := make([]arrow.ArrayData, len(c.Children))
	var fields []arrow.Field
	if nested, ok := storage.(arrow.NestedType); ok {
		fields = nested.Fields()
	}
	for i, child := range c.Children {
		children[i] = makeData(fields[i].Type, child, lease)
		defer children[i].Release()
	}
	return array.NewData(t, c.Length, buffers, children, c.Nulls, 0)
}

// makeBuffer returns a buffer that holds the lease until its own last reference is released. No
// finalizer does that for one who forgets, since a slice of the buffer may still be in use.
func makeBuffer(data []byte, lease value.Lease) *memory.Buffer {
	if lease == nil {
		return memory.NewBufferBytes(data)
	}
	lease.Retain()
	return memory.NewBufferWithAllocator(data, &lessee{Allocator: memory.DefaultAllocator, lease: lease})
}

// lessee is the allocator of one buffer, by which the module says that the buffer is free.
type lessee struct {
	memory.Allocator
	lease value.Lease
	once  sync.Once
}

func (l *lessee) Free([]byte) { l.once.Do(l.lease.Release) }
