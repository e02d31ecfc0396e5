package process

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"time"
)

// tick is the unit of the times in /proc/PID/stat, whatever the kernel's own rate.
const tick = 10 * time.Millisecond

// Measure returns the usage of each of these processes that exists, with its descendants.
func Measure(pids ...int) map[int]Usage {
	cpu, children := map[int]time.Duration{}, map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// Fields 11 to 14 are user and system time, and the same of the children that it has reaped.
		if fields := statFields(entry.Name()); len(fields) > 14 {
			parent := int(number(fields[1]))
			children[parent] = append(children[parent], pid)
			cpu[pid] = time.Duration(number(fields[11])+number(fields[12])+number(fields[13])+number(fields[14])) * tick
		}
	}
	trees := map[int]Usage{}
	var measure func(pid int) Usage
	measure = func(pid int) Usage {
		sum, seen := trees[pid]
		if seen {
			return sum
		}
		sum = Usage{CPU: cpu[pid], Memory: anonymous(pid)}
		trees[pid] = sum // ids that were reused during the scan could form a ring
		for _, child := range children[pid] {
			its := measure(child)
			sum.CPU, sum.Memory = sum.CPU+its.CPU, sum.Memory+its.Memory
		}
		trees[pid] = sum
		return sum
	}
	found := map[int]Usage{}
	for _, pid := range pids {
		if _, exists := cpu[pid]; exists {
			found[pid] = measure(pid)
		}
	}
	return found
}

// anonymous reads statm, which costs the same for any process, where smaps walks every page.
func anonymous(pid int) uint64 {
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	fields := bytes.Fields(statm)
	if len(fields) < 3 {
		return 0
	}
	resident, mapped := number(fields[1]), number(fields[2])
	return (resident - min(mapped, resident)) * uint64(os.Getpagesize())
}

func number(field []byte) uint64 {
	n, _ := strconv.ParseUint(string(field), 10, 64) // the kernel wrote it
	return n
}
