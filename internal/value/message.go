package value

import (
	"encoding/base64"
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// messageView differs from protojson in giving 64-bit integers as numbers.
func messageView(m protoreflect.Message) any {
	if m.Descriptor().ParentFile().Package() == "google.protobuf" {
		return wellKnownView(m)
	}
	fields := m.Descriptor().Fields()
	view := make(map[string]any, fields.Len())
	for i := range fields.Len() {
		field := fields.Get(i)
		view[string(field.Name())] = fieldView(m, field)
	}
	return view
}

func wellKnownView(m protoreflect.Message) any {
	text, err := protojson.Marshal(m.Interface())
	if err != nil {
		return nil
	}
	view, _ := parse(text) // protojson writes valid JSON
	return view
}

func fieldView(m protoreflect.Message, field protoreflect.FieldDescriptor) any {
	v := m.Get(field)
	switch {
	case field.IsList():
		items := make([]any, v.List().Len())
		for i := range items {
			items[i] = singleView(field, v.List().Get(i))
		}
		return items
	case field.IsMap():
		entries := make(map[string]any, v.Map().Len())
		v.Map().Range(func(key protoreflect.MapKey, item protoreflect.Value) bool {
			entries[key.String()] = singleView(field.MapValue(), item)
			return true
		})
		return entries
	case field.HasPresence() && !m.Has(field):
		return nil
	}
	return singleView(field, v)
}

func singleView(field protoreflect.FieldDescriptor, v protoreflect.Value) any {
	switch x := v.Interface().(type) {
	case protoreflect.Message:
		return messageView(x)
	case protoreflect.EnumNumber:
		if known := field.Enum().Values().ByNumber(x); known != nil {
			return string(known.Name())
		}
		return int(x)
	case []byte:
		return base64.StdEncoding.EncodeToString(x)
	case int32, int64:
		return integer(v.Int())
	case uint32, uint64:
		if v.Uint() > math.MaxInt64 {
			return v.Uint()
		}
		return integer(int64(v.Uint()))
	case float32:
		// Through text, so that 0.1 stays 0.1 and does not become 0.10000000149.
		wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(x), 'g', -1, 32), 64)
		return finite(wide)
	case float64:
		return finite(x)
	default:
		return x
	}
}

// finite gives null for the numbers that JSON cannot hold.
func finite(x float64) any {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return x
}
