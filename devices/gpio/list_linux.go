package gpio

import (
	"errors"
	"sync"

	"github.com/warthog618/go-gpiocdev"

	"agentkit/devices/board"
)

// Chips lists the chips that can be read, and says why the first of the others cannot.
// It takes no line.
func Chips() ([]Chip, error) {
	chips, err := readChips()
	var listed []Chip
	for _, c := range chips {
		listed = append(listed, Chip{Device: c.device, Label: c.label, Lines: len(c.lines)})
	}
	return listed, err
}

func readChips() (chips []chip, unreadable error) {
	for _, device := range gpiocdev.Chips() {
		c, err := readChip(device)
		switch {
		case err == nil:
			chips = append(chips, c)
		case errors.Is(err, gpiocdev.ErrNotCharacterDevice):
			// Raspberry Pi OS links gpiochip4 to gpiochip0 for older programs.
		case unreadable == nil:
			unreadable = explainChip(device, err)
		}
	}
	return chips, unreadable
}

func kernelLocator(b board.Board) locator {
	chips, _ := readChips() // without them the board's table decides
	return locatorOf(b, chips)
}

// locatorOf remembers its answers, since each name is compared with every other.
func locatorOf(b board.Board, chips []chip) locator {
	var known sync.Map
	return func(name string) string {
		if answer, ok := known.Load(name); ok {
			return answer.(string)
		}
		answer := ""
		if at, err := findOn(b, chips, name); err == nil {
			answer = at.String()
		}
		known.Store(name, answer)
		return answer
	}
}
