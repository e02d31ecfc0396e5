package gpio

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"agentkit/devices/board"
)

// maxNameBytes leaves room for the kernel's longest label, 31 bytes, and an offset.
const maxNameBytes = 64

const nameForms = "use a name such as GPIO17, a header pin such as pin 11, or CHIP:OFFSET such as gpiochip0:17"

// Canonical checks a line name and returns the form under which its spellings
// compare equal: "17", "gpio17" and "GPIO17" all give "GPIO17", and "Pin 011"
// gives "pin 11". It knows no board, so whether "GPIO17", "pin 11" and
// "gpiochip0:17" are one line is for [Wiring.Same] to say.
// The result never holds a path separator and is never "." or "..".
func Canonical(name string) (string, error) {
	switch {
	case strings.TrimSpace(name) == "":
		return "", errors.New("the line name is empty: " + nameForms)
	case len(name) > maxNameBytes:
		return "", fmt.Errorf("line name %.20q... is longer than %d bytes: %s", name, maxNameBytes, nameForms)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return "", fmt.Errorf("line name %q holds a character that cannot be printed: %s", name, nameForms)
	case name == "." || name == ".." || strings.ContainsAny(name, `/\`):
		return "", fmt.Errorf("line name %q looks like a path: %s", name, nameForms)
	}
	if n, ok := headerNumber(name); ok {
		return "GPIO" + strconv.Itoa(n), nil
	}
	if pin, ok := pinNumber(name); ok {
		if err := board.CheckPin(pin); err != nil {
			return "", fmt.Errorf("%w; a Raspberry Pi's GPIO numbers are written as in GPIO17", err)
		}
		return "pin " + strconv.Itoa(pin), nil
	}
	if chip, offset, ok := splitOffset(name); ok {
		return chip + ":" + strconv.Itoa(offset), nil
	}
	return name, nil
}

// OnPi is [Canonical] for a board that is known to be a Raspberry Pi, where "pin 11" gives "GPIO17".
func OnPi(name string) (string, error) {
	name, err := Canonical(name)
	if pin, ok := pinNumber(name); ok {
		line, err := board.Pi.Line(pin)
		return "GPIO" + strconv.Itoa(line.Offset), err
	}
	return name, err
}

// pinNumber reads the n of "pin n", in either case. The space matters: some kernels
// have lines called PIN11.
func pinNumber(name string) (n int, ok bool) {
	words := strings.Fields(name) // also at the no-break space that a pasted name can hold
	if len(words) != 2 || !strings.EqualFold(words[0], "pin") {
		return 0, false
	}
	return parseOffset(words[1])
}

// headerNumber reads the n of "n" or "GPIOn", in either case.
func headerNumber(name string) (n int, ok bool) {
	const prefix = "gpio"
	if len(name) > len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
		name = name[len(prefix):]
	}
	return parseOffset(name)
}

// splitOffset reads CHIP:OFFSET. It cuts at the last colon, because ACPI chip
// labels such as INT3450:00 hold one themselves.
func splitOffset(name string) (chip string, offset int, ok bool) {
	colon := strings.LastIndexByte(name, ':')
	if colon <= 0 {
		return "", 0, false
	}
	offset, ok = parseOffset(name[colon+1:])
	return name[:colon], offset, ok
}

// parseOffset reads a decimal line number, which the kernel keeps in 16 bits.
func parseOffset(digits string) (int, bool) {
	n, err := strconv.ParseUint(digits, 10, 16)
	return int(n), err == nil
}
