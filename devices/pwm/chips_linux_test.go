package pwm

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// classWith makes a class folder of chips with four channels each. What the kernel does
// with a channel is tested in e2e/kernel.
func classWith(t *testing.T, devices ...string) string {
	dir := t.TempDir()
	for i, device := range devices {
		chip := filepath.Join(dir, fmt.Sprint("pwmchip", i))
		if err := errors.Join(
			os.Mkdir(chip, 0o700),
			os.WriteFile(filepath.Join(chip, "npwm"), []byte("4\n"), 0o600),
			os.Symlink("../../../"+device, filepath.Join(chip, "device")),
		); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestFind(t *testing.T) {
	pi5 := []string{"107d517a80.pwm", "1f0009c000.pwm", "1f00098000.pwm"}
	for _, c := range []struct {
		devices    []string
		name, want string
	}{
		{pi5, "GPIO18", "pwmchip2:2"},
		{pi5, "pin 35", "pwmchip2:3"},
		{pi5, "1f0009c000.pwm:1", "pwmchip1:1"},
		{pi5, "pwmchip0:3", "pwmchip0:3"},
		{[]string{"fe20c800.pwm", "fe20c000.pwm"}, "GPIO18", "pwmchip1:0"},
		{[]string{"3f20c000.pwm"}, "19", "pwmchip0:1"},
		{[]string{"7000a000.pwm"}, "pin 33", "pwmchip0:2"},
		{[]string{"7000a000.pwm"}, "GPIO13", "7000a000.pwm (channels 0 to 3)"},
		{pi5, "pwmchip0:4", "no such channel"},
		{pi5[:2], "GPIO13", "`dtoverlay=pwm,pin=13,func=4`"},
		{nil, "pin 12", "no PWM chips; on a Pi, add `dtoverlay=pwm,pin=18,func=2`"},
		{[]string{"twin", "twin"}, "twin:0", "several chips: use pwmchip0:0 or pwmchip1:0"},
	} {
		name, err := ParseName(c.name)
		if err != nil {
			t.Fatal(err)
		}
		chip, channel, err := find(classWith(t, c.devices...), name)
		if got := fmt.Sprintf("%s:%d", chip.folder, channel); got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s on %v gave %s (%v), want %s", c.name, c.devices, got, err, c.want)
		}
	}
}
