package schema

import (
	"math"
	"strconv"
	"strings"
)

// Plain is an unquoted scalar from YAML or from key=value on a command line.
// The schema decides its type: 17 is a number in a number field, and the text
// "17" in a string field.
type Plain string

// Resolve returns what p means where no schema says, by the YAML 1.2 core
// schema: nil, a bool, an int64 (a uint64 if only that holds it), a float64 or
// a string.
func (p Plain) Resolve() any {
	text := string(p)
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil
	case "true", "True", "TRUE":
		return true
	case "false", "False", "FALSE":
		return false
	case ".nan", ".NaN", ".NAN":
		return math.NaN()
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return math.Inf(1)
	case "-.inf", "-.Inf", "-.INF":
		return math.Inf(-1)
	}
	if n, ok := parseNumber(text); ok {
		return n
	}
	return text
}

func parseNumber(text string) (any, bool) {
	digits, base := strings.TrimPrefix(text, "+"), 10
	if rest, ok := strings.CutPrefix(text, "0x"); ok {
		digits, base = rest, 16
	} else if rest, ok := strings.CutPrefix(text, "0o"); ok {
		digits, base = rest, 8
	}
	if n, err := strconv.ParseUint(digits, base, 64); err == nil {
		if n > math.MaxInt64 {
			return n, true
		}
		return int64(n), true
	}
	// Go also reads inf, nan, hexadecimal floats and underscores, which YAML does not.
	if strings.Trim(text, "0123456789+-.eE") != "" {
		return nil, false
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, true
	}
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil || math.IsInf(n, 0)
}

// boolean reads p in a field that is declared boolean.
func (p Plain) boolean() (value, ok bool) {
	switch strings.ToLower(string(p)) {
	case "true", "on", "yes":
		return true, true
	case "false", "off", "no":
		return false, true
	}
	return false, false
}
