package board

import (
	"fmt"
	"slices"
	"strings"
)

// Pins is the number of pins on a header. They count from 1.
const Pins = 40

// Header is the pin table that some boards share.
type Header struct {
	// Name names those boards, as in "Jetson AGX Orin".
	Name string
	// compatible holds the starts of their compatible strings in the device tree.
	compatible []string
	lines      [Pins + 1]Line
}

// Line is a GPIO line as the kernel knows it.
type Line struct {
	// Chip is the label of its chip, or [PiChip].
	Chip   string
	Offset int
	// Name is the kernel's name for it, if that can be relied on.
	Name string
}

// Headers returns every known header, [Pi] first.
func Headers() []*Header { return []*Header{Pi, &orinNano, &agxOrin, &nano} }

func (h *Header) fits(compatible string) bool {
	return slices.ContainsFunc(h.compatible, func(start string) bool { return strings.HasPrefix(compatible, start) })
}

// Line returns the line behind a pin.
func (h *Header) Line(pin int) (Line, error) {
	if err := CheckPin(pin); err != nil {
		return Line{}, err
	}
	if h.lines[pin].Chip == "" {
		return Line{}, fmt.Errorf("pin %d of a %s belongs to I2C or the serial port, and is not a GPIO line: choose another, such as pin 7", pin, h.Name)
	}
	return h.lines[pin], nil
}

// Named returns the header's line that the kernel calls name.
func (h *Header) Named(name string) (Line, bool) {
	for _, line := range h.lines {
		if name != "" && line.Name == name {
			return line, true
		}
	}
	return Line{}, false
}

// CheckPin refuses a pin that is a GPIO line on no header. The supplies are those of
// pinctrl/gpiolib.c in raspberrypi/utils; NVIDIA's tables have no line at any of them.
func CheckPin(pin int) error {
	var supply string
	switch pin {
	case 1, 17:
		supply = "3.3 V power"
	case 2, 4:
		supply = "5 V power"
	case 6, 9, 14, 20, 25, 30, 34, 39:
		supply = "ground"
	default:
		if pin < 1 || pin > Pins {
			return fmt.Errorf("there is no pin %d: the header has pins 1 to %d", pin, Pins)
		}
		return nil
	}
	return fmt.Errorf("pin %d of the header is %s, not a GPIO line", pin, supply)
}
