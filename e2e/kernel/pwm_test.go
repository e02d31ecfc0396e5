package kernel

import (
	"fmt"
	"strings"
)

const (
	// withPWM adds a Pi 5's two PWM chips. The fan's is pwmchip0, and the header's is pwmchip4.
	withPWM = `insmod /modules/fake_pwm.ko`

	headerPWM     = "1f00098000.pwm"
	fanPWM        = "1f0009c000.pwm"
	pwmDriver     = "/sys/bus/platform/drivers/fake_pwm/"
	pwmParameters = "/sys/module/fake_pwm/parameters/"
)

// awaitPulses waits until a line of the header is high for so many nanoseconds of a period,
// as the chip has it and not as sysfs does.
func (g guest) awaitPulses(channel, high, period int) {
	g.Helper()
	want := fmt.Sprintf("%d of %d", high, period)
	g.eventually(fmt.Sprintf("channel %d to be high for %s", channel, want), func() (any, bool) {
		lists := strings.Fields(g.sh("cd " + pwmParameters + "; cat high period"))
		got := strings.Split(lists[0], ",")[channel] + " of " + strings.Split(lists[1], ",")[channel]
		return got, got == want
	})
}

func testPWMAndServo(g guest) {
	const (
		fan, arm, gate         = 2, 0, 1 // GPIO18, GPIO12 and GPIO13
		fanPeriod, servoPeriod = 40_000, 20_000_000
		fanSafe                = 4_000
	)
	// Another program left the fan's channel inversed, with a duty above the new period.
	// A loop plays udev, which hands a new channel's files to the group a moment late.
	g.sh(`cd /sys/class/pwm/pwmchip4
		echo 2 >export; echo 1000000 >pwm2/period; echo 900000 >pwm2/duty_cycle; echo inversed >pwm2/polarity; echo 1 >pwm2/enable
		echo pi:x:1000:1000::/tmp:/bin/sh >>/etc/passwd`)
	udev := g.machine.Start("until [ -e /tmp/no-udev ]; do chown -R pi /sys/devices/platform/*.pwm/pwm || true; sleep 0.2; done")
	f := g.write(`
nodes:
  - {id: fan, kind: pwm, config: {line: GPIO18, frequency: 25000, safe: 0.1}}
  - {id: arm, kind: servo, config: {line: pin 32, safe: hold}}
  - {id: gate, kind: servo, config: {line: "pwmchip4:1", safe: 90, active_low: true}}`)
	f.launch("pi")
	f.awaitRunning()

	f.step("start and set", func(f *flow) {
		f.awaitPulses(fan, fanSafe, fanPeriod)
		f.awaitPulses(arm, 0, servoPeriod)
		f.awaitPulses(gate, servoPeriod-1_500_000, servoPeriod)
		f.sh(f.script("agentkit call fan.set state=0.25; agentkit call arm.set state=45; agentkit call gate.set state=180"))
		f.awaitPulses(fan, 10_000, fanPeriod)
		f.awaitPulses(arm, 1_250_000, servoPeriod)
		f.awaitPulses(gate, servoPeriod-2_000_000, servoPeriod)
	})

	f.step("unavailable channels name the fix", func(f *flow) {
		other := f.write(`
nodes:
  - {id: ours, kind: pwm, config: {line: "` + headerPWM + `:2"}}
  - {id: kernels, kind: pwm, config: {line: "` + fanPWM + `:3"}}
  - {id: none, kind: pwm, config: {line: "` + fanPWM + `:4"}}
  - {id: fast, kind: pwm, config: {line: GPIO19, frequency: 2000000}}`)
		f.wantFailure(other.tryAgentkit("safe dataflow.yml"),
			"another node holds it", "a kernel driver holds it", headerPWM+" (channels 0 to 3)", "choose another frequency")
		f.awaitPulses(fan, 10_000, fanPeriod)
	})

	f.step("SIGKILL", func(f *flow) {
		f.sh(fmt.Sprintf("kill -KILL %d %d", f.pid("fan", 0), f.pid("arm", 0)))
		f.awaitPulses(fan, fanSafe, fanPeriod)
		f.pid("fan", 1)
		f.pid("arm", 1)
		f.awaitPulses(arm, 1_250_000, servoPeriod)
	})

	f.step("a bus error", func(f *flow) {
		f.agentkit("call fan.set state=0.5")
		f.sh("echo 5 >" + pwmParameters + "error")
		if result := f.tryAgentkit("call fan.set state=1"); result.Code != 3 || !strings.Contains(result.Stdout, "input/output error") {
			f.Errorf("want an unknown outcome and its cause, got %s", result)
		}
		f.sh("echo 0 >" + pwmParameters + "error")
		f.awaitPulses(fan, fanSafe, fanPeriod)
		f.agentkit("call fan.set state=1")
		f.awaitPulses(fan, fanPeriod, fanPeriod)
	})

	f.step("the chip goes away and comes back under another number", func(f *flow) {
		f.sh("cd " + pwmDriver + "; echo " + headerPWM + " >unbind; echo " + fanPWM + " >unbind")
		f.awaitLog("PWM pin 32: its chip has gone away", 1)
		f.sh("cd " + pwmDriver + "; echo " + headerPWM + " >bind; echo " + fanPWM + " >bind; test -e " + headerPWM + "/pwm/pwmchip0")
		f.awaitPulses(fan, fanSafe, fanPeriod)
		f.awaitPulses(arm, 0, servoPeriod)
		f.awaitPulses(gate, servoPeriod-1_500_000, servoPeriod)
	})
	g.sh("touch /tmp/no-udev")
	g.wait(udev)

	// The control: nothing but agentkit stops a channel.
	f.step("with nobody left it runs on, until agentkit safe", func(f *flow) {
		f.agentkit("call fan.set state=0.5")
		f.killEverything()
		f.awaitPulses(fan, 20_000, fanPeriod)
		f.sh("chown -R root /sys/devices/platform/*.pwm/pwm; chown -R pi " + f.dir)
		f.wantFailure(f.try(f.script("su pi -c 'agentkit safe dataflow.yml'")), "permission denied", "usermod -aG gpio")
		f.agentkit("safe dataflow.yml")
		f.awaitPulses(fan, fanSafe, fanPeriod)
	})
}
