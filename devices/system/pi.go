package system

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// Throttling is what a Raspberry Pi's firmware says of its supply and its clock.
type Throttling struct {
	UnderVoltage         *bool `json:"under_voltage,omitempty" doc:"Raspberry Pi only: the supply is too low now"`
	Throttled            *bool `json:"throttled,omitempty" doc:"Raspberry Pi only: the CPU is slowed now, by heat or a low supply"`
	UnderVoltageOccurred *bool `json:"under_voltage_occurred,omitempty" doc:"Raspberry Pi only: the supply has been too low"`
	ThrottledOccurred    *bool `json:"throttled_occurred,omitempty" doc:"Raspberry Pi only: the CPU has been slowed"`
}

// The bits of get_throttled, from os/graphics-utilities.adoc in raspberrypi/documentation.
const (
	underVoltageBit = 0x1
	slowedBits      = 0x2 | 0x4 | 0x8 // frequency capped, throttled, soft temperature limit
	occurredShift   = 16
)

const firmwareTimeout = 2 * time.Second

// ReadThrottling asks the firmware through vcgencmd. If that fails it returns the error,
// with the under-voltage alarm that drivers/hwmon/raspberrypi-hwmon.c keeps under root.
//
// The get_throttled file in sysfs is deprecated, and reading it logs a kernel warning.
func ReadThrottling(ctx context.Context, root string) (Throttling, error) {
	bits, err := askFirmware(ctx)
	if err == nil {
		has := func(mask uint64) *bool { return new(bits&mask != 0) }
		return Throttling{
			UnderVoltage: has(underVoltageBit), UnderVoltageOccurred: has(underVoltageBit << occurredShift),
			Throttled: has(slowedBits), ThrottledOccurred: has(slowedBits << occurredShift),
		}, nil
	}
	for _, dir := range files(root).glob("sys/class/hwmon/hwmon*") {
		if attribute(dir, "name") != "rpi_volt" {
			continue
		}
		if alarm, ok := number(dir, "in0_lcrit_alarm"); ok {
			return Throttling{UnderVoltage: new(alarm != 0)}, err
		}
	}
	return Throttling{}, err
}

func askFirmware(ctx context.Context) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, firmwareTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "vcgencmd", "get_throttled")
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		return 0, fmt.Errorf("vcgencmd get_throttled: %w", err)
	}
	digits, ok := strings.CutPrefix(strings.TrimSpace(string(out)), "throttled=0x")
	bits, err := strconv.ParseUint(digits, 16, 32)
	if !ok || err != nil {
		return 0, fmt.Errorf("vcgencmd get_throttled answered %.60q", out)
	}
	return bits, nil
}
