package gpio

import (
	"fmt"
	"strings"
	"sync"

	"agentkit/devices/board"
)

// Wiring tells which names mean one line. It is safe for concurrent use. The zero
// value knows nothing of this machine, and opens nothing.
type Wiring struct {
	// survey returns the board and a way to look a name up in its kernel.
	survey func() (board.Board, locator)
}

// A locator returns a text that is the same for all the names of a line, or "" for a
// name that it cannot find.
type locator func(name string) string

// LocalWiring asks this machine's device tree and GPIO chips when it first needs to.
// It takes no line.
func LocalWiring() Wiring {
	return Wiring{sync.OnceValues(func() (board.Board, locator) {
		b := board.Detect("/")
		return b, kernelLocator(b)
	})}
}

// Same says why two canonical names are one line, or returns "". The kernel decides if
// it knows both, and otherwise the board's table. Away from a known board, the names
// are taken to be for a Raspberry Pi, and what else could make them one is not certain.
func (w Wiring) Same(a, b string) (reason string, certain bool) {
	headers := board.Headers()
	if w.survey != nil {
		local, locate := w.survey()
		if at, other := locate(a), locate(b); at != "" && other != "" {
			if at != other {
				return "", false
			}
			return "both are " + at + " on this machine", true
		}
		if local.Header != nil {
			return sameOn(local.Header, a, b)
		}
	}
	if reason, certain = sameOn(board.Pi, a, b); reason != "" {
		return reason, certain
	}
	for _, header := range headers[1:] {
		if reason, sure := sameOn(header, a, b); sure {
			return reason, false
		}
	}
	return "", false
}

// MayBePi reports whether a flow on this machine can be meant for a Raspberry Pi's header.
func (w Wiring) MayBePi() bool {
	if w.survey == nil {
		return true
	}
	local, _ := w.survey()
	return local.Model == "" || local.Family == board.RaspberryPi
}

func sameOn(header *board.Header, a, b string) (reason string, certain bool) {
	first, known := lineOn(header, a)
	second, alsoKnown := lineOn(header, b)
	if !known || !alsoKnown || first.Offset != second.Offset {
		return "", false
	}
	if isDevice(second.Chip) {
		first, second = second, first
	}
	switch {
	case first.Chip == second.Chip:
		return "they are one line on a " + header.Name, true
	case isDevice(first.Chip) && !isDevice(second.Chip):
		return fmt.Sprintf("they are one line if %s is %s; validate on the board to be sure", first.Chip, second.Chip), false
	}
	return "", false
}

// lineOn resolves a name by a header's table. Its chip may be a device such as gpiochip0.
func lineOn(header *board.Header, name string) (board.Line, bool) {
	if pin, ok := pinNumber(name); ok {
		line, err := header.Line(pin)
		return line, err == nil
	}
	if n, ok := strings.CutPrefix(name, "GPIO"); ok && header == board.Pi {
		if offset, ok := parseOffset(n); ok {
			return board.Line{Chip: board.PiChip, Offset: offset}, true
		}
	}
	if chip, offset, ok := splitOffset(name); ok {
		return board.Line{Chip: board.Chip(chip), Offset: offset}, true
	}
	return header.Named(name)
}

func isDevice(chip string) bool { return strings.HasPrefix(chip, "gpiochip") }
