// Package nodearrow lets the types of the Arrow module be those of ports. A program
// imports it for that effect alone, and so only such a program links the module:
//
//	import _ "agentkit/dataflow/node/nodearrow"
//
// The type of a port can then be [arrow.Record], [arrow.Array], or one kind of
// array, such as *[array.Float32].
//
// What a handler receives is read-only, and is released when the handler returns.
// It may lie in shared memory. To keep it for longer, call Retain, and later Release.
// Send takes no reference, so the sender releases its own.
package nodearrow

import (
	"fmt"
	"reflect"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"agentkit/internal/arrowipc"
	"agentkit/internal/schema"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

func init() { value.Arrow = codec{} }

type codec struct{}

func (codec) Schema(t reflect.Type) *schema.Schema {
	switch {
	case t.Implements(reflect.TypeFor[arrow.Record]()):
		return &schema.Schema{Type: "object", Format: schema.FormatArrow, AdditionalProperties: &schema.Schema{Type: "array"}}
	case t.Implements(reflect.TypeFor[arrow.Array]()):
		_, items := itemsOf(t)
		return &schema.Schema{Type: "array", Format: schema.FormatArrow, Items: items}
	}
	return nil
}

func (codec) Decode(v value.Value, t reflect.Type) (any, error) {
	if t.Implements(reflect.TypeFor[arrow.Record]()) {
		return decodeRecord(v)
	}
	a, err := decodeArray(v, t)
	if err == nil && !reflect.TypeOf(a).AssignableTo(t) {
		defer a.Release()
		return nil, fmt.Errorf("expected %v, got an array of %.200s", t, a.DataType())
	}
	return a, err
}

func decodeRecord(v value.Value) (arrow.Record, error) {
	record, err := recordOf(v)
	if err != nil || record.NumCols() != 1 || record.ColumnName(0) != "" {
		return record, err
	}
	defer record.Release()
	rows, ok := record.Column(0).(*array.Struct)
	if !ok || rows.NullN() > 0 {
		return nil, fmt.Errorf("expected a record batch, an object of lists or a list of objects, got a list of %.200s", record.Column(0).DataType())
	}
	return array.RecordFromStructArray(rows, nil), nil
}

func decodeArray(v value.Value, t reflect.Type) (arrow.Array, error) {
	wanted, items := itemsOf(t)
	if v.Encoding == pb.Encoding_ENCODING_ARROW || v.Encoding == pb.Encoding_ENCODING_BYTES {
		a, err := arrayOf(v)
		if err != nil || wanted == nil || arrow.TypeEqual(a.DataType(), wanted) {
			return a, err
		}
		a.Release()
		if v.Encoding == pb.Encoding_ENCODING_BYTES && wanted.ID() != arrow.BINARY {
			return nil, fmt.Errorf("expected an array of %s, got bytes, which are one of uint8", wanted)
		}
	}
	view, err := v.View()
	if err != nil {
		return nil, err
	}
	if wanted != nil {
		view = schema.Adapt(&schema.Schema{Type: "array"}, view)
	}
	list, err := value.ListOf(view)
	if err != nil {
		return nil, err
	}
	if wanted != nil {
		return convert(list, wanted, items)
	}
	return new(inferrer).array(list, 1)
}

// arrayOf reads Arrow data or bytes as one array, without a copy.
func arrayOf(v value.Value) (arrow.Array, error) {
	if v.Encoding == pb.Encoding_ENCODING_BYTES {
		return makeArray(arrow.PrimitiveTypes.Uint8, &arrowipc.Column{Length: len(v.Data), Buffers: [][]byte{nil, v.Data}}, v.Lease), nil
	}
	record, err := read(v)
	if err != nil {
		return nil, err
	}
	defer record.Release()
	if record.NumCols() != 1 {
		return array.RecordToStructArray(record), nil
	}
	record.Column(0).Retain()
	return record.Column(0), nil
}

// recordOf reads Arrow data as it is, and any other value through its view.
func recordOf(v value.Value) (arrow.Record, error) {
	if v.Encoding == pb.Encoding_ENCODING_ARROW {
		return read(v)
	}
	view, err := v.View()
	if err != nil {
		return nil, err
	}
	return new(inferrer).record(view)
}
