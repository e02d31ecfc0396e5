package node

import (
	"agentkit/internal/schema"
	"agentkit/internal/value"
)

// Value is a payload of any type. Sending one on passes it along unchanged.
type Value struct {
	_       schema.Anything
	payload value.Value
}

// ValueOf encodes a protobuf message, a byte slice, or anything that marshals to JSON.
func ValueOf(v any) (Value, error) {
	if same, ok := v.(Value); ok {
		return same, nil
	}
	payload, err := value.Of(v)
	return Value{payload: payload}, err
}

// View returns the value's JSON view, made of nil, bool, int (for whole numbers),
// float64, string, []any and map[string]any. Bytes appear as base64.
func (v Value) View() (any, error) { return v.payload.View() }

// MarshalJSON returns the value's JSON view, on one line.
func (v Value) MarshalJSON() ([]byte, error) { return v.payload.MarshalJSON() }

// UnmarshalJSON makes v the JSON value in text.
func (v *Value) UnmarshalJSON(text []byte) error { return v.payload.UnmarshalJSON(text) }

// Tick is the type of an input that only says when: a timer, or any other message.
type Tick struct{ _ schema.Anything }

// None is the type of an empty config, parameter list or result.
type None struct{}
