package schema

import (
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// protoDuration is the title of durations that must be written in seconds.
const protoDuration = "google.protobuf.Duration"

func forMessage(message protoreflect.MessageDescriptor, outer []protoreflect.FullName) *Schema {
	if s := forWellKnown(message); s != nil {
		return s
	}
	title := string(message.FullName())
	if slices.Contains(outer, message.FullName()) {
		return &Schema{Type: "object", Title: title}
	}
	outer = append(outer, message.FullName())
	s := closedObject()
	s.Title = title
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		var property *Schema
		switch {
		case field.IsMap():
			property = &Schema{Type: "object", AdditionalProperties: forField(field.MapValue(), outer)}
		case field.IsList():
			property = &Schema{Type: "array", Items: forField(field, outer)}
		default:
			property = forField(field, outer)
		}
		s.Properties[string(field.Name())] = property
		s.PropertyOrder = append(s.PropertyOrder, string(field.Name()))
	}
	return s
}

func forWellKnown(message protoreflect.MessageDescriptor) *Schema {
	if message.FullName().Parent() != "google.protobuf" {
		return nil
	}
	switch message.Name() {
	case "Duration":
		return &Schema{Type: "string", Format: formatDuration, Title: protoDuration}
	case "Timestamp":
		return &Schema{Type: "string", Format: formatTime}
	case "FieldMask":
		return &Schema{Type: "string"}
	case "Struct", "Any":
		return &Schema{Type: "object"}
	case "ListValue":
		return &Schema{Type: "array"}
	case "Value":
		return &Schema{}
	case "BoolValue", "BytesValue", "StringValue", "DoubleValue", "FloatValue",
		"Int32Value", "Int64Value", "UInt32Value", "UInt64Value":
		return forField(message.Fields().Get(0), nil)
	}
	return nil
}

// forField describes one value of a field, whether or not the field repeats.
func forField(field protoreflect.FieldDescriptor, outer []protoreflect.FullName) *Schema {
	switch field.Kind() {
	case protoreflect.BoolKind:
		return &Schema{Type: "boolean"}
	case protoreflect.StringKind:
		return &Schema{Type: "string"}
	case protoreflect.BytesKind:
		return binary()
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		return &Schema{Type: "number"}
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		return signed(32)
	case protoreflect.Int64Kind, protoreflect.Sint64Kind, protoreflect.Sfixed64Kind:
		return signed(64)
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return unsigned(32)
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return unsigned(64)
	case protoreflect.EnumKind:
		s := &Schema{Type: "string"}
		for i := range field.Enum().Values().Len() {
			s.Enum = append(s.Enum, string(field.Enum().Values().Get(i).Name()))
		}
		return s
	default:
		return forMessage(field.Message(), outer)
	}
}
