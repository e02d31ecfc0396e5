package nodes

import (
	"fmt"
	"os"
	"strings"

	"agentkit/devices/gpio"
	"agentkit/nodes/adb"
	"agentkit/nodes/desktop"
)

const lineClaim = "GPIO line "

// Overlap returns a function that says why two claims with different texts take the
// same GPIO line, chip, phone or display, and whether that is certain. It asks nothing of this
// machine's hardware with sim, or about claims that are not made here.
func Overlap(sim bool) func(claim, other string, here bool) (reason string, certain bool) {
	var local gpio.Wiring
	if !sim {
		local = gpio.LocalWiring()
	}
	return func(claim, other string, here bool) (string, bool) {
		var wiring gpio.Wiring
		var display string
		if here {
			wiring, display = local, os.Getenv("DISPLAY")
		}
		if reason, certain := desktop.Overlap(claim, other, display); reason != "" {
			return reason, certain
		}
		if isChannelOf(claim, other) || isChannelOf(other, claim) {
			return "only nodes that each take a channel can share a chip", true
		}
		if adb.Overlap(claim, other) {
			return "give each of several phones' nodes its serial", true
		}
		if !strings.HasPrefix(claim, lineClaim) {
			claim, other = other, claim
		}
		line, isLine := strings.CutPrefix(claim, lineClaim)
		if !isLine {
			return "", false
		}
		if second, ok := strings.CutPrefix(other, lineClaim); ok {
			return wiring.Same(line, second)
		}
		for _, used := range busLines(other) {
			if same, _ := wiring.Same(line, used); (same != "" || line == used) && wiring.MayBePi() {
				return fmt.Sprintf("on a Raspberry Pi that bus has %s, unless an overlay moves it", used), false
			}
		}
		return "", false
	}
}

// isChannelOf reports whether a claim is for one channel of what another claims whole.
func isChannelOf(claim, whole string) bool {
	return strings.HasPrefix(claim, "channel ") && strings.HasSuffix(claim, " of "+whole)
}

// busLines returns the lines that a Raspberry Pi gives by default to a claimed bus.
func busLines(claim string) []string {
	switch {
	case strings.Contains(claim, "I2C ") && strings.HasSuffix(claim, " bus 1"):
		return []string{"GPIO2", "GPIO3"}
	case strings.HasPrefix(claim, "SPI device 0."):
		// The controller holds both chip selects, whichever is used.
		return []string{"GPIO7", "GPIO8", "GPIO9", "GPIO10", "GPIO11"}
	}
	return nil
}
