package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"time"
)

// ticksPerSecond is the unit of /proc/stat.
const ticksPerSecond = 100

// busyShare is how much of the cores other work may take before the figures are called unreliable.
const busyShare = 0.1

// foreignCPU is the seconds that the cores have spent on anything but this benchmark, with those that a hypervisor took.
func foreignCPU() float64 {
	stat, _ := os.ReadFile("/proc/stat") // every Linux has it, in this form
	var user, nice, system, idle, waiting, hard, soft, stolen float64
	_, _ = fmt.Sscanf(string(stat), "cpu %f %f %f %f %f %f %f %f", &user, &nice, &system, &idle, &waiting, &hard, &soft, &stolen)
	return (user+nice+system+hard+soft+stolen)/ticksPerSecond - ownCPU()
}

// watchMachine returns a function that describes the machine, and how busy it has been meanwhile.
func watchMachine() func() string {
	began, before := time.Now(), foreignCPU()
	return func() string {
		took := time.Since(began)
		share := max(0, foreignCPU()-before) / took.Seconds() / float64(runtime.NumCPU())
		processor := runtime.GOARCH
		info, _ := os.ReadFile("/proc/cpuinfo") // not every processor has a name there
		if name := regexp.MustCompile(`(?m)^model name\s*: (.+)$`).FindSubmatch(info); name != nil {
			processor = string(name[1])
		}
		text := fmt.Sprintf("Measured on %d cores (%s) with %s, in %s. Other work took %.0f%% of the cores meanwhile.",
			runtime.NumCPU(), processor, runtime.Version(), took.Round(time.Second), 100*share)
		if share > busyShare {
			text += " **That is too much for these figures to be trusted.**"
		}
		return text
	}
}
