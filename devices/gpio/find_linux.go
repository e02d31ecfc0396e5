package gpio

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agentkit/devices/board"
)

// maxSuggestions bounds the line names in one error; a Jetson has about 200.
const maxSuggestions = 8

// chip is what the kernel says of one GPIO controller.
type chip struct {
	device string   // gpiochip0; the number can change with the kernel
	label  string   // pinctrl-rp1
	lines  []string // names by offset, empty where a line has none
}

// isPiHeader reports whether the chip's offsets are a Raspberry Pi's GPIO numbers.
func (c chip) isPiHeader() bool { return board.Chip(c.label) == board.PiChip }

// place is where a line is.
type place struct {
	chip   string
	offset int
}

func (p place) String() string { return fmt.Sprintf("%s:%d", p.chip, p.offset) }

// find resolves a canonical name on this machine.
func find(chips []chip, name string) (place, error) { return findOn(board.Detect("/"), chips, name) }

// findOn resolves a canonical name. It refuses a name that fits several lines,
// since a guess could drive the wrong pin.
func findOn(b board.Board, chips []chip, name string) (place, error) {
	if len(chips) == 0 {
		return place{}, errors.New("this machine has no GPIO chips (/dev/gpiochip*): run on a board, or use --sim for a simulated one")
	}
	pin, isPin := pinNumber(name)
	if isPin && b.Header != nil {
		return byPin(b.Header, chips, pin)
	}
	found := byName(chips, name)
	if isPin && len(found) == 0 {
		return place{}, fmt.Errorf("the header of this board (%s) is not known, so its pins have no numbers: %s; without a board, use --sim",
			cmp.Or(b.Model, "no device tree"), suggest(chips, name))
	}
	if len(found) != 1 {
		if other := byOffset(chips, name); len(other) > 0 {
			found = other
		}
	}
	switch len(found) {
	case 0:
		if b.Header != nil {
			return place{}, fmt.Errorf("no such line on this %s: use a header pin such as pin 11, or %s", b.Header.Name, suggest(chips, name))
		}
		return place{}, fmt.Errorf("no such line: %s; without a board, use --sim", suggest(chips, name))
	case 1:
		return found[0], nil
	}
	return place{}, fmt.Errorf("the name fits several lines: use one of %v", found)
}

// byPin resolves a header pin by the board's table. It looks only at the chip that the
// table names, since a Jetson's line names can look like a Pi's and mean other pins.
func byPin(header *board.Header, chips []chip, pin int) (place, error) {
	line, err := header.Line(pin)
	if err != nil {
		return place{}, err
	}
	for _, c := range chips {
		if board.Chip(c.label) != line.Chip || line.Offset >= len(c.lines) {
			continue
		}
		// A kernel that numbers the chip's lines differently still gives them their names.
		if named := slices.Index(c.lines, line.Name); line.Name != "" && named >= 0 {
			return place{c.device, named}, nil
		}
		return place{c.device, line.Offset}, nil
	}
	return place{}, fmt.Errorf("on a %s it is offset %d of %s, which this kernel lacks: %s", header.Name, line.Offset, line.Chip, suggest(chips, line.Name))
}

func byName(chips []chip, name string) []place {
	var found []place
	for _, c := range chips {
		for offset, line := range c.lines {
			if canonical, err := Canonical(line); err == nil && canonical == name {
				found = append(found, place{c.device, offset})
			}
		}
	}
	return found
}

// byOffset resolves CHIP:OFFSET, and GPIOn on a Raspberry Pi, whose line names
// differ between kernels.
func byOffset(chips []chip, name string) []place {
	fits := chip.isPiHeader
	offset, ok := headerNumber(name)
	if !ok {
		var wanted string
		if wanted, offset, ok = splitOffset(name); !ok {
			return nil
		}
		fits = func(c chip) bool { return c.device == wanted || c.label == wanted }
	}
	var found []place
	for _, c := range chips {
		if fits(c) && offset < len(c.lines) {
			found = append(found, place{c.device, offset})
		}
	}
	return found
}

// suggest lists the chips, and the line names that start most like name.
func suggest(chips []chip, name string) string {
	var ranges, names []string
	for _, c := range chips {
		ranges = append(ranges, fmt.Sprintf("%s (%s, offsets 0 to %d)", c.device, c.label, len(c.lines)-1))
		for _, line := range c.lines {
			if line != "" && !slices.Contains(names, line) {
				names = append(names, line)
			}
		}
	}
	advice := "CHIP:OFFSET on " + strings.Join(ranges, " or ")
	if len(names) == 0 {
		return "no line here has a name, so use " + advice
	}
	slices.SortStableFunc(names, func(a, b string) int { return sharedPrefix(b, name) - sharedPrefix(a, name) })
	names = names[:min(len(names), maxSuggestions)]
	return "use a name such as " + strings.Join(names, ", ") + "; or " + advice
}

// sharedPrefix counts the leading bytes that a and b share, ignoring case.
func sharedPrefix(a, b string) int {
	a, b = strings.ToLower(a), strings.ToLower(b)
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
