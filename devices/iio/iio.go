// Package iio reads the sensors that Linux's Industrial I/O drivers show in sysfs,
// one sample at a time. Buffers, triggers, events and output channels are not supported.
package iio

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentkit/devices/internal/sysfs"
)

const devicesDir = "/sys/bus/iio/devices"

// Device is a sensor that the kernel drives.
type Device struct {
	// ID is such as iio:device0. The kernel gives them out in the order that it finds devices.
	ID   string
	Name string
	// Channels are such as temp, voltage0 and accel_x.
	Channels []string
}

// Devices lists this machine's sensors, and takes no reading.
func Devices() ([]Device, error) { return devices(devicesDir) }

func devices(dir string) ([]Device, error) {
	if _, err := os.ReadDir(dir); err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	var found []Device
	for _, c := range candidates(dir) {
		found = append(found, Device{ID: c.Names[len(c.Names)-1], Name: sysfs.Optional(filepath.Join(c.Path, "name")), Channels: channels(c.Path)})
	}
	return found, nil
}

// candidates lists the sensors. Each answers to its name, with or without the
// device tree's @ADDRESS, its label, its place on its bus, such as 1-0076, and its id.
func candidates(dir string) []sysfs.Candidate {
	var all []sysfs.Candidate
	for _, id := range sysfs.Entries(dir, "iio:device*") {
		// The kernel reuses numbers, so the link could soon lead to another sensor.
		path, err := filepath.EvalSymlinks(filepath.Join(dir, id))
		if err != nil {
			continue
		}
		name := sysfs.Optional(filepath.Join(path, "name"))
		model, _, _ := strings.Cut(name, "@")
		names := []string{model, name, filepath.Base(filepath.Dir(path)), sysfs.Optional(filepath.Join(path, "label")), id}
		all = append(all, sysfs.NewCandidate(path, slices.Compact(names)...))
	}
	return all
}

func channels(dir string) []string {
	var names []string
	for _, suffix := range []string{"_input", rawSuffix} {
		for _, file := range sysfs.Entries(dir, "in_*"+suffix) {
			names = append(names, strings.TrimSuffix(strings.TrimPrefix(file, "in_"), suffix))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
