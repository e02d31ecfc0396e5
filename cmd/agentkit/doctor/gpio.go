package doctor

import (
	"fmt"

	"agentkit/devices/board"
)

// jetPack6 is the release of Jetson Linux that JetPack 6 holds.
const jetPack6 = 36

func (m machine) checkGPIO(a *Area) {
	chips, err := m.gpioChips()
	for _, chip := range chips {
		a.Note("%s: %s, %d lines", chip.Device, chip.Label, chip.Lines)
	}
	devices := m.glob("/dev/gpiochip*")
	if m.checkAccess(a, deviceGrant("gpio", "gpio", `SUBSYSTEM=="gpio", KERNEL=="gpiochip*"`), devices...) {
		a.listed(err)
	}
	if len(devices) == 0 && m.board.Family != "" {
		a.Fail("this board has GPIO chips, but /dev has none: in a container, pass them in with --device /dev/gpiochip0", "")
	}
	var release int
	if _, err := fmt.Sscanf(m.read("/etc/nv_tegra_release"), "# R%d", &release); m.board.Family == board.Jetson && (err != nil || release >= jetPack6) {
		// Without the file the release is unknown, as in a container.
		a.Warn("from JetPack 6 on, writing a header pin succeeds and does nothing until its pinmux makes it an output, which cannot be seen from here", jetsonIO)
	}
}
