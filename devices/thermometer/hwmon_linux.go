package thermometer

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"agentkit/devices/internal/sysfs"
)

// oneWireChip is how w1_therm shows a sensor to hwmon. That view lacks the
// bytes that tell a false 85 C or 0 C from a true one, so it is never used.
const oneWireChip = "w1_slave_temp"

func openHwmon(sys, device string) (reader, error) {
	chipName, channelName, _ := strings.Cut(device, "/")
	if chipName == oneWireChip {
		return nil, errors.New("hwmon passes on a 1-Wire sensor's false readings: use driver ds18b20 for it")
	}
	class := filepath.Join(sys, "class/hwmon")
	chips := hwmonChips(class)
	if len(chips) == 0 {
		return nil, fmt.Errorf("no chip in %s has a thermometer: load the chip's kernel driver (on a Raspberry Pi, "+
			"dtoverlay=i2c-sensor), choose another driver, or use --sim for a simulated board", class)
	}
	chip, err := sysfs.Choose("hwmon chip", chipName, chips)
	if err != nil {
		return nil, err
	}
	channels := hwmonChannels(chip.Path)
	if channelName == "" && len(channels) > 0 {
		channels = channels[:1]
	}
	channel, err := sysfs.Choose("channel of "+chip.Names[0], channelName, channels)
	if err != nil {
		return nil, err
	}
	return func() (float64, error) {
		if sysfs.Optional(channel.Path+"_fault") == "1" {
			return 0, fmt.Errorf("%s reports a fault on %s: check the sensor's wiring", chip.Names[0], channel.Names[0])
		}
		return readMillidegrees(channel.Path + "_input")
	}, nil
}

// hwmonChips lists the chips that have a thermometer. Besides its name, each
// answers to its bus address, such as 1-0048, which tells two of a kind apart.
func hwmonChips(class string) []sysfs.Candidate {
	var chips []sysfs.Candidate
	for _, entry := range sysfs.Entries(class, "hwmon*") {
		// The kernel reuses numbers, so the link could later lead to another chip.
		dir, err := filepath.EvalSymlinks(filepath.Join(class, entry))
		if err != nil {
			continue
		}
		name := sysfs.Optional(filepath.Join(dir, "name"))
		if name == oneWireChip || len(hwmonChannels(dir)) == 0 {
			continue
		}
		var address string
		if parent, err := filepath.EvalSymlinks(filepath.Join(dir, "device")); err == nil {
			address = filepath.Base(parent)
		}
		chips = append(chips, sysfs.NewCandidate(dir, name, address, entry))
	}
	return chips
}

// hwmonChannels lists a chip's thermometers. Each path is the stem, such as
// .../temp1, that the channel's files share.
func hwmonChannels(dir string) []sysfs.Candidate {
	var channels []sysfs.Candidate
	for _, entry := range sysfs.Entries(dir, "temp*_input") {
		name := strings.TrimSuffix(entry, "_input")
		stem := filepath.Join(dir, name)
		channels = append(channels, sysfs.NewCandidate(stem, sysfs.Optional(stem+"_label"), name))
	}
	return channels
}
