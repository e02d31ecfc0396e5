package kernel

import (
	"testing"

	"agentkit/e2e/kernel/machine"
)

func TestThermostat(t *testing.T) {
	g := boot(t, withPiHeader, withDS18B20)
	led := g.simPin("gpiochip1", 17)
	g.setTemperature(27)
	f := g.start(g.thermostat())
	threeDecisions := f.script("agentkit echo too-hot/state -n 3")
	led.stays(machine.Low, threeDecisions)

	g.setTemperature(32.5)
	led.becomes(machine.High)
	g.setTemperature(29)
	led.stays(machine.High, threeDecisions)
	f.wantReading("sensor", 29)

	g.setTemperature(27)
	led.becomes(machine.Low)
	g.setTemperature(29)
	led.stays(machine.Low, threeDecisions)
	f.wantReading("sensor", 29)

	// The loop also works again after the LED's node has crashed.
	g.setTemperature(32.5)
	led.becomes(machine.High)
	f.signalLED("KILL")
	f.awaitLED(1)
	led.becomes(machine.High)
	g.setTemperature(27)
	led.becomes(machine.Low)

	f.agentkit("stop")
	if result := f.exit(); result.Code != 0 {
		t.Errorf("after stop: %s", result)
	}
	g.awaitNoProcesses()
}
