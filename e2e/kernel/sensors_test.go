package kernel

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	// withI2C adds bus 1 and its chips, and loads the kernel's drivers for them without binding any.
	withI2C = `
		for m in i2c-dev fake_i2c industrialio kfifo_buf industrialio-triggered-buffer bmp280 bmp280-i2c sht3x ti-ads1015; do
			insmod /modules/$m.ko
		done`
	withDHT22 = `insmod /modules/fake_dht22.ko; insmod /modules/dht11.ko`
	withSPI   = `insmod /modules/fake_spi.ko`

	// bindTwins gives the second chip of each pair to the kernel's driver.
	bindTwins = `for chip in 'bme280 0x77' 'sht3x 0x45' 'ads1115 0x49'; do echo $chip >/sys/bus/i2c/devices/i2c-1/new_device; done`
)

// play writes a parameter of a fake module.
func (g guest) play(module, parameter string, value any) {
	g.Helper()
	g.sh(fmt.Sprintf("echo %v >/sys/module/%s/parameters/%s", value, module, parameter))
}

// awaitParameter waits until a parameter of a fake module has a value.
func (g guest) awaitParameter(module, parameter, want string) {
	g.Helper()
	g.eventually(parameter+" to be "+want, func() (any, bool) {
		got := g.sh("cat /sys/module/" + module + "/parameters/" + parameter)
		return got, got == want
	})
}

// fromKernel reads a number from the kernel's own driver of a chip on bus 1.
func (g guest) fromKernel(address int, file string) float64 {
	g.Helper()
	n, err := strconv.ParseFloat(g.sh(fmt.Sprintf("cat /sys/bus/i2c/devices/1-%04x/%s", address, file)), 64)
	if err != nil {
		g.Fatal(err)
	}
	return n
}

var printedLine = regexp.MustCompile(`(?m) print +(\w+): (?:\{"celsius":)?(-?[\d.]+)\}?$`)

// printed returns the numbers that the node "print" has shown for each input.
func (f *flow) printed() map[string][]float64 {
	f.Helper()
	all := map[string][]float64{}
	for _, match := range printedLine.FindAllStringSubmatch(f.output(), -1) {
		n, _ := strconv.ParseFloat(match[2], 64)
		all[match[1]] = append(all[match[1]], n)
	}
	return all
}

type near struct{ value, within float64 }

// showsAll waits until each input has shown a new value, and the latest is near the one wanted.
func (f *flow) showsAll(want map[string]near) {
	f.Helper()
	before := f.printed()
	f.eventually(fmt.Sprint(want), func() (any, bool) {
		now := f.printed()
		for input, w := range want {
			fresh := now[input][len(before[input]):]
			if len(fresh) == 0 || math.Abs(fresh[len(fresh)-1]-w.value) > w.within {
				return fmt.Sprint(input, fresh), false
			}
		}
		return nil, true
	})
}

// complains causes a fault, and waits until each node has logged an error with its phrase.
func (f *flow) complains(fault string, phrases map[string]string) {
	f.Helper()
	before := len(f.output())
	f.sh(fault)
	for node, phrase := range phrases {
		logged := regexp.MustCompile(` ` + node + ` +error: .*` + regexp.QuoteMeta(phrase))
		f.eventually(node+" to log "+phrase, func() (any, bool) {
			log := f.output()[before:]
			return log, logged.MatchString(log)
		})
	}
}

// answers checks the result of a call.
func (f *flow) answers(call, want string) {
	f.Helper()
	var reply struct{ Result json.RawMessage }
	if out := f.agentkit("call " + call); json.Unmarshal([]byte(out), &reply) != nil || string(reply.Result) != want {
		f.Errorf("%s gave %s; want %s", call, out, want)
	}
}

// isUnsure checks that a call fails with the class unknown, which exits 3.
func (f *flow) isUnsure(call, phrase string) {
	f.Helper()
	got := f.tryAgentkit("call " + call)
	if got.Code != 3 || !strings.Contains(got.Stdout, `"class":"unknown"`) || !strings.Contains(got.Stdout, phrase) {
		f.Errorf("%s: want the class unknown and %q, got %s", call, phrase, got)
	}
}

func TestI2CAndSPIAndIIO(t *testing.T) {
	g := boot(t, withI2C, withDHT22, withSPI)
	g.run("sensors", testSensors)
	g.run("raw transfers", testRawTransfers)
	g.run("errors name the fix", testBusErrors)
}

