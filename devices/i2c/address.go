package i2c

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agentkit/internal/schema"
)

// Address is a chip's seven-bit address, or 0 for none. Its JSON view is text such as
// "0x76", and it is also read from a number.
type Address uint8

// The addresses outside these are reserved, and reach no single chip.
const (
	firstAddress Address = 0x08
	lastAddress  Address = 0x77
)

func (a Address) String() string { return fmt.Sprintf("0x%02x", uint8(a)) }

// ParseAddress reads 0x76 or 118.
func ParseAddress(text string) (Address, error) {
	digits, base := text, 10
	if rest, ok := strings.CutPrefix(strings.ToLower(text), "0x"); ok {
		digits, base = rest, 16
	}
	n, err := strconv.ParseUint(digits, base, 8)
	switch a := Address(n); {
	case err != nil:
		return 0, fmt.Errorf("%.24q is not an I2C address: write one from %s to %s", text, firstAddress, lastAddress)
	case a > lastAddress && a>>1 <= lastAddress:
		return 0, fmt.Errorf("I2C address %s is above %s: if the data sheet counts the read/write bit, write %s", a, lastAddress, a>>1)
	case a < firstAddress || a > lastAddress:
		return 0, fmt.Errorf("I2C address %s is reserved: write one from %s to %s", a, firstAddress, lastAddress)
	}
	return Address(n), nil
}

// Among returns a if it is one of the addresses that a chip can have, and the first of them if a is 0.
func (a Address) Among(possible []Address) (Address, error) {
	switch {
	case a == 0:
		return possible[0], nil
	case slices.Contains(possible, a):
		return a, nil
	}
	names := make([]string, len(possible))
	for i, address := range possible {
		names[i] = address.String()
	}
	return a, fmt.Errorf("this chip cannot be at %s (%d in decimal): write %s", a, a, strings.Join(names, " or "))
}

// JSONSchema describes the type.
func (Address) JSONSchema() *schema.Schema {
	return &schema.Schema{AnyOf: []*schema.Schema{{Type: "integer"}, {Type: "string"}}}
}

// MarshalJSON implements [json.Marshaler].
func (a Address) MarshalJSON() ([]byte, error) { return json.Marshal(a.String()) }

// UnmarshalJSON implements [json.Unmarshaler].
func (a *Address) UnmarshalJSON(data []byte) (err error) {
	*a, err = ParseAddress(strings.Trim(string(data), `"`))
	return err
}
