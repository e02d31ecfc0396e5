package board

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDetect(t *testing.T) {
	for compatible, want := range map[string]Board{
		"raspberrypi,3-model-b-plus brcm,bcm2837":                          {Family: RaspberryPi, Header: Pi},
		"raspberrypi,4-model-b brcm,bcm2711":                               {Family: RaspberryPi, Header: Pi},
		"raspberrypi,5-model-b brcm,bcm2712":                               {Family: RaspberryPi, Header: Pi},
		"raspberrypi,model-zero-2-w brcm,bcm2837":                          {Family: RaspberryPi, Header: Pi},
		"raspberrypi,4-compute-module brcm,bcm2711":                        {Family: RaspberryPi},
		"raspberrypi,model-b brcm,bcm2835":                                 {Family: RaspberryPi},
		"nvidia,p3768-0000+p3767-0005-super nvidia,p3767 nvidia,tegra234":  {Family: Jetson, Header: &orinNano},
		"nvidia,p3509-0000+p3767-0000 nvidia,tegra234":                     {Family: Jetson, Header: &orinNano},
		"nvidia,p3737-0000+p3701-0005 nvidia,tegra234":                     {Family: Jetson, Header: &agxOrin},
		"nvidia,p3449-0000-b00+p3448-0000 nvidia,jetson-nano nvidia,tegra": {Family: Jetson, Header: &nano},
		"nvidia,p3509-0000+p3668-0000 nvidia,tegra194":                     {Family: Jetson},
		"linux,dummy-virt":                                                 {},
	} {
		root := t.TempDir()
		tree := filepath.Join(root, "sys/firmware/devicetree/base")
		if err := os.MkdirAll(tree, 0o700); err != nil {
			t.Fatal(err)
		}
		want.Model = "Some Board Rev 1.0"
		for name, text := range map[string]string{"model": want.Model, "compatible": strings.ReplaceAll(compatible, " ", "\x00")} {
			if err := os.WriteFile(filepath.Join(tree, name), []byte(text+"\x00"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got := Detect(root); got != want {
			t.Errorf("%s: got %+v, want %+v", compatible, got, want)
		}
	}
	if got := Detect(t.TempDir()); got != (Board{}) {
		t.Errorf("without a device tree: %+v", got)
	}
}

func TestEachPinHasALineOfItsOwn(t *testing.T) {
	for header, want := range map[*Header]int{Pi: 28, &orinNano: 22, &agxOrin: 22, &nano: 22} {
		lines := map[Line]bool{}
		for pin := -1; pin <= Pins+1; pin++ {
			if line, err := header.Line(pin); err == nil {
				lines[Line{Chip: line.Chip, Offset: line.Offset}] = true
			}
		}
		if len(lines) != want {
			t.Errorf("%s has %d different lines, want %d", header.Name, len(lines), want)
		}
	}
}

// NVIDIA's table gives each of a Jetson's pins the GPIO number that a Pi has there,
// which makes it a second source for the Pi's.
func TestPiPinsAgreeWithNVIDIA(t *testing.T) {
	for pin, number := range map[int]int{
		7: 4, 11: 17, 12: 18, 13: 27, 15: 22, 16: 23, 18: 24, 19: 10, 21: 9, 22: 25, 23: 11,
		24: 8, 26: 7, 29: 5, 31: 6, 32: 12, 33: 13, 35: 19, 36: 16, 37: 26, 38: 20, 40: 21,
	} {
		if line, err := Pi.Line(pin); err != nil || line.Offset != number {
			t.Errorf("pin %d is %+v, %v; want GPIO%d", pin, line, err, number)
		}
	}
}
