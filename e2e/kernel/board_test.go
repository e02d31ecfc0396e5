package kernel

import (
	"encoding/json"
	"strings"
	"testing"

	"agentkit/e2e/kernel/machine"
)

// withOrinChip adds gpiochip2, labelled like an Orin's, with a line that is named like
// a Pi's pin 11 and is not the Orin's. It needs withPiHeader, and takes the place of its
// own small chip.
const withOrinChip = `
	cd /sys/kernel/config/gpio-sim/tegra234-gpio
	echo 0 >live
	echo 164 >bank/num_lines
	echo GPIO17 >bank/line3/name
	echo 1 >live`

// poseAs covers the device tree's compatible strings until the test ends.
func (g guest) poseAs(compatible string) {
	g.Helper()
	const property = "/sys/firmware/devicetree/base/compatible"
	g.sh("f=$(mktemp); chmod 644 $f; printf '" + compatible + `\0' >$f; mount --bind $f ` + property)
	g.Cleanup(func() { g.sh("umount " + property) })
}

func (g guest) wantOutput(result machine.Result, code int, phrases ...string) {
	g.Helper()
	for _, phrase := range phrases {
		if result.Code != code || !strings.Contains(result.Stdout+result.Stderr, phrase) {
			g.Errorf("want exit status %d and %q in: %s", code, phrase, result)
		}
	}
}

func TestBoard(t *testing.T) {
	g := boot(t, withPiHeader, withOrinChip, withDS18B20, withLM75s, withThermalZone)
	const lamps = `nodes:
  - {id: led, kind: led, config: {line: pin 11}}
  - {id: other, kind: led, config: {line: "gpiochip1:17"}}`

	g.run("an unknown board has no pins", func(g guest) {
		g.refuses(lamp("line: pin 11"), "the header of this board (linux,dummy-virt) is not known")
	})

	g.run("on a Pi, validate asks the kernel", func(g guest) {
		g.poseAs("raspberrypi,5-model-b")
		g.wantOutput(g.write(lamps).tryAgentkit("validate"), 2, "both are gpiochip1:17 on this machine")
	})

	g.run("on an Orin, pin 11 is PR.04", func(g guest) {
		g.poseAs(`nvidia,p3768-0000+p3767-0005\0nvidia,tegra234`)
		f := g.start(lamps)
		f.agentkit("call led.set state=true")
		g.simPin("gpiochip2", 112).is(machine.High)
		g.simPin("gpiochip2", 3).is(machine.Low)
		g.simPin("gpiochip1", 17).is(machine.Low)
		f.interrupt()
	})

	g.run("system", func(g guest) {
		g.sh("mkdir /small; mount -t tmpfs -o size=1m tmpfs /small; head -c 262144 /dev/zero >/small/quarter")
		g.sh("echo 61500 >" + zoneParameters + "millidegrees")
		f := g.start("nodes: [{id: system, kind: system, config: {disk: /small}}]")
		var answer struct{ Result map[string]any }
		out := f.agentkit("call system.read")
		if err := json.Unmarshal([]byte(out), &answer); err != nil || answer.Result["celsius"] != 61.5 || answer.Result["disk_percent"] != 25.0 ||
			strings.Contains(out, "throttled") || strings.Contains(out, "watts") {
			g.Errorf("got %s, %v", out, err)
		}
		// A zone that is powered down answers EAGAIN.
		g.sh("echo 11 >" + zoneParameters + "error")
		if out := f.agentkit("call system.read"); strings.Contains(out, "celsius") {
			g.Errorf("with a silent zone: %s", out)
		}
		f.interrupt()
	})

	g.run("doctor", func(g guest) {
		g.sh(`echo pi:x:1000:1000::/tmp:/bin/sh >>/etc/passwd
			echo gpio:x:997: >>/etc/group
			chgrp gpio /dev/gpiochip*
			chmod 660 /dev/gpiochip*`)
		g.wantOutput(g.try("su pi -c 'agentkit doctor'"), 1, "fix: sudo usermod -aG gpio $USER", `SUBSYSTEM=="i2c-dev", GROUP="i2c"`)

		// What those commands do is enough.
		g.sh("sed -i 's/^gpio:.*/&pi/' /etc/group; echo i2c:x:998:pi >>/etc/group; chgrp i2c /dev/i2c-*; chmod 660 /dev/i2c-*")
		g.wantOutput(g.try("su pi -c 'agentkit doctor --json'"), 0,
			`"ok":true`, "gpiochip1: pinctrl-rp1, 54 lines", "bus 0: SMBus stub driver", "device "+sensorID, "driver: hwmon", "cpu-thermal")
		g.sh("test ! -e /tmp/.local")
	})
}
