package doctor

import (
	"path/filepath"
	"slices"
	"strings"

	"agentkit/devices/board"
)

func (m machine) checkSerial(a *Area) {
	ports, err := m.serialPorts()
	if !a.listed(err) {
		return
	}
	consoles := strings.Fields(m.read("/sys/class/tty/console/active"))
	var free []string
	for _, port := range ports {
		device, _ := filepath.EvalSymlinks(filepath.Join(m.root, port))
		if !slices.Contains(consoles, filepath.Base(device)) {
			a.Note("%s", port)
			free = append(free, port)
			continue
		}
		a.Note("%s: the system's console", port)
		if m.board.Family == board.RaspberryPi && m.installed("raspi-config") {
			a.Warn("the console's messages and login prompt would disturb a device on "+port, "sudo raspi-config nonint do_serial_cons 1 && sudo reboot")
		}
	}
	m.checkAccess(a, deviceGrant("serial", "dialout", `SUBSYSTEM=="tty", KERNEL=="tty[A-Z]*[0-9]"`), free...)
}
