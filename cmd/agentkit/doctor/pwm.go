package doctor

import (
	"slices"

	"agentkit/devices/board"
	"agentkit/devices/pwm"
)

func (m machine) checkPWM(a *Area) {
	chips, err := m.pwmChips()
	if !a.listed(err) {
		return
	}
	for _, chip := range chips {
		a.Note("%s: %d channels", chip.Name, chip.Channels)
	}
	// The kernel announces each exported channel as a change of its chip, so the rule covers those too.
	const rule = `SUBSYSTEM=="pwm", ACTION!="remove", RUN+="/bin/chgrp -R gpio /sys%p", RUN+="/bin/chmod -R g=u /sys%p"`
	m.checkAccess(a, grant{"pwm", "gpio", rule}, m.glob("/sys/class/pwm/pwmchip*/export")...)
	switch {
	case m.board.Family == board.RaspberryPi && !slices.ContainsFunc(chips, pwm.Chip.OnHeader): // a Pi 5's fan has a chip of its own
		a.Warn("the header's PWM is switched off; the fix gives it GPIO18 and GPIO19", m.switchOn("", "dtoverlay=pwm-2chan"))
	case m.board.Family == board.Jetson:
		a.Warn("a channel reaches the header only once the pinmux gives it a pin, which cannot be seen from here", jetsonIO)
	}
}
