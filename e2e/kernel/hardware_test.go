package kernel

import (
	"fmt"
	"strings"

	"agentkit/e2e/kernel/machine"
)

// Scripts that attach hardware, for [boot].
const (
	// withPiHeader adds gpiochip1, labelled like a Pi 5's header, on which only
	// GPIO17 has a name; and gpiochip2, whose line 3 is named like a Jetson's.
	withPiHeader = `
		insmod /modules/configfs.ko
		insmod /modules/gpio_sim.ko
		mount -t configfs configfs /sys/kernel/config
		chip() {
			cd /sys/kernel/config/gpio-sim
			mkdir -p $1/bank/line$3
			echo $1 >$1/bank/label
			echo $2 >$1/bank/num_lines
			echo $4 >$1/bank/line$3/name
			echo 1 >$1/live
		}
		chip pinctrl-rp1 54 17 GPIO17
		chip tegra234-gpio 8 3 PA.03`

	// withDS18B20 adds a 1-Wire bus that is searched every second, and that
	// forgets its sensor only when told to.
	withDS18B20 = `
		insmod /modules/wire.ko timeout=1 slave_ttl=1000000
		insmod /modules/w1_therm.ko
		insmod /modules/fake_ds18b20.ko
		until [ -e /sys/bus/w1/devices/` + sensorID + `/w1_slave ]; do sleep 0.1; done`

	// withLM75s adds two I2C thermometers, at 0x48 and 0x49.
	withLM75s = `
		insmod /modules/i2c-dev.ko
		insmod /modules/i2c-stub.ko chip_addr=0x48,0x49
		insmod /modules/lm75.ko
		echo lm75 0x48 >/sys/bus/i2c/devices/i2c-0/new_device
		echo lm75 0x49 >/sys/bus/i2c/devices/i2c-0/new_device`

	// withThermalZone adds a zone of the type cpu-thermal.
	withThermalZone = `insmod /modules/fake_thermal.ko`
)

const (
	sensorID         = "28-0316a2794bff"
	sensorParameters = "/sys/module/fake_ds18b20/parameters/"
	zoneParameters   = "/sys/module/fake_thermal/parameters/"
)

// scratchpads are what a genuine DS18B20 holds after measuring these temperatures.
var scratchpads = map[float64]string{
	-10.125: "5e ff 4b 46 7f ff 02 10 b6",
	0:       "00 00 4b 46 7f ff 10 10 69",
	23.125:  "72 01 4b 46 7f ff 0e 10 57",
	27:      "b0 01 4b 46 7f ff 10 10 3a",
	29:      "d0 01 4b 46 7f ff 10 10 db",
	32.5:    "08 02 4b 46 7f ff 08 10 a3",
	85:      "50 05 4b 46 7f ff 10 10 bd",
}

func (g guest) setTemperature(celsius float64) {
	g.Helper()
	g.setScratchpad(scratchpads[celsius])
}

func (g guest) setScratchpad(dump string) {
	g.Helper()
	g.sh("echo 0x" + strings.ReplaceAll(dump, " ", ",0x") + " >" + sensorParameters + "scratchpad")
}

// cutSensorWire silences the sensor, which the kernel goes on listing.
func (g guest) cutSensorWire() {
	g.Helper()
	g.sh("echo 0 >" + sensorParameters + "present")
	g.Cleanup(g.mendSensorWire)
}

func (g guest) mendSensorWire() {
	g.Helper()
	g.sh("echo 1 >" + sensorParameters + "present")
}

// forgetSensor does what the kernel does after missing a sensor for a while.
func (g guest) forgetSensor() {
	g.Helper()
	g.sh("echo " + sensorID + " >/sys/bus/w1/devices/w1_bus_master1/w1_master_remove")
}

// A pin is a GPIO line as the world outside the board sees it.
type pin struct {
	guest
	name  string
	level func() machine.Level
}

// simPin is a line of gpio-sim, which falls back to low when its owner ends.
func (g guest) simPin(chip string, offset int) pin {
	return pin{g, fmt.Sprintf("%s:%d", chip, offset), func() machine.Level {
		if g.sh(fmt.Sprintf("read level </sys/bus/gpio/devices/%s/sim_gpio%d/value; echo $level", chip, offset)) == "1" {
			return machine.High
		}
		return machine.Low
	}}
}

// pl061Pin is a line of the board's own chip. It stays driven when its owner
// ends, so it is the one that can show a clean-up.
func (g guest) pl061Pin(offset int) pin {
	return pin{g, fmt.Sprintf("gpiochip0:%d", offset), func() machine.Level {
		ctx, cancel := g.deadline()
		defer cancel()
		level, err := g.machine.PL061(ctx, offset)
		if err != nil {
			g.Fatal(err)
		}
		return level
	}}
}

func (p pin) is(want machine.Level) {
	p.Helper()
	if got := p.level(); got != want {
		p.Fatalf("%s is %s, want %s", p.name, got, want)
	}
}

func (p pin) becomes(want machine.Level) {
	p.Helper()
	p.eventually(fmt.Sprintf("%s to be %s", p.name, want), func() (any, bool) {
		got := p.level()
		return got, got == want
	})
}

// stays watches the pin for as long as a script runs, which must succeed.
func (p pin) stays(want machine.Level, during string) {
	p.Helper()
	job := p.machine.Start(during)
	p.eventually(during, func() (any, bool) {
		done := job.Done()
		p.is(want)
		return "it still running", done
	})
	if result := p.wait(job); result.Code != 0 {
		p.Fatalf("%s: %s", during, result)
	}
}
