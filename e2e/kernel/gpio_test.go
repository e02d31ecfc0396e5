package kernel

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"agentkit/e2e/kernel/machine"
)

const (
	piHeader = "/sys/kernel/config/gpio-sim/pinctrl-rp1/"
	// withPull defines "pull OFFSET up|down", which moves a line of the header from outside.
	withPull = `chip=$(cat ` + piHeader + `bank/chip_name)
		pull() { echo pull-$2 >/sys/bus/gpio/devices/$chip/sim_gpio$1/pull; }
		`
)

// One boot serves all of these kinds, since booting is most of the cost.
func TestHeaderKinds(t *testing.T) {
	g := boot(t, withPiHeader, withPWM)
	g.run("button and relay", testButtonAndRelay)
	g.run("pwm and servo", testPWMAndServo)
}

// step runs a subtest on a flow that stays up between them.
func (f *flow) step(name string, test func(*flow)) {
	f.run(name, func(g guest) { test(&flow{guest: g, dir: f.dir, job: f.job}) })
}

// pid returns the process of a node, once it runs after so many restarts or more.
func (f *flow) pid(id string, restarts int) (pid int) {
	f.Helper()
	f.awaitStatus(id+" to run", func(nodes []nodeStatus) bool {
		for _, n := range nodes {
			if n.ID == id && n.State == "running" && n.Restarts >= restarts {
				pid = n.PID
			}
		}
		return pid != 0
	})
	return pid
}

// awaitLog waits until "agentkit run" has said text so many times.
func (f *flow) awaitLog(text string, times int) {
	f.Helper()
	f.eventually(fmt.Sprintf("%q, %d times", text, times), func() (any, bool) {
		said := strings.Count(f.output(), text)
		return said, said >= times
	})
}

func (f *flow) awaitButton(id string, state bool, count int) {
	f.Helper()
	f.eventually(fmt.Sprintf("%s to read %v and %d", id, state, count), func() (any, bool) {
		var reply struct {
			OK     bool
			Result struct {
				State bool
				Count int
			}
		}
		result := f.tryAgentkit("call --json " + id + ".read")
		err := json.Unmarshal([]byte(result.Stdout), &reply)
		return result, err == nil && reply.OK && reply.Result.State == state && reply.Result.Count == count
	})
}

func testButtonAndRelay(g guest) {
	f := g.start(`
nodes:
  - {id: key, kind: button, config: {line: GPIO17, debounce: 500ms, long_press: 200ms}}
  - {id: meter, kind: button, config: {line: GPIO5, bias: pull_down, debounce: 0}}
  - {id: bell, kind: relay, config: {line: "gpiochip0:1", on_fault: on, max_on: 2s, pulse: 1s}, inputs: {pulse: key/long_press}}
  - {id: lamp, kind: relay, config: {line: GPIO6, safe: on}}`)

	f.step("bias, debounce and a long press", func(f *flow) {
		f.simPin("gpiochip1", 17).is(machine.High)
		f.sh(withPull + "for i in 1 2 3 4 5; do pull 17 down; pull 17 up; done; pull 17 down")
		f.awaitLog("on (hold)", 1)
		f.awaitButton("key", true, 1)
		f.pl061Pin(1).becomes(machine.Low)
	})

	f.step("edges lost from the kernel's queue are counted", func(f *flow) {
		// The node is frozen while 1201 edges meet a queue of 1024. The shell runs below the
		// kernel's interrupt thread, which so sees each edge.
		f.sh(withPull + fmt.Sprintf(`kill -STOP %[1]d
			i=0; while [ $((i += 1)) -le 600 ]; do pull 5 up; pull 5 down; done; pull 5 up
			kill -CONT %[1]d`, f.pid("meter", 0)))
		f.awaitButton("meter", true, 601)
	})

	f.step("the chip goes away and comes back", func(f *flow) {
		f.sh("echo 0 >" + piHeader + "live")
		f.awaitLog("GPIO5: its chip has gone away", 1)
		f.awaitLog("GPIO6: its chip has gone away", 1)
		f.wantFailure(f.tryAgentkit("call meter.read"), "GPIO5")
		f.sh("echo 1 >" + piHeader + "live")
		f.awaitButton("meter", false, 601)
		f.sh(withPull + "pull 5 up")
		f.awaitButton("meter", true, 602)
		f.pid("lamp", 1)
		f.simPin(f.sh("cat "+piHeader+"bank/chip_name"), 6).is(machine.High)
	})

	f.step("max_on with the core frozen", func(f *flow) {
		f.sh(f.script("kill -STOP $(cat pid)"))
		f.pl061Pin(1).becomes(machine.High)
		f.pl061Pin(1).becomes(machine.Low)
		f.sh(f.script("kill -CONT $(cat pid)"))
		f.awaitLog("off (max_on)", 1)
	})
	f.interrupt()
}
