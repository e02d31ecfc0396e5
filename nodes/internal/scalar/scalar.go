// Package scalar spells JSON values as plain text.
package scalar

import "encoding/json"

// Text returns a string without its quotes, null as "", and anything else as its
// JSON, so that a long number keeps all its digits.
func Text(v json.RawMessage) string {
	var text string
	if json.Unmarshal(v, &text) != nil {
		return string(v)
	}
	return text
}
