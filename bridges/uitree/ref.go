package uitree

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// firstLetters is "e" where letters count as a spreadsheet's columns do: a is 1, aa is 27.
const firstLetters = 5

// Ref returns the id as users write it: letters for the high 32 bits, from "e",
// and then the low 32 in decimal.
func (id ID) Ref() string {
	ref := make([]byte, 0, 17)
	for n := uint64(id>>32) + firstLetters; n > 0; n = (n - 1) / 26 {
		ref = append(ref, byte('a'+(n-1)%26))
	}
	slices.Reverse(ref)
	return string(strconv.AppendUint(ref, uint64(id&math.MaxUint32), 10))
}

// ParseRef reads what [ID.Ref] wrote, with or without a snapshot's brackets.
func ParseRef(ref string) (ID, error) {
	bare := strings.Trim(ref, "[] ")
	digits := strings.TrimLeft(bare, "abcdefghijklmnopqrstuvwxyz")
	var letters uint64
	for _, letter := range bare[:len(bare)-len(digits)] {
		letters = letters*26 + uint64(letter-'a'+1)
	}
	low, _ := strconv.ParseUint(digits, 10, 32)
	// Writing it again catches every overflow and stray character.
	if id := ID((letters-firstLetters)<<32 | low); id != 0 && id.Ref() == bare {
		return id, nil
	}
	return 0, Refuse(Malformed, "%s is not a ref: copy one such as e12 from a snapshot or from find", brief(ref))
}
