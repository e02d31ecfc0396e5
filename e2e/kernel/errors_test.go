package kernel

import (
	"fmt"
	"testing"

	"agentkit/e2e/kernel/machine"
)

func TestMissingHardwareNamesTheFix(t *testing.T) {
	g := boot(t)

	g.run("no such line", func(g guest) {
		g.refuses(lamp("line: GPIO17"), "GPIO17", "gpiochip0 (9030000.pl061, offsets 0 to 7)", "--sim")
	})
	g.run("no hwmon chip", func(g guest) {
		g.refuses("nodes: [{id: sensor, kind: temperature, config: {driver: hwmon}}]", "kernel driver", "--sim")
	})
	g.run("no thermal zone", func(g guest) {
		g.refuses("nodes: [{id: sensor, kind: temperature, config: {driver: thermal}}]", "no thermal zones", "--sim")
	})
	g.run("no 1-Wire bus", func(g guest) {
		g.refuses(g.thermostat("GPIO17", pl061Line), "dtoverlay=w1-gpio", "--sim")
	})
	g.run("no GPIO chip", func(g guest) {
		g.sh("rm /dev/gpiochip0")
		g.refuses(lamp("line: GPIO17"), "no GPIO chips", "--sim")
	})
}

func TestUnavailableLinesNameTheFix(t *testing.T) {
	g := boot(t, withPiHeader, withDS18B20)

	g.run("busy", func(g guest) {
		first := g.start(lamp("line: GPIO17"))
		first.agentkit("call led.set state=true")
		second := g.write(g.thermostat())
		second.launch("")
		g.wantFailure(second.exit(), "GPIO17 is busy", fmt.Sprintf("agentkit pid %d", first.awaitLED(0)))
		g.simPin("gpiochip1", 17).is(machine.High)
		first.interrupt()
	})

	g.run("no permission", func(g guest) {
		// Raspberry Pi OS gives the chips to the gpio group.
		g.sh(`echo pi:x:1000:1000::/tmp:/bin/sh >>/etc/passwd
			echo gpio:x:997: >>/etc/group
			chgrp gpio /dev/gpiochip*
			chmod 660 /dev/gpiochip*`)
		f := g.write(g.thermostat())
		f.launch("pi")
		g.wantFailure(f.exit(), "permission denied", "usermod -aG gpio")
		g.awaitNoProcesses()

		// The advice is enough: nothing else needs root.
		g.sh("sed -i 's/^gpio:.*/&pi/' /etc/group")
		g.setTemperature(32.5)
		f.launch("pi")
		g.simPin("gpiochip1", 17).becomes(machine.High)
		f.interrupt()
	})
}
