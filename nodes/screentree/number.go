package screentree

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

const maxNumberText = 200

// numberPatterns are what stands around the one number in a text, and what there makes its meaning doubtful.
var numberPatterns = sync.OnceValue(func() (p struct{ whole, sign, before, after *regexp.Regexp }) {
	p.whole = regexp.MustCompile(`^(\PN*?)((?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)((?:\PN|\pL[²³])*)$`)
	// A dash after a word is a hyphen, except in a script without spaces.
	p.sign = regexp.MustCompile(`(^|[\s\pZ:：=\p{Sc}\p{Han}])[-−–－]\p{Sc}?$`)
	// A part of a name or of another number, a bound, a loose dash, or an accountant's negative.
	p.before = regexp.MustCompile(`(?:\p{Latin}|[.,]|[\p{Pd}−<>≤≥±(][=\s\pZ\p{Sc}]*)$`)
	// A trailing sign, or a multiplier.
	p.after = regexp.MustCompile(`^(?:[\p{Pd}−+]|(?:[kKMB]|bn)\b|[\s\pZ]*(?:[百千万萬亿億]|(?i:thousand|[mb]illion)))`)
	return p
})

// parseNumber reads text that clearly holds one number, such as "1,234.5 °C".
func parseNumber(text string) (float64, error) {
	if len(text) > maxNumberText {
		return 0, fmt.Errorf("a text of %d bytes is over the limit of %d for a number", len(text), maxNumberText)
	}
	p := numberPatterns()
	if parts := p.whole.FindStringSubmatch(text); parts != nil {
		before, digits, after := parts[1], strings.ReplaceAll(parts[2], ",", ""), parts[3]
		if at := p.sign.FindStringSubmatchIndex(before); at != nil {
			before, digits = before[:at[3]], "-"+digits
		}
		if !p.before.MatchString(before) && !p.after.MatchString(after) {
			return strconv.ParseFloat(digits, 64)
		}
	}
	return 0, fmt.Errorf("%q is not clearly one number", text)
}
