package system

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
)

// The GPU's load file is gk20a_load_show in NVIDIA's nvgpu driver, and the hwmon files are
// those of the kernel's ina3221 driver. Where to find them on each JetPack, the files of
// JetPack 4's own ina3221x driver, and the names of the rails follow jetson-stats 7.2.2.

// monitorChannels is how many rails an INA3221 measures.
const monitorChannels = 3

// readGPU finds the GPU among the devices whose clock is scaled, since its address
// and its name change with the module and with JetPack. The file counts thousandths.
func readGPU(f files) *float64 {
	for _, dir := range f.glob("sys/class/devfreq/*/device") {
		name := attribute(dir, "of_node/name")
		if !strings.Contains(name, "gpu") && !slices.Contains([]string{"ga10b", "gv11b", "gp10b"}, name) {
			continue
		}
		if load, ok := number(dir, "load"); ok {
			return new(percent(load, 1000))
		}
	}
	return nil
}

// readRails also returns the rail that feeds the whole module. An AGX Orin has none.
func readRails(f files) (rails map[string]float64, input *float64) {
	add := func(name string, milliwatts float64) {
		if name == "" || name == "NC" {
			return
		}
		if rails == nil {
			rails = map[string]float64{}
		}
		watts := math.Round(milliwatts) / 1000
		if rails[name] = watts; name == "VDD_IN" || name == "POM_5V_IN" {
			input = &watts
		}
	}
	for _, dir := range f.glob("sys/bus/i2c/drivers/ina3221/*/hwmon/hwmon*") {
		for n := 1; n <= monitorChannels; n++ {
			millivolts, ok := number(dir, fmt.Sprintf("in%d_input", n))
			if milliamps, also := number(dir, fmt.Sprintf("curr%d_input", n)); ok && also {
				add(attribute(dir, fmt.Sprintf("in%d_label", n)), millivolts*milliamps/1000)
			}
		}
	}
	for _, label := range f.glob("sys/bus/i2c/drivers/ina3221x/*/iio:device*/rail_name_?") {
		dir, file := filepath.Split(label)
		if milliwatts, ok := number(dir, "in_power"+strings.TrimPrefix(file, "rail_name_")+"_input"); ok {
			add(attribute(dir, file), milliwatts)
		}
	}
	return rails, input
}
