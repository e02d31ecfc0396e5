package kernel

import (
	"testing"

	"agentkit/e2e/kernel/machine"
)

func TestLines(t *testing.T) {
	g := boot(t, withPiHeader)

	g.run("each form of name reaches its own line", func(g guest) {
		f := g.start(`
nodes:
  - {id: named, kind: led, config: {line: PA.03}}
  - {id: unnamed, kind: led, config: {line: GPIO27}}
  - {id: labelled, kind: led, config: {line: "tegra234-gpio:5"}}`)
		for node, led := range map[string]pin{
			"named":    g.simPin("gpiochip2", 3),
			"unnamed":  g.simPin("gpiochip1", 27),
			"labelled": g.simPin("gpiochip2", 5),
		} {
			led.is(machine.Low)
			f.agentkit("call " + node + ".set state=true")
			led.is(machine.High)
		}
		f.interrupt()
	})

	g.run("active_low", func(g guest) {
		relay := g.pl061Pin(1)
		relay.is(machine.Floating)
		f := g.start(lamp(`line: "gpiochip0:1", active_low: true`))
		relay.is(machine.High)
		f.agentkit("call led.set state=true")
		relay.is(machine.Low)
		f.signalLED("KILL")
		relay.becomes(machine.High)
		f.awaitLED(1)
		f.agentkit("call led.set state=true")
		relay.is(machine.Low)
		f.interrupt()
		relay.is(machine.High)
	})

	g.run("max_on", func(g guest) {
		led := g.pl061Pin(2)
		f := g.start(lamp(`line: "gpiochip0:2", max_on: 3s`))
		f.agentkit("call led.set state=true")
		led.is(machine.High)
		led.becomes(machine.Low)
		f.interrupt()
	})
}
