package kernel

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"agentkit/e2e/kernel/machine"
)

// pl061Line replaces GPIO17 in these tests: on gpio-sim, a line would go low
// by itself when its owner died.
const pl061Line = `"gpiochip0:1"`

// hotThermostat starts the thermostat on the PL061 and waits for its LED to
// light. The wire goes on saying "on", so only the safe state can turn it off.
func (g guest) hotThermostat(oldNew ...string) (*flow, pin) {
	g.Helper()
	led := g.pl061Pin(1)
	g.setTemperature(32.5)
	f := g.start(g.thermostat(append(oldNew, "GPIO17", pl061Line)...))
	led.becomes(machine.High)
	return f, led
}

// litLamp turns on an LED that no wire will turn on again. After a restart, a
// wire would do so before the test was sure to have seen it off.
func (g guest) litLamp() (*flow, pin) {
	g.Helper()
	led := g.pl061Pin(1)
	f := g.start(lamp("line: " + pl061Line))
	f.agentkit("call led.set state=true")
	led.is(machine.High)
	return f, led
}

func TestSafeStateWhenTheFlowEnds(t *testing.T) {
	g := boot(t, withDS18B20)

	// The control for all the others: nothing but agentkit lowers this line.
	g.run("not with nobody left, until agentkit safe", func(g guest) {
		f, led := g.hotThermostat()
		g.killEverything()
		led.stays(machine.High, "sleep 2")
		f.agentkit("safe dataflow.yml")
		led.is(machine.Low)
		g.awaitNoProcesses()
	})

	g.run("Ctrl-C", func(g guest) {
		f, led := g.hotThermostat()
		f.interrupt()
		led.is(machine.Low)
	})

	g.run("SIGKILL of agentkit run", func(g guest) {
		f, led := g.hotThermostat()
		g.sh(f.script("kill -KILL $(cat pid)"))
		g.awaitNoProcesses()
		led.is(machine.Low)
	})

	g.run("SIGKILL of agentkit run while the led is frozen", func(g guest) {
		f, led := g.hotThermostat()
		f.signalLED("STOP")
		g.sh(f.script("kill -KILL $(cat pid)"))
		g.awaitNoProcesses()
		led.is(machine.Low)
	})
}

func TestSafeStateWhenTheNodeFails(t *testing.T) {
	g := boot(t, withDS18B20)

	for _, signal := range []string{"KILL", "STOP"} {
		g.run("SIG"+signal, func(g guest) {
			f, led := g.litLamp()
			f.signalLED(signal)
			led.becomes(machine.Low)
			f.awaitLED(1)
			led.is(machine.Low)
			f.interrupt()
		})
	}

	g.run("SIGKILL with restart_policy never", func(g guest) {
		f, led := g.hotThermostat("kind: led", "kind: led\n    restart_policy: never")
		f.signalLED("KILL")
		led.becomes(machine.Low)
		led.stays(machine.Low, f.script("agentkit echo too-hot/state -n 3"))
		f.agentkit("stop")
		g.wantFailure(f.exit(), "led")
		g.awaitNoProcesses()
		led.is(machine.Low)
	})
}

func TestSafeStateWhenTheSensorFails(t *testing.T) {
	g := boot(t, withDS18B20)

	g.run("it goes silent", func(g guest) {
		f, led := g.hotThermostat()
		g.cutSensorWire()
		led.becomes(machine.Low)
		g.mendSensorWire()
		led.becomes(machine.High)
		f.interrupt()
	})

	g.run("it never speaks", func(g guest) {
		_, led := g.hotThermostat()
		g.killEverything()
		led.is(machine.High)
		g.cutSensorWire()
		g.forgetSensor()

		// A fan on the same wire shows when the input has timed out.
		fan := g.pl061Pin(2)
		f := g.start(g.thermostat("GPIO17", pl061Line) + `
  - id: fan
    kind: led
    config: {line: "gpiochip0:2", on_fault: on}
    inputs: {set: {source: too-hot/state, input_timeout: 5s}}`)
		led.is(machine.Low)
		fan.becomes(machine.High)
		led.stays(machine.Low, "sleep 1")

		f.agentkit("halt")
		fan.becomes(machine.Low)
		f.interrupt()
		led.is(machine.Low)
		fan.is(machine.Low)
	})
}

func TestHaltHoldsTheLineAgainstTheWireUntilResume(t *testing.T) {
	g := boot(t, withDS18B20)
	f, led := g.hotThermostat()
	f.agentkit("halt")
	led.becomes(machine.Low)
	g.wantFailure(f.tryAgentkit("call led.set state=true hold=1m"), "halt")
	led.stays(machine.Low, f.script("agentkit echo too-hot/state -n 3"))
	f.agentkit("resume")
	led.becomes(machine.High)
	f.interrupt()
}

// Each case freezes the node with a command waiting for it, and thaws it after
// a pause in the guest's own time.
func TestWaitingCommandsAreDropped(t *testing.T) {
	g := boot(t)
	for _, c := range []struct {
		name, pause string
		restarts    int
	}{
		// The command is still fresh, so only the halt can be what stops it.
		{"by a halt", "sleep 0.2; agentkit halt & sleep 0.2", 0},
		{"by their age", "sleep 1.5", 0},
		{"by a restart", "wait $call || true", 1},
	} {
		g.run(c.name, func(g guest) {
			led := g.pl061Pin(1)
			f := g.start(lamp("line: " + pl061Line))
			led.stays(machine.Low, f.script(fmt.Sprintf(`
				kill -STOP %[1]d
				agentkit call --json led.set state=true >reply & call=$!
				%[2]s
				kill -CONT %[1]d || true
				wait
				agentkit resume
				sleep 1`, f.awaitLED(0), c.pause)))
			var reply struct{ Error struct{ Class string } }
			if text := g.sh(f.script("cat reply")); json.Unmarshal([]byte(text), &reply) != nil || reply.Error.Class == "" {
				g.Fatalf("the call gave %s; want it refused", text)
			}
			f.awaitLED(c.restarts)
			led.is(machine.Low)
			f.agentkit("call led.set state=true")
			led.is(machine.High)
			f.interrupt()
			// A pulse could slip between two looks at the pin, but not past the log.
			if out := f.output(); strings.Count(out, " on (") != 1 {
				g.Errorf("want the LED on once, for the last call:\n%s", out)
			}
		})
	}
}
