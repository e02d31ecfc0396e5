package pwm

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

const classDir = "/sys/class/pwm"

// Chip is a PWM controller.
type Chip struct {
	// Name is that of its device, such as 1f00098000.pwm, or 1-0040 on an I2C bus.
	Name     string
	Channels int

	folder string // pwmchip0
}

// OnHeader reports whether a header line can name one of the chip's channels.
func (c Chip) OnHeader() bool {
	return slices.ContainsFunc(routes, func(r route) bool { return strings.HasSuffix(c.Name, r.chip) })
}

// Chips lists the machine's PWM controllers. It only reads sysfs.
func Chips() ([]Chip, error) { return chipsIn(classDir) }

func chipsIn(dir string) ([]Chip, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var chips []Chip
	for _, entry := range entries {
		text, _ := os.ReadFile(filepath.Join(dir, entry.Name(), "npwm"))
		channels, err := strconv.Atoi(strings.TrimSpace(string(text)))
		if err != nil {
			continue // not a chip, or one that is going away
		}
		chip := Chip{Name: entry.Name(), Channels: channels, folder: entry.Name()}
		if device, err := os.Readlink(filepath.Join(dir, entry.Name(), "device")); err == nil {
			chip.Name = filepath.Base(device)
		}
		chips = append(chips, chip)
	}
	return chips, nil
}

// find returns a name's chip, and its channel there.
func find(dir string, name Name) (found Chip, channel int, err error) {
	chips, err := chipsIn(dir)
	if err != nil {
		return Chip{}, 0, err
	}
	var others []string
	for _, chip := range chips {
		if n, ok := name.on(chip); ok {
			if found.folder != "" {
				return Chip{}, 0, fmt.Errorf("the name fits several chips: use %s:%d or %s:%d", found.folder, channel, chip.folder, n)
			}
			found, channel = chip, n
		}
		others = append(others, fmt.Sprintf("%s (channels 0 to %d)", chip.Name, chip.Channels-1))
	}
	switch {
	case found.folder != "":
		return found, channel, nil
	case runtime.GOOS != "linux":
		return Chip{}, 0, fmt.Errorf("PWM needs Linux, and this is %s: use --sim for a simulated board", runtime.GOOS)
	}
	here := "this machine has no PWM chips"
	if len(others) > 0 {
		here = "no such channel: CHIP:CHANNEL can be on " + strings.Join(others, " or ")
	}
	return Chip{}, 0, fmt.Errorf("%s; on a Pi, add `%s` to /boot/firmware/config.txt and reboot; "+
		"on a Jetson, run `sudo /opt/nvidia/jetson-io/jetson-io.py`, and on an Orin take CHIP:CHANNEL from docs/gpio.md; "+
		"without a board, use --sim", here, name.overlay())
}
