package schema

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
)

// For returns the schema of the JSON view of t.
//
// A struct refuses unknown keys, and its fields take these tags:
//
//	json:"name"      the key
//	doc:"..."        the description
//	default:"..."    a plain scalar, or JSON for a list or an object
//	enum:"a,b"       the allowed values (of the items, for a list)
//	required:"true"
//	min:"0" max:"9"  inclusive bounds on a number
//
// A type with the method IsDuration() is a duration, one with IsUntyped() is
// untyped, and one with JSONSchema() *Schema describes itself. Where a type
// contains itself, the inner one is not described further.
//
// For panics on a malformed tag or a type that JSON cannot hold, since those are
// mistakes in the program and not in its input.
func For(t reflect.Type) *Schema {
	return forType(t, nil)
}

func forType(t reflect.Type, outer []reflect.Type) *Schema {
	if t == nil || t.Kind() == reflect.Interface || slices.Contains(outer, t) {
		return &Schema{}
	}
	outer = append(outer, t)
	if t.Kind() == reflect.Pointer {
		return forType(t.Elem(), outer)
	}
	if s := forSpecial(t); s != nil {
		return s
	}
	switch t.Kind() {
	case reflect.Bool:
		return &Schema{Type: "boolean"}
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return signed(t.Bits())
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return unsigned(t.Bits())
	case reflect.Float32, reflect.Float64:
		return &Schema{Type: "number"}
	case reflect.String:
		return &Schema{Type: "string"}
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return binary()
		}
		return &Schema{Type: "array", Items: forType(t.Elem(), outer)}
	case reflect.Array:
		return &Schema{Type: "array", Items: forType(t.Elem(), outer), MinItems: new(t.Len()), MaxItems: new(t.Len())}
	case reflect.Map:
		return &Schema{Type: "object", AdditionalProperties: forType(t.Elem(), outer)}
	case reflect.Struct:
		s := closedObject()
		addFields(s, t, outer)
		return s
	default:
		panic(fmt.Sprintf("schema: %v has no JSON view", t))
	}
}

// Anything gives the empty schema to a struct that has it as its first field. Unlike
// a marker method, it adds nothing to that struct's API.
type Anything struct{}

// forSpecial returns nil unless t's JSON view differs from that of its kind.
func forSpecial(t reflect.Type) *Schema {
	if t.Kind() == reflect.Struct && t.NumField() > 0 && t.Field(0).Type == reflect.TypeFor[Anything]() {
		return &Schema{}
	}
	switch v := reflect.New(t).Interface().(type) {
	case interface{ JSONSchema() *Schema }:
		return v.JSONSchema()
	case interface{ IsUntyped() }, *json.RawMessage:
		return &Schema{}
	case interface{ IsDuration() }, *time.Duration:
		return &Schema{Type: "string", Format: formatDuration}
	case proto.Message:
		return forMessage(v.ProtoReflect().Descriptor(), nil)
	case *time.Time:
		return &Schema{Type: "string", Format: formatTime}
	case *json.Number:
		return &Schema{Type: "number"}
	case encoding.TextUnmarshaler:
		return &Schema{Type: "string"}
	}
	return nil
}

func signed(bits int) *Schema {
	if bits == 64 {
		return &Schema{Type: "integer"}
	}
	limit := math.Ldexp(1, bits-1)
	return &Schema{Type: "integer", Minimum: new(-limit), Maximum: new(limit - 1)}
}

func unsigned(bits int) *Schema {
	s := &Schema{Type: "integer", Minimum: new(0.0)}
	if bits < 64 {
		s.Maximum = new(math.Ldexp(1, bits) - 1)
	}
	return s
}

func binary() *Schema { return &Schema{Type: "string", ContentEncoding: encodingBase64} }

func closedObject() *Schema {
	return &Schema{Type: "object", Properties: map[string]*Schema{}, AdditionalProperties: nothing()}
}

func addFields(s *Schema, t reflect.Type, outer []reflect.Type) {
	own := map[string]bool{}
	for field := range t.Fields() {
		if name, embedded := fieldKey(field); embedded == nil {
			own[name] = true
		}
	}
	add := func(name string, property *Schema, required bool) {
		if s.Properties[name] != nil {
			panic(fmt.Sprintf("schema: %v has two fields called %q", t, name))
		}
		s.Properties[name] = property
		s.PropertyOrder = append(s.PropertyOrder, name)
		if required {
			s.Required = append(s.Required, name)
		}
	}
	for field := range t.Fields() {
		switch name, embedded := fieldKey(field); {
		case embedded != nil && !slices.Contains(outer, embedded):
			inner := closedObject()
			addFields(inner, embedded, append(outer, embedded))
			for _, name := range inner.PropertyOrder {
				if !own[name] {
					add(name, inner.Properties[name], slices.Contains(inner.Required, name))
				}
			}
		case name != "":
			property := forType(field.Type, outer)
			if err := applyTags(property, field); err != nil {
				panic(fmt.Sprintf("schema: %v.%s: %v", t, field.Name, err))
			}
			add(name, property, field.Tag.Get("required") == "true")
		}
	}
}

// fieldKey returns a field's JSON key, or the struct whose fields take its
// place, or neither if JSON leaves it out.
func fieldKey(field reflect.StructField) (name string, embedded reflect.Type) {
	tag := field.Tag.Get("json")
	name, _, _ = strings.Cut(tag, ",")
	t := field.Type
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case field.Anonymous && name == "" && t.Kind() == reflect.Struct:
		return "", t
	case tag == "-" || !field.IsExported():
		return "", nil
	case name == "":
		return field.Name, nil
	}
	return name, nil
}

func applyTags(s *Schema, field reflect.StructField) error {
	if format := field.Tag.Get("format"); format != "" {
		s.Format = format
	}
	if doc := field.Tag.Get("doc"); doc != "" {
		s.Description = doc
	}
	element := s
	if s.Items != nil {
		element = s.Items
	}
	for tag, bound := range map[string]**float64{"min": &element.Minimum, "max": &element.Maximum} {
		if text, ok := field.Tag.Lookup(tag); ok {
			n, err := strconv.ParseFloat(text, 64)
			if err != nil || element.Type != "integer" && element.Type != "number" {
				return fmt.Errorf("%s %q: the tag and the field must both be numbers", tag, text)
			}
			*bound = &n
		}
	}
	if list, ok := field.Tag.Lookup("enum"); ok {
		var values []any
		for text := range strings.SplitSeq(list, ",") {
			v, problems := Check(element, Plain(strings.TrimSpace(text)))
			if problems != nil {
				return fmt.Errorf("enum: %w", problems[0])
			}
			values = append(values, v)
		}
		element.Enum = values
	}
	if text, ok := field.Tag.Lookup("default"); ok {
		return setDefault(s, text)
	}
	// A nested struct that is left out still gets the defaults of its fields.
	if field.Type.Kind() == reflect.Struct && len(s.Required) == 0 {
		for _, property := range s.Properties {
			if property.Default != nil {
				s.Default = json.RawMessage("{}")
			}
		}
	}
	return nil
}

func setDefault(s *Schema, text string) error {
	var v any = Plain(text)
	if s.Type == "array" || s.Type == "object" {
		if err := json.Unmarshal([]byte(text), &v); err != nil {
			return fmt.Errorf("default: %w", err)
		}
	}
	v, problems := Check(s, v)
	if problems != nil {
		return fmt.Errorf("default: %w", problems[0])
	}
	if s.Format == formatDuration {
		v = text // Documentation shows 10m, not 10m0s.
	}
	var err error
	s.Default, err = json.Marshal(v)
	return err
}