func testSensors(g guest) {
	// As another program might have left them: measuring by themselves.
	g.sh("i2ctransfer -y 1 w2@0x44 0x21 0x30; i2ctransfer -y 1 w3@0x48 1 0x74 0x83; i2ctransfer -y 1 w2@0x76 0xf4 0x27")
	f := g.start(`
nodes:
  - {id: bme, kind: temperature, config: {driver: bme280}, inputs: {tick: timer/400ms}}
  - {id: sht, kind: temperature, config: {driver: sht3x}, inputs: {tick: timer/400ms}}
  # Together these two ask for more than the chip can do.
  - {id: single, kind: ads1115, config: {channel: 2, rate: 8}, inputs: {tick: {source: timer/200ms, queue_size: 1}}}
  - {id: pair, kind: ads1115, config: {channel: 0-1, range: 1.024, rate: 8}, inputs: {tick: {source: timer/200ms, queue_size: 1}}}
  - {id: twin, kind: iio, config: {device: 1-0077, channels: [temp, pressure]}, inputs: {tick: timer/400ms}}
  - {id: adc, kind: iio, config: {device: ads1015, channels: [voltage0, voltage0-voltage1, voltage1_raw]}}
  - {id: dht, kind: iio, config: {device: dht11, channels: [temp, humidityrelative]}}
  - id: print
    kind: log
    inputs: {bme_c: bme/reading, bme_rh: bme/humidity, bme_pa: bme/pressure, sht_c: sht/reading, sht_rh: sht/humidity,
      single: single/volts, pair: pair/volts, twin_c: twin/temp, twin_pa: twin/pressure}`)

	// The node "twin" started before its sensor was there.
	f.complains("true", map[string]string{"twin": `no iio device is called "1-0077": there is dht11`})
	g.sh(bindTwins)
	agree := func() {
		g.Helper()
		celsius, pascals := g.fromKernel(0x77, "iio*/in_temp_input")/1000, g.fromKernel(0x77, "iio*/in_pressure_input")*1000
		f.showsAll(map[string]near{
			"bme_c": {celsius, 0.011}, "bme_pa": {pascals, 0.6}, "twin_c": {celsius, 1e-9}, "twin_pa": {pascals, 1e-6},
			"bme_rh": {g.fromKernel(0x77, "iio*/in_humidityrelative_input") / 1000, 0.02},
			// The kernel divides by 65536, where the data sheet has 65535.
			"sht_c":  {g.fromKernel(0x45, "hwmon/*/temp1_input") / 1000, 0.01},
			"sht_rh": {g.fromKernel(0x45, "hwmon/*/humidity1_input") / 1000, 0.01},
			"single": {g.fromKernel(0x49, "iio*/in_voltage2_raw") * g.fromKernel(0x49, "iio*/in_voltage2_scale") / 1000, 1e-9},
			"pair":   {g.fromKernel(0x49, "iio*/in_voltage0-voltage1_raw") * g.fromKernel(0x49, "iio*/in_voltage0-voltage1_scale") / 1000, 1e-9},
		})
	}
	for _, world := range [][2]string{{"350000,430000,24000", "0x2000,0xf000"}, {"500000,600000,35000", "0xc123,0x0456"}, {"415148,519888,28000", "0x6666,0x8000"}} {
		g.play("fake_i2c", "bosch_raw", world[0])
		g.play("fake_i2c", "sht_raw", world[1])
		agree()
	}
	truth := map[string]near{"bme_c": {25.08, 0}, "bme_pa": {100653, 0}, "sht_c": {25, 0}, "sht_rh": {50, 0}, "single": {2, 0}, "pair": {-0.75, 0}}
	f.showsAll(truth)
	f.answers("adc.read", `{"voltage0":0.5,"voltage0-voltage1":-0.75,"voltage1_raw":20000}`)
	// Its driver would take the faults below to heart.
	g.sh("echo 0x49 >/sys/bus/i2c/devices/i2c-1/delete_device")

	sent := f.printed()
	set := func(parameter string, value int) string {
		return fmt.Sprintf("echo %d >/sys/module/fake_i2c/parameters/%s", value, parameter)
	}
	all := func(phrase string) map[string]string {
		return map[string]string{"bme": phrase, "sht": phrase, "single": phrase, "pair": phrase}
	}
	for _, c := range []struct {
		fault, mend string
		phrases     map[string]string
	}{
		{set("noisy", 1), set("noisy", 0), map[string]string{"bme": "noisy", "sht": "bad CRC", "pair": "noisy"}},
		{set("brownout", 1), set("brownout", 0), map[string]string{"bme": "power-on values", "sht": "no chip answers", "pair": "was reset"}},
		{set("powered", 0), set("powered", 1), all("no chip answers")},
		{set("error", 5), set("error", 0), all("bus error")},
		{set("error", 110), set("error", 0), all("bus is stuck")},
		{set("bosch_id", 0x58), set("bosch_id", 0x60), map[string]string{"bme": "this is a BMP280"}},
		{"rmmod fake_i2c", "insmod /modules/fake_i2c.ko", all("there is no I2C bus 1")},
	} {
		f.complains(c.fault, c.phrases)
		g.sh(c.mend)
		f.showsAll(truth)
	}
	for input, want := range truth {
		since := len(sent[input])
		if input == "single" || input == "pair" {
			since = 0 // Neither ever took the other's conversion.
		}
		if got := slices.Compact(f.printed()[input][since:]); !slices.Equal(got, []float64{want.value}) {
			g.Errorf("%s was %v; want only the true %v", input, got, want.value)
		}
	}

	// The replugged sensor has a new iio number, and is now a BMP280.
	g.play("fake_i2c", "bosch_id", 0x58)
	g.sh("echo bmp280 0x77 >/sys/bus/i2c/devices/i2c-1/new_device")
	f.showsAll(map[string]near{"twin_c": {25.08, 0}, "twin_pa": {100653, 0.5}})

	g.play("fake_dht22", "garble", 1)
	f.answers("dht.read", `{"humidityrelative":65.2,"temp":-10.1}`)
	g.awaitParameter("fake_dht22", "garble", "0")
	f.interrupt()
}

