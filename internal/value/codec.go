package value

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"agentkit/internal/schema"
	pb "agentkit/proto/agentkit/v1"
)

// Codec converts between T and payloads, checking what it reads against T's schema.
type Codec[T any] struct {
	Schema *schema.Schema
	// message is set when T is a protobuf message.
	message proto.Message
	// durations is set when T holds a time.Duration, whose view is text such as "5s".
	durations bool
	// arrow is set when T is an array or a record of the Arrow module.
	arrow bool
	// array is set when T is an [Array].
	array arrayCodec[T]
}

// NewCodec returns the codec of T. Like [schema.For], it panics if T can have none.
func NewCodec[T any]() Codec[T] {
	if spec, err := arrowSchema(reflect.TypeFor[T]()); err != nil {
		panic(err)
	} else if spec != nil {
		return Codec[T]{Schema: spec, arrow: true}
	}
	var zero T
	if a, ok := asArray(zero); ok {
		array := a.newCodec().(arrayCodec[T])
		return Codec[T]{Schema: array.schema(), array: array}
	}
	c := Codec[T]{Schema: schema.For(reflect.TypeFor[T]())}
	c.message, _ = any(zero).(proto.Message)
	c.durations = strings.Contains(schema.Marshal(c.Schema), `"format":"duration"`)
	return c
}

// Encode returns v as a payload.
func (c Codec[T]) Encode(v T) (Value, error) {
	if data, ok := any(v).([]byte); ok { // Of would box it on the heap
		return Value{Encoding: pb.Encoding_ENCODING_BYTES, Data: data}, nil
	}
	if c.IsArrow() {
		return written(c.Draft(v))
	}
	encoded, err := Of(v)
	if err != nil || !c.durations || c.message != nil {
		return encoded, err
	}
	view, err := encoded.View()
	if err != nil {
		return Value{}, err
	}
	return Of(mapDurations(c.Schema, view, func(nanos any) any {
		if number := reflect.ValueOf(nanos); number.CanInt() {
			return time.Duration(number.Int()).String()
		}
		return nanos // the type wrote its own text
	}))
}

// Decode reads a payload of T's own type directly, and any other through its view.
// An [Array] may lie in v's data, and is valid for as long as that is. A type of the Arrow module
// holds v's lease until [Codec.Release]. No other result refers to leased data.
func (c Codec[T]) Decode(v Value) (T, error) {
	if c.array != nil {
		return c.array.decode(v)
	}
	var result T
	if c.arrow {
		decoded, err := Arrow.Decode(v, reflect.TypeFor[T]())
		result, _ = decoded.(T)
		return result, err
	}
	v = v.Own()
	switch target := any(&result).(type) {
	case *Value:
		*target = v
		return result, nil
	case *[]byte:
		if v.Encoding == pb.Encoding_ENCODING_BYTES {
			*target = v.Data
			return result, nil
		}
		if data, ok := arrowBytes(v); ok {
			*target = data
			return result, nil
		}
	}
	if c.message != nil && v.Encoding == pb.Encoding_ENCODING_PROTOBUF && v.Type == c.Schema.Title {
		return Unmarshal[T](v)
	}
	view, err := v.View()
	if err != nil {
		return result, err
	}
	view = schema.Adapt(c.Schema, view)
	if err := checkPresent(c.Schema, view); err != nil {
		return result, err
	}
	result, problems := c.FromTree(view)
	return result, Join(problems)
}

// FromTree checks a JSON-like tree and converts it to T.
func (c Codec[T]) FromTree(tree any) (T, []schema.Problem) {
	var result T
	tree, problems := schema.Check(c.Schema, tree)
	if len(problems) > 0 {
		return result, problems
	}
	if same, ok := tree.(T); ok {
		return same, nil
	}
	if c.durations && c.message != nil {
		tree = mapDurations(c.Schema, tree, protoDuration)
	} else if c.durations {
		tree = mapDurations(c.Schema, tree, func(text any) any { return int64(checkedDuration(text)) })
	}
	text, err := json.Marshal(tree)
	if err == nil && c.message != nil {
		m := c.message.ProtoReflect().New().Interface()
		result, err = m.(T), protojson.Unmarshal(text, m)
	} else if err == nil {
		err = json.Unmarshal(text, &result)
	}
	if err != nil {
		return result, []schema.Problem{{Message: err.Error()}}
	}
	return result, nil
}

func checkedDuration(text any) time.Duration {
	d, _ := schema.ParseDuration(fmt.Sprint(text))
	return d
}

func protoDuration(text any) any {
	d := checkedDuration(text)
	return fmt.Sprintf("%d.%09ds", d/time.Second, d%time.Second)
}

// checkPresent refuses a one-field message without its field, where protobuf's
// default would turn a missing reading into a reading of 0.
func checkPresent(spec *schema.Schema, tree any) error {
	if spec.Title != "" && len(spec.Properties) == 1 && isEmpty(tree) {
		return fmt.Errorf("expected %s, got nothing", schema.Name(spec))
	}
	return nil
}

// Join makes one error of problems, or nil of none.
func Join(problems []schema.Problem) error {
	if len(problems) == 0 {
		return nil
	}
	texts := make([]string, len(problems))
	for i, problem := range problems {
		texts[i] = problem.Error()
	}
	return errors.New(strings.Join(texts, "; "))
}

func isEmpty(tree any) bool {
	object, ok := tree.(map[string]any)
	if !ok {
		return tree == nil
	}
	for _, field := range object {
		if field != nil {
			return false
		}
	}
	return true
}

// mapDurations replaces, in place, each part of tree that s calls a duration.
func mapDurations(s *schema.Schema, tree any, convert func(any) any) any {
	if s == nil || tree == nil {
		return tree
	}
	if s.Format == "duration" {
		return convert(tree)
	}
	switch tree := tree.(type) {
	case []any:
		for i, item := range tree {
			tree[i] = mapDurations(s.Items, item, convert)
		}
	case map[string]any:
		for key, item := range tree {
			field, ok := s.Properties[key]
			if !ok {
				field = s.AdditionalProperties
			}
			tree[key] = mapDurations(field, item, convert)
		}
	}
	return tree
}
