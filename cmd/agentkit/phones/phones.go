// Package phones does the work of the verbs under `agentkit devices` that deal with one phone.
package phones

import (
	"fmt"
	"strings"
	"unicode"

	"agentkit/bridges/android/link"
)

// Phone is the phone that a verb was pointed at.
type Phone struct {
	Link link.Link
	// Serial is known once the phone has been reached. It is "" for the phone that this program runs on.
	Serial func() string
}

// Unfit is the error for a file that cannot be used. The phone is as it was.
type Unfit struct{ error }

func unfit(format string, args ...any) error { return Unfit{fmt.Errorf(format, args...)} }

// pick returns the option that picks this phone in a command of adb or of `agentkit devices`, after a space.
func (p Phone) pick() string {
	if p.Serial() == "" {
		return ""
	}
	if strings.ContainsFunc(p.Serial(), func(r rune) bool { return !unicode.IsPrint(r) }) {
		return " -s SERIAL" // a phone chooses its serial, and this one could steer a terminal
	}
	return " " + link.Quote("-s", p.Serial())
}

// adbShell returns the command by which a user runs a line on this phone.
func (p Phone) adbShell(line string) string {
	if p.Serial() == "" {
		return line
	}
	return "adb" + p.pick() + " shell " + link.Quote(line)
}
