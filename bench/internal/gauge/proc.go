package gauge

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Family returns a process and all its descendants.
func Family(root int) ([]int, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	children := map[int][]int{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// Any process of the machine may end between the listing and this.
		if status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)); err == nil {
			parent := int(sumFields(string(status), "PPid"))
			children[parent] = append(children[parent], pid)
		}
	}
	pids := []int{root}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[pids[i]]...)
	}
	return pids, nil
}

// sumFields adds up the named lines of a file whose lines read "Name: 123 kB".
func sumFields(text string, names ...string) (sum float64) {
	for line := range strings.Lines(text) {
		name, rest, _ := strings.Cut(line, ":")
		if words := strings.Fields(rest); len(words) > 0 && slices.Contains(names, name) {
			n, _ := strconv.ParseFloat(words[0], 64) // the kernel writes a number there
			sum += n
		}
	}
	return sum
}

// Mebibytes adds up the named lines of the processes' smaps_rollup.
func Mebibytes(pids []int, names ...string) (sum float64, err error) {
	for _, pid := range pids {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
		if err != nil {
			return 0, err
		}
		sum += sumFields(string(text), names...) / 1024
	}
	return sum, nil
}
