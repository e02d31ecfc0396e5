package pwm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agentkit/devices/gpio"
)

// The ends of the device names of the chips on a header. They are register addresses.
const (
	piChip   = "20c000.pwm" // up to the Pi 4, behind a prefix that differs by model
	pi5Chip  = "1f00098000.pwm"
	nanoChip = "7000a000.pwm"
)

// route is a channel that a pinmux can put on a header line.
type route struct {
	chip      string
	channel   int
	line, pin string
}

// routes come from the README of Raspberry Pi's overlays, RP1's pin functions
// and the pin data of NVIDIA's Jetson.GPIO.
var routes = []route{
	{piChip, 0, "GPIO12", "pin 32"}, {piChip, 1, "GPIO13", "pin 33"}, {piChip, 0, "GPIO18", "pin 12"}, {piChip, 1, "GPIO19", "pin 35"},
	{pi5Chip, 0, "GPIO12", "pin 32"}, {pi5Chip, 1, "GPIO13", "pin 33"}, {pi5Chip, 2, "GPIO18", "pin 12"}, {pi5Chip, 3, "GPIO19", "pin 35"},
	{nanoChip, 0, "", "pin 32"}, {nanoChip, 2, "", "pin 33"},
}

// Name is a checked name of a channel.
type Name struct {
	text string
	// chip is empty for a header line.
	chip    string
	channel int
}

// ParseName checks a name without touching hardware.
func ParseName(text string) (Name, error) {
	canonical, err := gpio.Canonical(text)
	if err == nil {
		if slices.ContainsFunc(routes, func(r route) bool { return r.has(canonical) }) {
			return Name{text: canonical}, nil
		}
		colon := strings.LastIndexByte(canonical, ':')
		if channel, err := strconv.ParseUint(canonical[colon+1:], 10, 16); err == nil && colon > 0 {
			return Name{text: canonical, chip: canonical[:colon], channel: int(channel)}, nil
		}
	}
	return Name{}, fmt.Errorf("%.64q is not a line with hardware PWM: use GPIO12, GPIO13, GPIO18 or GPIO19 (pin 32, 33, 12 or 35), "+
		"or CHIP:CHANNEL with a chip that `agentkit doctor` lists", text)
}

// String returns the form under which a name's spellings compare equal.
func (n Name) String() string { return n.text }

// IsLine reports whether the name is that of a GPIO line, which nothing else may then use.
func (n Name) IsLine() bool { return n.chip == "" }

func (r route) has(name string) bool { return name == r.line || name == r.pin }

// on returns the channel that the name means on a chip.
func (n Name) on(chip Chip) (channel int, ok bool) {
	if !n.IsLine() {
		return n.channel, (n.chip == chip.Name || n.chip == chip.folder) && n.channel < chip.Channels
	}
	for _, r := range routes {
		if r.has(n.text) && strings.HasSuffix(chip.Name, r.chip) {
			return r.channel, true
		}
	}
	return 0, false
}

// overlay returns the line of a Pi's config.txt that routes a channel to this header line.
func (n Name) overlay() string {
	for _, r := range routes {
		if r.has(n.text) {
			// The overlay takes the codes of BCM2835's ALT0 and ALT5, on a Pi 5 too.
			function := "4"
			if r.line == "GPIO18" || r.line == "GPIO19" {
				function = "2"
			}
			return "dtoverlay=pwm,pin=" + strings.TrimPrefix(r.line, "GPIO") + ",func=" + function
		}
	}
	return "dtoverlay=pwm"
}
