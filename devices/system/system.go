// Package system reads the health of the machine itself from /proc and /sys, with a
// Raspberry Pi's throttling and a Jetson's GPU load and power. It needs Linux.
package system

import (
	"context"
	"fmt"
	"runtime"

	"agentkit/devices/board"
	"agentkit/devices/internal/sysfs"
)

// Reading is the machine's state. What the machine lacks, or does not let this user
// read, is nil or empty, and is left out of the JSON.
type Reading struct {
	CPUPercent      float64 `json:"cpu_percent" doc:"How busy all cores together were since the last reading, 0 to 100"`
	Load1           float64 `json:"load1" doc:"The load average over 1 minute"`
	Load5           float64 `json:"load5" doc:"The load average over 5 minutes"`
	Load15          float64 `json:"load15" doc:"The load average over 15 minutes"`
	MemoryPercent   float64 `json:"memory_percent" doc:"Memory in use, not counting caches that can be dropped"`
	MemoryAvailable uint64  `json:"memory_available" doc:"Bytes of memory that programs can still get"`
	DiskPercent     float64 `json:"disk_percent" doc:"How full the disk is, as df counts it"`
	DiskAvailable   uint64  `json:"disk_available" doc:"Bytes that an ordinary user can still write"`
	Uptime          float64 `json:"uptime" doc:"Seconds since boot"`

	Celsius      *float64           `json:"celsius,omitempty" doc:"The CPU's temperature, if it has a thermal zone"`
	Temperatures map[string]float64 `json:"temperatures,omitempty" doc:"Degrees Celsius of each thermal zone that answers, by its type"`

	Throttling

	GPUPercent *float64           `json:"gpu_percent,omitempty" doc:"Jetson only: the GPU's load, 0 to 100"`
	Watts      *float64           `json:"watts,omitempty" doc:"Jetson only: the power that the module draws, if one rail measures it"`
	Rails      map[string]float64 `json:"rails,omitempty" doc:"Jetson only: watts on each power rail, by its name"`
}

// Meter takes readings. It is for one goroutine at a time.
type Meter interface {
	Read(context.Context) (Reading, error)
}

// space is a file system's, in bytes. The blocks reserved for root count as neither.
type space struct{ used, available uint64 }

type meter struct {
	files  files
	family board.Family
	disk   func(context.Context) (space, error)
	cpu    cpuGauge
}

// Open returns a meter of this machine, and of the file system that holds the path disk.
func Open(disk string) (Meter, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("reading the system needs Linux, and this is %s: use --sim for a simulated board", runtime.GOOS)
	}
	return open("/", disk), nil
}

func open(root, disk string) *meter {
	// A network file system can hang.
	readDisk := sysfs.Cancellable("disk "+disk, func() (space, error) {
		s, err := diskSpace(disk)
		if err != nil {
			err = fmt.Errorf("disk %s: %w; set disk to a folder on a mounted file system", disk, err)
		}
		return s, err
	})
	return &meter{files: files(root), family: board.Detect(root).Family, disk: readDisk}
}

func (m *meter) Read(ctx context.Context) (Reading, error) {
	var r Reading
	var err error
	if r.CPUPercent, err = m.cpu.read(ctx, m.files); err != nil {
		return Reading{}, err
	}
	if err := readProc(m.files, &r); err != nil {
		return Reading{}, err
	}
	disk, err := m.disk(ctx)
	if err != nil {
		return Reading{}, err
	}
	r.DiskPercent, r.DiskAvailable = percent(float64(disk.used), float64(disk.used+disk.available)), disk.available
	r.Temperatures, r.Celsius = readZones(m.files)
	switch m.family {
	case board.RaspberryPi:
		r.Throttling, _ = ReadThrottling(ctx, string(m.files)) // absent; agentkit doctor says why
	case board.Jetson:
		r.GPUPercent = readGPU(m.files)
		r.Rails, r.Watts = readRails(m.files)
	}
	return r, nil
}
