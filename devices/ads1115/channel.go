package ads1115

import (
	"strings"

	"agentkit/internal/schema"
)

// Channel is "0" to "3" against ground, or one of the pairs "0-1", "0-3", "1-3" and "2-3".
// A single input may also be written as a number.
type Channel string

// JSONSchema describes the type.
func (Channel) JSONSchema() *schema.Schema {
	return &schema.Schema{AnyOf: []*schema.Schema{
		{Type: "integer", Enum: []any{int64(0), int64(1), int64(2), int64(3)}},
		{Type: "string", Enum: []any{"0", "1", "2", "3", "0-1", "0-3", "1-3", "2-3"}},
	}}
}

// UnmarshalJSON takes what the schema has passed.
func (c *Channel) UnmarshalJSON(data []byte) error {
	*c = Channel(strings.Trim(string(data), `"`))
	return nil
}
