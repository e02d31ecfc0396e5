package kernel

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

type reading struct{ Celsius *float64 }

// wantReading checks what calling a node's read action gives.
func (f *flow) wantReading(node string, want float64) {
	f.Helper()
	var reply struct{ Result reading }
	out := f.agentkit("call --json " + node + ".read")
	if err := json.Unmarshal([]byte(out), &reply); err != nil || reply.Result.Celsius == nil || *reply.Result.Celsius != want {
		f.Errorf("%s.read gave %s; want %v C", node, out, want)
	}
}

// echoed returns the temperatures that echo has so far written to "readings".
func (f *flow) echoed() []float64 {
	f.Helper()
	var all []float64
	for line := range strings.Lines(f.try(f.script("cat readings")).Stdout) {
		var message struct{ Value reading }
		if err := json.Unmarshal([]byte(line), &message); err != nil || message.Value.Celsius == nil {
			f.Fatalf("echo printed %q, which is not a reading", line)
		}
		all = append(all, *message.Value.Celsius)
	}
	return all
}

// publishes sets a true temperature, and waits until it is the latest one sent.
func (f *flow) publishes(celsius float64) {
	f.Helper()
	f.setTemperature(celsius)
	f.eventually(fmt.Sprintf("a reading of %v", celsius), func() (any, bool) {
		all := f.echoed()
		return all, len(all) > 0 && all[len(all)-1] == celsius
	})
}

// reports causes a fault, waits until a tick has logged its cause as an error,
// and checks that a call fails with it too.
func (f *flow) reports(cause string, fault func()) {
	f.Helper()
	logged := regexp.MustCompile(`error: .*` + regexp.QuoteMeta(cause))
	before := len(logged.FindAllString(f.agentkit("logs sensor"), -1))
	fault()
	f.eventually("a new error in the log with "+cause, func() (any, bool) {
		log := f.agentkit("logs sensor")
		return log, len(logged.FindAllString(log, -1)) > before
	})
	f.wantFailure(f.tryAgentkit("call sensor.read"), cause)
}

func TestFalseReadingsAreErrors(t *testing.T) {
	g := boot(t, withPiHeader, withDS18B20)
	// The other tests wait out the real 750 ms of every conversion.
	g.sh("echo 20 >/sys/bus/w1/devices/" + sensorID + "/conv_time")
	f := g.start(g.thermostat())
	g.machine.Start(f.script("exec agentkit echo sensor/reading >readings"))
	answers := func(dump string) func() { return func() { g.setScratchpad(dump) } }

	// A true reading after each fault shows that the node recovers, and keeps
	// one fault's errors from being counted for the next.
	truths := []float64{23.125, -10.125}
	want := []float64{truths[0]}
	f.publishes(truths[0])
	for _, c := range []struct {
		cause string
		fault func()
	}{
		{"power-on value", answers("50 05 4b 46 7f ff 0c 10 1c")},
		{"all zeros", answers("00 00 00 00 00 00 00 00 00")},
		{"bad CRC", answers("73 01 4b 46 7f ff 0e 10 57")},
		{"disconnected", answers("ff ff ff ff ff ff ff ff ff")},
		{"too little power", answers("ff 07 4b 46 7f ff 0c 10 a6")},
		{"disconnected", g.cutSensorWire},
		{"no DS18B20", func() { g.cutSensorWire(); g.forgetSensor() }},
	} {
		f.reports(c.cause, c.fault)
		next := truths[len(want)%2]
		g.setTemperature(next)
		g.mendSensorWire()
		f.publishes(next)
		want = append(want, next)
	}
	if sent := slices.Compact(f.echoed()); !slices.Equal(sent, want) {
		t.Errorf("the sensor sent %v; want only the true %v", sent, want)
	}

	// The numbers that false readings give can also be true.
	f.publishes(85)
	f.publishes(0)
	f.interrupt()
}

func TestHwmonAndThermalDrivers(t *testing.T) {
	g := boot(t, withLM75s, withThermalZone)
	// An LM75 sends whole degrees first, and an SMBus word's low byte goes first.
	g.sh("i2cset -f -y 0 0x48 0 0x8019 w; i2cset -f -y 0 0x49 0 0x80f5 w")
	g.sh("echo 48312 >" + zoneParameters + "millidegrees")
	f := g.start(`
nodes:
  - {id: room, kind: temperature, config: {driver: hwmon, device: 0-0048}}
  - {id: freezer, kind: temperature, config: {driver: hwmon, device: 0-0049/temp1}}
  - {id: chip, kind: temperature, config: {driver: hwmon, device: cpu_thermal}}
  - {id: cpu, kind: temperature, config: {driver: thermal}}`)
	f.wantReading("room", 25.5)
	f.wantReading("freezer", -10.5)
	f.wantReading("chip", 48.312)
	f.wantReading("cpu", 48.312)

	g.sh("echo -256000 >" + zoneParameters + "millidegrees")
	g.wantFailure(f.tryAgentkit("call cpu.read"), "out of range")
	// Error 11, EAGAIN, is what a sleeping sensor answers, and it must not hang a read.
	g.sh("echo 11 >" + zoneParameters + "error")
	g.wantFailure(f.tryAgentkit("call cpu.read"), "did not answer")
	g.wantFailure(f.tryAgentkit("call chip.read"), "did not answer")
	f.interrupt()

	g.refuses("nodes: [{id: room, kind: temperature, config: {driver: hwmon, device: lm75}}]", "set device", "0-0048", "0-0049")
}
