package doctor

import (
	"fmt"

	"agentkit/devices/board"
)

func (m machine) checkI2C(a *Area) {
	buses, err := m.i2cBuses()
	if !a.listed(err) {
		return
	}
	var devices []string
	for _, bus := range buses {
		a.Note("bus %d: %s", bus.Number, bus.Name)
		devices = append(devices, fmt.Sprintf("/dev/i2c-%d", bus.Number))
	}
	m.checkAccess(a, deviceGrant("i2c", "i2c", `SUBSYSTEM=="i2c-dev"`), devices...)
	// A Pi has other buses, for HDMI, even while the header's is off.
	if m.board.Family == board.RaspberryPi && !m.exists("/sys/bus/i2c/devices/i2c-1") {
		a.Warn("bus 1, on pins 3 and 5, is switched off", m.switchOn("do_i2c", "dtparam=i2c_arm=on"))
	}
	if m.exists("/sys/bus/i2c/devices/i2c-*") && !m.exists("/sys/class/i2c-dev") {
		a.Warn("the kernel has I2C buses, but no driver offers them to programs", loadModule("i2c-dev"))
	}
}

// loadModule returns the command that loads a kernel module now and at each boot.
func loadModule(name string) string {
	return fmt.Sprintf("sudo modprobe %[1]s && echo %[1]s | sudo tee /etc/modules-load.d/%[1]s.conf", name)
}
