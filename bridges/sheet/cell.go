package sheet

import (
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Cell is one value of a row.
type Cell struct {
	Text string
	// Number is set if Text is a number with a decimal point, where it has decimals.
	Number bool
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil && strings.Trim(text, "0123456789+-.eE") == ""
}

// needsGuard reports whether a spreadsheet could take text for a formula. It looks
// past apostrophes, so that [unguard] undoes exactly what [guard] did.
func needsGuard(text string) bool {
	text = strings.TrimLeftFunc(text, func(r rune) bool { return r == '\'' || unicode.IsSpace(r) || unicode.IsControl(r) })
	if strings.HasPrefix(text, "-") && isNumber(strings.Replace(text, ",", ".", 1)) {
		return false
	}
	return strings.IndexAny(text, "=+-@＝＋－＠") == 0
}

func guard(text string) string {
	if needsGuard(text) {
		return "'" + text
	}
	return text
}

func unguard(text string) string {
	if needsGuard(text) {
		return strings.TrimPrefix(text, "'")
	}
	return text
}

// quote also covers the delimiters that the file does not use, since a spreadsheet
// in another country splits at them.
func quote(text string) string {
	if strings.ContainsAny(text, delimiters+"\"\r\n") || text != strings.TrimSpace(text) {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

// Field returns text as one field of a CSV file, which no spreadsheet takes for a formula.
func Field(text string) string { return quote(guard(text)) }

// identity is what stays of a key when a file is saved again.
func identity(text string) string {
	text = norm.NFC.String(strings.Join(strings.Fields(text), " "))
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return strings.ToLower(text)
	}
	return text
}

// isRounded reports whether text is what Excel makes of a long number, such as 1.23457E+15.
func isRounded(text string) bool {
	return strings.Contains(text, "E+") && isNumber(strings.Replace(text, ",", ".", 1))
}
