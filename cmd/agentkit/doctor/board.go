package doctor

import (
	"context"

	"agentkit/devices/board"
	"agentkit/devices/system"
)

// jetsonIO is NVIDIA's tool for choosing what the header's pins do.
const jetsonIO = "sudo /opt/nvidia/jetson-io/jetson-io.py"

func (m machine) checkBoard(ctx context.Context, a *Area) {
	switch {
	case m.system != "linux":
		a.Warn("GPIO, buses, sensors and phones are looked for only on Linux, and this is "+m.system+": `agentkit run --sim` gives a simulated board", "")
	case m.board.Header != nil:
		a.Note("%s, with the 40-pin header of a %s", m.board.Model, m.board.Header.Name)
	case m.board.Model != "":
		a.Note("%s, whose header is not known: name lines as the kernel does, not as `pin 11`", m.board.Model)
	}
	if m.board.Family == board.RaspberryPi {
		m.checkSupply(ctx, a)
	}
}

func (m machine) checkSupply(ctx context.Context, a *Area) {
	const supply = ": use a stronger supply or a shorter cable, and power motors and relays separately"
	is := func(flag *bool) bool { return flag != nil && *flag }
	state, err := system.ReadThrottling(ctx, m.root)
	switch {
	case is(state.UnderVoltage):
		a.Fail("the supply voltage is too low"+supply, "")
	case is(state.UnderVoltageOccurred):
		a.Warn("the supply voltage has been too low"+supply, "")
	case is(state.Throttled) || is(state.ThrottledOccurred):
		a.Warn("the CPU has been slowed by heat: fit a heat sink or a fan", "")
	}
	if err == nil {
		return
	}
	fix := ""
	if !m.installed("vcgencmd") {
		fix = "sudo apt install raspi-utils-core || sudo apt install libraspberrypi-bin" // the second on older systems
	} else if firmware := m.access(m.root + "/dev/vcio"); firmware.group != "" {
		fix = "sudo usermod -aG " + quote(firmware.group) + " $USER"
	}
	a.Warn("throttling cannot be read: "+err.Error(), fix)
}

// switchOn returns the command that gives the header's pins to a bus: raspi-config's own
// verb if it has one and is installed, or else a line for the Pi's config.txt.
func (m machine) switchOn(verb, setting string) string {
	switch {
	case m.board.Family == board.Jetson:
		return jetsonIO
	case verb != "" && m.installed("raspi-config"):
		return "sudo raspi-config nonint " + verb + " 0 && sudo reboot"
	}
	config := "/boot/firmware/config.txt"
	if !m.exists(config) && m.exists("/boot/config.txt") {
		config = "/boot/config.txt"
	}
	return "echo " + setting + " | sudo tee -a " + config + " && sudo reboot"
}
