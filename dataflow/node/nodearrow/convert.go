package nodearrow

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"agentkit/internal/arrowipc"
	"agentkit/internal/schema"
)

var errTooLarge = fmt.Errorf("the value is too large to convert to Arrow: the limits are %d values and %d fields, nested %d deep; send Arrow data",
	arrowipc.MaxValues, arrowipc.MaxFields, arrowipc.MaxDepth)

// itemsOf returns the Arrow type and the schema of the items of a Go array type, if
// that type alone settles them, and otherwise nil.
func itemsOf(t reflect.Type) (arrow.DataType, *schema.Schema) {
	for _, known := range []struct {
		array, item any
		arrow       arrow.DataType
	}{
		{(*array.Boolean)(nil), false, arrow.FixedWidthTypes.Boolean},
		{(*array.Int8)(nil), int8(0), arrow.PrimitiveTypes.Int8},
		{(*array.Int16)(nil), int16(0), arrow.PrimitiveTypes.Int16},
		{(*array.Int32)(nil), int32(0), arrow.PrimitiveTypes.Int32},
		{(*array.Int64)(nil), int64(0), arrow.PrimitiveTypes.Int64},
		{(*array.Uint8)(nil), uint8(0), arrow.PrimitiveTypes.Uint8},
		{(*array.Uint16)(nil), uint16(0), arrow.PrimitiveTypes.Uint16},
		{(*array.Uint32)(nil), uint32(0), arrow.PrimitiveTypes.Uint32},
		{(*array.Uint64)(nil), uint64(0), arrow.PrimitiveTypes.Uint64},
		{(*array.Float32)(nil), float32(0), arrow.PrimitiveTypes.Float32},
		{(*array.Float64)(nil), float64(0), arrow.PrimitiveTypes.Float64},
		{(*array.String)(nil), "", arrow.BinaryTypes.String},
		{(*array.Binary)(nil), []byte(nil), arrow.BinaryTypes.Binary},
	} {
		if reflect.TypeOf(known.array) == t {
			return known.arrow, schema.For(reflect.TypeOf(known.item))
		}
	}
	return nil, nil
}

// convert makes an array of a type from [itemsOf] out of the items of a JSON view.
func convert(list []any, t arrow.DataType, items *schema.Schema) (arrow.Array, error) {
	if len(list) > arrowipc.MaxValues {
		return nil, errTooLarge
	}
	builder := array.NewBuilder(memory.DefaultAllocator, t)
	defer builder.Release()
	for i, item := range list {
		if item == nil {
			builder.AppendNull()
			continue
		}
		checked, problems := schema.Check(items, item)
		if len(problems) > 0 {
			return nil, fmt.Errorf("item %d: %w", i, problems[0])
		}
		if text, ok := builder.(*array.StringBuilder); ok {
			text.Append(fmt.Sprint(checked)) // AppendValueFromString would take "(null)" for null
		} else if err := builder.AppendValueFromString(fmt.Sprint(checked)); err != nil {
			return nil, fmt.Errorf("item %d: %.80s does not fit %s", i, fmt.Sprint(item), t)
		}
	}
	return builder.NewArray(), nil
}

// inferrer makes Arrow data of a JSON view, with the types that its values suggest.
// It counts, since objects with different keys make a table far larger than themselves.
type inferrer struct{ values, fields int }

// record takes an object of lists as columns, and a list as a bare array.
func (n *inferrer) record(view any) (arrow.Record, error) {
	columns, isObject := view.(map[string]any)
	if list, ok := view.([]any); ok && len(list) > 0 {
		columns = map[string]any{"": list}
	} else if !ok && !isObject {
		return nil, errors.New("expected a record batch, an object of lists or a list of objects, got a single value")
	}
	var fields []arrow.Field
	var arrays []arrow.Array
	rows := 0
	for i, name := range slices.Sorted(maps.Keys(columns)) {
		list, ok := columns[name].([]any)
		if !ok || i > 0 && len(list) != rows {
			return nil, fmt.Errorf("column %.80q: the columns of a record batch are lists of one length", name)
		}
		a, err := n.array(list, 1)
		if err != nil {
			return nil, within(name, err)
		}
		fields, arrays, rows = append(fields, arrow.Field{Name: name, Type: a.DataType(), Nullable: true}), append(arrays, a), len(list)
	}
	return array.NewRecord(arrow.NewSchema(fields, nil), arrays, int64(rows)), nil
}

