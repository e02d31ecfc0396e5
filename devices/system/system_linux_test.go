package system

import (
	"encoding/json"
	"flag"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

type tree = map[string]string

const compatible = "sys/firmware/devicetree/base/compatible"

func write(t *testing.T, root string, files tree) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
}

func machine(t *testing.T, more tree) (root string) {
	root = t.TempDir()
	write(t, root, tree{
		"proc/stat":    "cpu  100 0 100 700 100 0 0 0 50 0\ncpu0 1 1 1 1 1 1 1 1 1 1",
		"proc/loadavg": "0.50 0.25 1.75 1/123 4567",
		"proc/uptime":  "350.25 1200.00",
		"proc/meminfo": "MemTotal:        4000 kB\nMemFree:          100 kB\nMemAvailable:    3000 kB",
	})
	write(t, root, more)
	return root
}

func TestCPUAndMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		root := machine(t, nil)
		m := open(root, root)
		read := func(want float64) Reading {
			t.Helper()
			r, err := m.Read(t.Context())
			if err != nil || r.CPUPercent != want {
				t.Fatalf("got %v%%, %v; want %v%%", r.CPUPercent, err, want)
			}
			return r
		}
		if r := read(0); r.Load1 != 0.5 || r.Load5 != 0.25 || r.Load15 != 1.75 || r.Uptime != 350.25 || r.MemoryPercent != 25 || r.MemoryAvailable != 3000<<10 {
			t.Errorf("got %+v", r)
		}
		write(t, root, tree{"proc/stat": "cpu  120 0 110 750 120 0 0 0 70 0"})
		read(0) // too soon for a new share
		time.Sleep(time.Second)
		read(30)

		write(t, root, tree{"proc/meminfo": "MemTotal: NaN kB"})
		if _, err := m.Read(t.Context()); err == nil || !strings.Contains(err.Error(), "proc/meminfo") {
			t.Errorf("garbage gave %v", err)
		}
	})
}

func TestWhatEachBoardAdds(t *testing.T) {
	const (
		zone = "sys/class/thermal/thermal_zone"
		ina  = "sys/bus/i2c/drivers/ina3221/1-0040/hwmon/hwmon3/"
		old  = "sys/bus/i2c/drivers/ina3221x/6-0040/iio:device0/"
	)
	pi := func(vcgencmd string) tree {
		return tree{
			compatible: "raspberrypi,4-model-b", "bin/vcgencmd": "#!/bin/sh\n" + vcgencmd,
			"sys/class/hwmon/hwmon1/name": "rpi_volt", "sys/class/hwmon/hwmon1/in0_lcrit_alarm": "1",
		}
	}
	for name, c := range map[string]struct {
		files tree
		want  string
	}{
		"nothing": {nil, `{}`},
		"zones": {
			tree{
				zone + "0/type": "acpitz", zone + "0/temp": "30000", zone + "1/type": "acpitz", zone + "1/temp": "31500",
				zone + "2/type": "CPU-therm", zone + "2/temp": "0", zone + "3/type": "cv0", zone + "3/temp": "-256000", zone + "4/type": "mute",
			},
			`{"celsius":0,"temperatures":{"CPU-therm":0,"acpitz":30,"thermal_zone1":31.5}}`,
		},
		"Pi after a dip": {
			pi("echo throttled=0x50000"), `{"throttled":false,"throttled_occurred":true,"under_voltage":false,"under_voltage_occurred":true}`,
		},
		"hot Pi": {
			pi("echo throttled=0x80008"), `{"throttled":true,"throttled_occurred":true,"under_voltage":false,"under_voltage_occurred":false}`,
		},
		"Pi that refuses": {pi("exit 255"), `{"under_voltage":true}`},
		"Pi that babbles": {pi("echo 0"), `{"under_voltage":true}`},
		"Orin": {
			tree{
				compatible: "nvidia,tegra234",
				"sys/class/devfreq/15340000.vic/device/of_node/name": "vic", "sys/class/devfreq/15340000.vic/device/load": "1",
				"sys/class/devfreq/17000000.gpu/device/of_node/name": "gpu\x00", "sys/class/devfreq/17000000.gpu/device/load": "437",
				ina + "in1_label": "VDD_IN", ina + "in1_input": "5000", ina + "curr1_input": "1200",
				ina + "in2_label": "NC", ina + "in2_input": "0", ina + "curr2_input": "0",
				ina + "in3_label": "VDD_SOC", ina + "in3_input": "5000",
			},
			`{"gpu_percent":43.7,"rails":{"VDD_IN":6},"watts":6}`,
		},
		"Nano": {
			tree{
				compatible:          "nvidia,tegra210",
				old + "rail_name_0": "POM_5V_IN", old + "in_power0_input": "2140", old + "rail_name_1": "POM_5V_GPU", old + "in_power1_input": "0",
			},
			`{"rails":{"POM_5V_GPU":0,"POM_5V_IN":2.14},"watts":2.14}`,
		},
	} {
		root := machine(t, c.files)
		t.Setenv("PATH", filepath.Join(root, "bin"))
		m := open(root, root)
		m.cpu.at = time.Now() // spares the first wait
		r, err := m.Read(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		added, always := fields(t, r), fields(t, Reading{})
		maps.DeleteFunc(added, func(key string, _ any) bool { return always[key] != nil })
		if got, _ := json.Marshal(added); string(got) != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func fields(t *testing.T, r Reading) (view map[string]any) {
	data, err := json.Marshal(r)
	if err == nil {
		err = json.Unmarshal(data, &view)
	}
	if err != nil {
		t.Fatal(err)
	}
	return view
}

func TestThisMachineAgreesWithDF(t *testing.T) {
	disk := filepath.Join(t.TempDir(), "mounted later")
	m := open("/", disk)
	if _, err := m.Read(t.Context()); err == nil || !strings.Contains(err.Error(), disk) {
		t.Errorf("an absent disk gave %v", err)
	}
	write(t, disk, tree{"file": ""})
	r, err := m.Read(t.Context())
	out, dfErr := exec.Command("df", "-P", disk).Output()
	if err != nil || dfErr != nil {
		t.Fatal(err, dfErr)
	}
	_, row, _ := strings.Cut(string(out), "\n")
	want, err := strconv.ParseFloat(strings.TrimSuffix(strings.Fields(row)[4], "%"), 64)
	if err != nil || math.Abs(r.DiskPercent-want) > 2 || r.MemoryAvailable == 0 || r.Uptime == 0 {
		t.Errorf("got %+v, and df says\n%s", r, out)
	}
}

func checkNumbers(text string, fail func(string, ...any)) {
	for _, n := range parseNumbers(text, "cpu ") {
		if share := percent(n, n+1); math.IsNaN(share) || n < 0 || math.IsInf(n, 0) {
			fail("%q gives %v", text, n)
		}
	}
}

func TestAnyTextGivesOnlyCounts(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	texts := rapid.StringMatching(`cpu ((-?[0-9]{1,3}(e[0-9]{1,3})?|NaN|Inf|x)[ \n]){0,5}`)
	rapid.Check(t, func(t *rapid.T) { checkNumbers(texts.Draw(t, "text"), t.Fatalf) })
}

func FuzzParseNumbers(f *testing.F) {
	f.Add("cpu  1 2 3\ncpu0 4")
	f.Fuzz(func(t *testing.T, text string) { checkNumbers(text, t.Fatalf) })
}
