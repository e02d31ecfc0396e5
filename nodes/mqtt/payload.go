package mqtt

import (
	"encoding/json"
	"errors"
	"unicode/utf8"

	"agentkit/dataflow/node"
	"agentkit/nodes/internal/scalar"
)

var errNotText = errors.New("the payload is not UTF-8 text; for binary data set format: bytes")

func decodeBytes(payload []byte) ([]byte, error) { return payload, nil }

func decodeText(payload []byte) (string, error) {
	if !utf8.Valid(payload) {
		return "", errNotText
	}
	return string(payload), nil
}

func decodeJSON(payload []byte) (v node.Value, err error) {
	if !utf8.Valid(payload) {
		return v, errNotText
	}
	// Decoded in full, which also refuses a number such as 1e999.
	if json.Unmarshal(payload, new(any)) != nil {
		return v, errors.New("the payload is not JSON; for words such as ON set format: text")
	}
	err = v.UnmarshalJSON(payload)
	return v, err
}

func encodeBytes(v []byte) ([]byte, error) { return v, nil }

// encodeText gives text without its quotes, and a reading of one field as that field.
func encodeText(v node.Value) ([]byte, error) {
	view, err := v.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(view, &fields) == nil && len(fields) == 1 {
		for _, only := range fields {
			view = only
		}
	}
	return []byte(scalar.Text(view)), nil
}