func testRawTransfers(g guest) {
	f := g.start(`
policy: {allow_critical: [bus.transfer]}
nodes:
  - {id: bus, kind: i2c}
  - {id: relays, kind: i2c, config: {address: 0x20, safe: [0xf0]}}
  - {id: dac, kind: spi, config: {mode: 2, speed: 250000, safe: 0x30 0x00}}
  - {id: bmp, kind: temperature, config: {driver: bmp280}}`)
	const safePort, safeDAC = "240", "mode 2 at 250000 Hz: 30 00"
	awaitSafe := func() {
		g.Helper()
		g.awaitParameter("fake_i2c", "port", safePort)
		g.awaitParameter("fake_spi", "last", safeDAC)
	}
	command := func() {
		g.Helper()
		f.answers("relays.transfer write=0x0f read=1", `{"data":[15]}`)
		f.answers("dac.transfer write=0x3f,0xff length=3", `{"data":[63,255,0]}`)
		g.awaitParameter("fake_spi", "last", "mode 2 at 250000 Hz: 3f ff 00")
	}
	awaitSafe()
	f.answers("bmp.read", `{"celsius":25.08,"pressure":100653}`)

	f.answers("bus.scan", `{"found":["0x20","0x44","0x45","0x48","0x49","0x50","0x76"],"owned":["0x77"]}`)
	g.awaitParameter("fake_i2c", "eeprom_harm", "0")
	f.answers("bus.transfer address=0x50 write=0x10,0xca,0xfe", `{"data":[]}`)
	if got := g.sh("i2ctransfer -y 1 w1@0x50 0x10 r2"); got != "0xca 0xfe" {
		g.Errorf("the EEPROM holds %s", got)
	}
	g.wantFailure(f.tryAgentkit("call bus.transfer address=0x21 read=1"), `"transient"`, "I2C address 0x21 on bus 1: no chip answers")
	g.wantFailure(f.tryAgentkit("call bus.transfer address=0x77 read=1"), `"transient"`, "the kernel driver bmp280 owns it")

	// A failed transfer may have done anything, so the safe payload follows once it can.
	command()
	g.play("fake_i2c", "error", 110)
	f.isUnsure("relays.transfer write=1", "bus is stuck")
	g.wantFailure(f.tryAgentkit("call bus.scan"), "bus is stuck")
	g.play("fake_i2c", "error", 0)
	g.sh("rmmod fake_spi")
	f.isUnsure("dac.transfer write=1", "there is no SPI device 0.0")
	g.sh(withSPI)
	awaitSafe()

	command()
	f.awaitStatus("the nodes to kill", func(nodes []nodeStatus) bool {
		g.sh(fmt.Sprintf("kill -KILL %d %d", nodes[1].PID, nodes[2].PID))
		return true
	})
	awaitSafe()
	f.interrupt()
}

func testBusErrors(g guest) {
	g.refuses("nodes: [{id: a, kind: spi, config: {device: 0.1}}]", "the kernel driver fake_display owns SPI device 0.1")
	g.refuses("nodes: [{id: a, kind: iio, config: {device: dht11, channels: [humidity]}}]", "no channel humidity: there is humidityrelative, temp")
	g.sh("insmod /modules/i2c-stub.ko chip_addr=0x48")
	g.refuses("nodes: [{id: a, kind: ads1115, config: {bus: 0}}]", "speaks only SMBus")

	g.sh("echo tinker:x:1000:1000::/tmp:/bin/sh >>/etc/passwd")
	f := g.write("nodes: [{id: a, kind: i2c}, {id: b, kind: spi}]")
	f.launch("tinker")
	g.wantFailure(f.exit(), "usermod -aG i2c", "usermod -aG spi")
}
