package doctor

import (
	"path/filepath"
	"strings"

	"agentkit/devices/board"
)

func (m machine) checkOneWire(a *Area) {
	const devices = "/sys/bus/w1/devices/"
	masters := m.glob(devices + "w1_bus_master*")
	for _, master := range masters {
		a.Note("%s", filepath.Base(master))
	}
	if len(masters) == 0 {
		if m.board.Family == board.RaspberryPi {
			a.Warn("1-Wire, which a DS18B20 needs, is switched off", m.switchOn("do_onewire", "dtoverlay=w1-gpio"))
		}
		return
	}
	answered := false
	for _, device := range m.glob(devices + "??-*") {
		// Family 00 is what the kernel's search makes of a data wire that floats or is held low.
		if id := filepath.Base(device); !strings.HasPrefix(id, "00-") {
			a.Note("device %s", id)
			answered = true
		}
	}
	switch {
	case !answered:
		a.Warn("no device answers: check the wiring, and the 4.7 kΩ resistor from data to 3.3 V", "")
	case m.exists(devices+"28-*") && !m.exists(devices+"28-*/w1_slave"):
		a.Fail("a DS18B20 answers, but its driver is not loaded", loadModule("w1_therm"))
	}
}
