// Package bytelist reads a few bytes as people copy them from a data sheet.
package bytelist

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"agentkit/internal/schema"
)

// Max is the most bytes in a list.
const Max = 4096

// Bytes is written as a list of numbers, or as the text that [Parse] reads.
type Bytes []byte

// Parse reads bytes such as "0xf4 0x27", "0xf4,39" or "[0xf4, 0x27]". What could be
// meant in two ways is refused: 0x00af, and 010.
func Parse(text string) (Bytes, error) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	}
	list := Bytes{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		digits, isHex := strings.CutPrefix(strings.ToLower(word), "0x")
		base, doubtful := 10, len(word) > 1 && word[0] == '0'
		if isHex {
			base, doubtful = 16, len(digits) > 2
		}
		n, err := strconv.ParseUint(digits, base, 8)
		if err != nil || doubtful {
			return nil, fmt.Errorf("%.24q is not a byte: write each one as 0x00 to 0xff or 0 to 255, such as 0xf4,0x27", word)
		}
		if len(list) == Max {
			return nil, fmt.Errorf("there are more than %d bytes: send them in parts", Max)
		}
		list = append(list, byte(n))
	}
	return list, nil
}

// String returns text such as "0xf4 0x27".
func (b Bytes) String() string { return fmt.Sprintf("% #x", []byte(b)) }

// Numbers returns bytes in the form that an expression can index and compute with.
func Numbers(data []byte) []int {
	numbers := make([]int, len(data))
	for i, b := range data {
		numbers[i] = int(b)
	}
	return numbers
}

// JSONSchema describes the type. It takes no bare number, so that 0x00af on a command
// line or in YAML arrives as text, and is not silently cut to one byte.
func (Bytes) JSONSchema() *schema.Schema {
	number := &schema.Schema{Type: "integer", Minimum: new(0.0), Maximum: new(255.0)}
	return &schema.Schema{AnyOf: []*schema.Schema{{Type: "array", Items: number, MaxItems: new(Max)}, {Type: "string"}}}
}

// MarshalJSON implements [json.Marshaler].
func (b Bytes) MarshalJSON() ([]byte, error) { return json.Marshal(Numbers(b)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (b *Bytes) UnmarshalJSON(data []byte) (err error) {
	var text string
	if json.Unmarshal(data, &text) != nil {
		text = string(data)
	}
	*b, err = Parse(text)
	return err
}