func within(name string, err error) error {
	if name == "" || errors.Is(err, errTooLarge) {
		return err
	}
	return fmt.Errorf("%.80q: %w", name, err)
}

func (n *inferrer) array(list []any, depth int) (arrow.Array, error) {
	n.values, n.fields = n.values+len(list), n.fields+1
	if n.values > arrowipc.MaxValues || n.fields > arrowipc.MaxFields || depth > arrowipc.MaxDepth {
		return nil, errTooLarge
	}
	t := reflect.TypeFor[*array.Null]()
	for i, item := range list {
		if t = widen(t, item); t == nil {
			return nil, fmt.Errorf("item %d differs in type from those before it, and an Arrow array has one type", i)
		}
	}
	switch t {
	case reflect.TypeFor[*array.Null]():
		return array.NewNull(len(list)), nil
	case reflect.TypeFor[*array.List]():
		return n.lists(list, depth)
	case reflect.TypeFor[*array.Struct]():
		return n.structs(list, depth)
	}
	wanted, items := itemsOf(t)
	return convert(list, wanted, items)
}

// widen returns the type of array that holds both item and what t holds, or nil.
func widen(t reflect.Type, item any) reflect.Type {
	var own reflect.Type
	switch item.(type) {
	case nil:
		return t
	case bool:
		own = reflect.TypeFor[*array.Boolean]()
	case int, int64:
		own = reflect.TypeFor[*array.Int64]()
	case uint64:
		own = reflect.TypeFor[*array.Uint64]()
	case float64:
		own = reflect.TypeFor[*array.Float64]()
	case string:
		own = reflect.TypeFor[*array.String]()
	case []any:
		own = reflect.TypeFor[*array.List]()
	default:
		own = reflect.TypeFor[*array.Struct]()
	}
	if t == own || t == reflect.TypeFor[*array.Null]() {
		return own
	}
	numbers := []reflect.Type{reflect.TypeFor[*array.Int64](), reflect.TypeFor[*array.Uint64](), reflect.TypeFor[*array.Float64]()}
	if a, b := slices.Index(numbers, t), slices.Index(numbers, own); a >= 0 && b >= 0 {
		return numbers[max(a, b)]
	}
	return nil
}

func (n *inferrer) lists(list []any, depth int) (arrow.Array, error) {
	var flat []any
	offsets := []int32{0}
	for _, item := range list {
		inner, _ := item.([]any)
		flat = append(flat, inner...)
		offsets = append(offsets, int32(len(flat)))
	}
	child, err := n.array(flat, depth+1)
	if err != nil {
		return nil, err
	}
	return nest(arrow.ListOf(child.DataType()), list, []arrow.ArrayData{child.Data()}, memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(offsets))), nil
}

func (n *inferrer) structs(list []any, depth int) (arrow.Array, error) {
	keys := map[string]any{}
	for _, item := range list {
		object, _ := item.(map[string]any)
		maps.Copy(keys, object)
	}
	var fields []arrow.Field
	var children []arrow.ArrayData
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		column := make([]any, len(list))
		for i, item := range list {
			object, _ := item.(map[string]any)
			column[i] = object[name]
		}
		child, err := n.array(column, depth+1)
		if err != nil {
			return nil, within(name, err)
		}
		fields, children = append(fields, arrow.Field{Name: name, Type: child.DataType(), Nullable: true}), append(children, child.Data())
	}
	return nest(arrow.StructOf(fields...), list, children), nil
}

// nest makes an array of lists or structs, which is null where list is.
func nest(t arrow.DataType, list []any, children []arrow.ArrayData, offsets ...*memory.Buffer) arrow.Array {
	validity, nulls := make([]byte, (len(list)+7)/8), 0
	for i, item := range list {
		if item == nil {
			nulls++
		} else {
			bitutil.SetBit(validity, i)
		}
	}
	buffers := append([]*memory.Buffer{memory.NewBufferBytes(validity)}, offsets...)
	return array.MakeFromData(array.NewData(t, len(list), buffers, children, nulls, 0))
}
