// Package board recognises Raspberry Pi and Jetson boards from the device tree,
// and knows which GPIO line is behind each pin of their 40-pin headers.
//
// A Raspberry Pi Compute Module, and a Jetson whose device tree names another
// maker's carrier, get no header: the carrier decides where the lines go.
package board

import (
	"os"
	"path/filepath"
	"strings"
)

// Family is a maker's range of boards, which share their set-up tools.
type Family string

// The families. Any other machine has the empty one.
const (
	RaspberryPi Family = "Raspberry Pi"
	Jetson      Family = "Jetson"
)

// Board is what the device tree says of a machine. It is zero where there is no tree.
type Board struct {
	// Model is the tree's own text, such as "Raspberry Pi 5 Model B Rev 1.0".
	Model  string
	Family Family
	// Header is nil if the board's pins are not known.
	Header *Header
}

// Detect reads the device tree of the system whose files are under root, normally "/".
func Detect(root string) Board {
	property := func(name string) []string {
		data, _ := os.ReadFile(filepath.Join(root, "sys/firmware/devicetree/base", name)) // a PC has none
		return strings.Split(string(data), "\x00")
	}
	b := Board{Model: strings.TrimSpace(property("model")[0])}
	for _, compatible := range property("compatible") {
		switch {
		case strings.HasPrefix(compatible, "raspberrypi,"):
			b.Family = RaspberryPi
		case strings.HasPrefix(compatible, "nvidia,tegra"):
			b.Family = Jetson
		}
		for _, header := range Headers() {
			if b.Header == nil && header.fits(compatible) {
				b.Header = header
			}
		}
	}
	return b
}
