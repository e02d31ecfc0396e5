package expr

import (
	"fmt"
	"strings"
	"unicode"
)

// CheckName returns an error, with a name that would do, unless an expression
// can use name as a variable.
func CheckName(name string) error {
	if isKeyword(name) {
		return fmt.Errorf("%q is a keyword of expressions: use another name, such as %q", name, name+"_value")
	}
	usable := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, name)
	if usable == "" || strings.IndexFunc(usable, unicode.IsDigit) == 0 {
		usable = "_" + usable
	}
	if usable != name {
		return fmt.Errorf("%q cannot be used in an expression, where a name is a letter or _ and then letters, digits and _ (call it %q)", name, usable)
	}
	return nil
}

func isKeyword(name string) bool {
	switch name {
	case "true", "false", "nil", "not", "and", "or", "in", "let", "if", "else",
		"matches", "contains", "startsWith", "endsWith":
		return true
	}
	return false
}
