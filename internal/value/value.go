// Package value converts between Go values, payloads and the one JSON view that
// every payload has: snake_case names, zeros present, numbers as numbers.
package value

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	pb "agentkit/proto/agentkit/v1"
)

// Value is an encoded payload. The zero Value is JSON's null.
type Value struct {
	// Type is the full name of the protobuf message, if the value is one.
	Type     string
	Encoding pb.Encoding
	Data     []byte
	// Lease is set when Data is shared memory, which is read-only, and valid only while a reference is held.
	Lease Lease
}

// IsUntyped marks Value, for package schema, as fitting any type.
func (Value) IsUntyped() {}

// In returns the value that a whole envelope carries.
func In(e *pb.Envelope) Value {
	return Value{Type: e.GetType(), Encoding: e.GetEncoding(), Data: e.GetPayload()}
}

// FromJSON wraps JSON text, which the caller has checked.
func FromJSON(text []byte) Value {
	return Value{Encoding: pb.Encoding_ENCODING_JSON, Data: text}
}

// Of encodes a protobuf message, a byte slice, Arrow data, or anything that marshals to JSON.
func Of(v any) (Value, error) {
	switch v := v.(type) {
	case Value:
		return v, nil
	case []byte:
		return Value{Encoding: pb.Encoding_ENCODING_BYTES, Data: v}, nil
	case proto.Message:
		return ofMessage(v)
	case counted:
		if spec, err := arrowSchema(reflect.TypeOf(v)); err != nil {
			return Value{}, err
		} else if spec != nil {
			return written(Arrow.Draft(v))
		}
	}
	if a, ok := asArray(v); ok {
		return written(draftOf(a.numbers()), nil)
	}
	text, err := marshal(v)
	return FromJSON(text), err
}

// ofMessage uses the binary form only for the messages that every process knows.
// Any other travels as its JSON view, so that expressions and echo can read it.
func ofMessage(m proto.Message) (Value, error) {
	name := string(m.ProtoReflect().Descriptor().FullName())
	if strings.HasPrefix(name, "agentkit.v1.") {
		data, err := proto.Marshal(m)
		return Value{Type: name, Encoding: pb.Encoding_ENCODING_PROTOBUF, Data: data}, err
	}
	text, err := marshal(messageView(m.ProtoReflect()))
	return Value{Type: name, Encoding: pb.Encoding_ENCODING_JSON, Data: text}, err
}

// Unmarshal reads what [Of] made of an M, with no conversion and no schema check.
func Unmarshal[M any](v Value) (M, error) {
	var result M
	if kind, ok := any(result).(proto.Message); ok {
		m := kind.ProtoReflect().New().Interface()
		if v.Encoding == pb.Encoding_ENCODING_JSON {
			return m.(M), protojson.Unmarshal(v.Data, m)
		}
		return m.(M), proto.Unmarshal(v.Data, m)
	}
	if data, ok := any(v.Own().Data).(M); ok && v.Encoding == pb.Encoding_ENCODING_BYTES {
		return data, nil
	}
	err := json.Unmarshal(v.Data, &result)
	return result, err
}

// View returns the JSON view as Go values: nil, bool, int (for whole numbers),
// float64, string, []any and map[string]any. Bytes appear as base64. A whole number
// too wide for an int is an int64 or a uint64.
func (v Value) View() (any, error) {
	switch v.Encoding {
	case pb.Encoding_ENCODING_UNSPECIFIED:
		return nil, nil
	case pb.Encoding_ENCODING_JSON:
		return parse(v.Data)
	case pb.Encoding_ENCODING_BYTES:
		return base64.StdEncoding.EncodeToString(v.Data), nil
	case pb.Encoding_ENCODING_ARROW:
		return arrowView(v.Data)
	case pb.Encoding_ENCODING_PROTOBUF:
		kind, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName(v.Type))
		if err != nil {
			return nil, fmt.Errorf("message type %q is unknown to this build; upgrade it, or send JSON", v.Type)
		}
		m := kind.New()
		if err := proto.Unmarshal(v.Data, m.Interface()); err != nil {
			return nil, fmt.Errorf("damaged %s: %w", v.Type, err)
		}
		return messageView(m), nil
	}
	return nil, fmt.Errorf("encoding %d is unknown to this build; upgrade it", v.Encoding)
}

// MarshalJSON returns the JSON view, on one line.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.Encoding == pb.Encoding_ENCODING_JSON {
		var line bytes.Buffer
		err := json.Compact(&line, v.Data)
		return line.Bytes(), err
	}
	view, err := v.View()
	if err != nil {
		return nil, err
	}
	return marshal(view)
}

// UnmarshalJSON keeps a copy of the text.
func (v *Value) UnmarshalJSON(text []byte) error {
	*v = FromJSON(bytes.Clone(text))
	return nil
}

// marshal is json.Marshal without the HTML escapes, which only hinder reading.
func marshal(v any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), nil
}

func parse(text []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return nil, fmt.Errorf("not JSON: %w", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("not JSON: text follows the value")
	}
	return withNumbers(tree), nil
}

// withNumbers replaces each json.Number in place.
func withNumbers(tree any) any {
	switch tree := tree.(type) {
	case json.Number:
		if whole, err := tree.Int64(); err == nil {
			return integer(whole)
		}
		if large, err := strconv.ParseUint(tree.String(), 10, 64); err == nil {
			return large
		}
		nearest, _ := tree.Float64() // out of range gives an infinity, which is the nearest answer
		return nearest
	case []any:
		for i, item := range tree {
			tree[i] = withNumbers(item)
		}
	case map[string]any:
		for key, item := range tree {
			tree[key] = withNumbers(item)
		}
	}
	return tree
}

// integer gives an int where one is wide enough, which on ARMv7 is not always.
func integer(n int64) any {
	if int64(int(n)) == n {
		return int(n)
	}
	return n
}
