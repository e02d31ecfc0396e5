package thermometer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// No chip behind hwmon or a thermal zone measures outside this range, while
// drivers report a disconnected or sleeping sensor as -128, 255, -256 or -274.
const (
	coldestChip = -100
	hottestChip = 250
)

// readAttribute reads a sysfs file without its surrounding space. It bypasses
// Go's poller, which would wait for ever on a driver that answers EAGAIN.
func readAttribute(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var buffer [256]byte
	for {
		n, err := syscall.Read(int(file.Fd()), buffer[:])
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		if err != nil {
			return "", &fs.PathError{Op: "read", Path: path, Err: err}
		}
		return strings.TrimSpace(string(buffer[:n])), nil
	}
}

// optionalAttribute reads a sysfs file that a driver need not provide.
func optionalAttribute(path string) string {
	text, _ := readAttribute(path)
	return text
}

// readMillidegrees reads the unit that hwmon and thermal zones share.
func readMillidegrees(path string) (float64, error) {
	text, err := readAttribute(path)
	if err != nil {
		return 0, fmt.Errorf("the sensor did not answer: %w", err)
	}
	milli, err := strconv.Atoi(text)
	if err != nil {
		return 0, fmt.Errorf("%s holds %q, which is not a temperature", path, text)
	}
	celsius := float64(milli) / 1000
	if celsius < coldestChip || celsius > hottestChip {
		return 0, fmt.Errorf("%s reports %g C, which is out of range: the sensor is disconnected or powered down", path, celsius)
	}
	return celsius, nil
}

// entries lists the names in dir that match pattern, with temp2 before temp10.
// A folder that cannot be read has none.
func entries(dir, pattern string) []string {
	all, _ := os.ReadDir(dir)
	var names []string
	for _, entry := range all {
		if ok, _ := filepath.Match(pattern, entry.Name()); ok {
			names = append(names, entry.Name())
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	return names
}

// A candidate is a sysfs entry that a device setting can select.
type candidate struct {
	path string
	// names are what selects it, the most readable first. Two candidates can
	// share a name, but never the last.
	names []string
}

func newCandidate(path string, names ...string) candidate {
	return candidate{path: path, names: slices.DeleteFunc(names, func(name string) bool { return name == "" })}
}

// choose returns the one candidate called name, or the only one if name is empty.
func choose(what, name string, all []candidate) (candidate, error) {
	found := all
	if name != "" {
		found = slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return !slices.Contains(c.names, name) })
	}
	switch len(found) {
	case 0:
		return candidate{}, fmt.Errorf("no %s is called %q: there is %s", what, name, list(all))
	case 1:
		return found[0], nil
	}
	return candidate{}, fmt.Errorf("more than one %s fits: set device to one of %s", what, list(found))
}

func list(candidates []candidate) string {
	items := make([]string, len(candidates))
	for i, c := range candidates {
		items[i] = c.names[0]
		if len(c.names) > 1 {
			items[i] += " (" + strings.Join(c.names[1:], ", ") + ")"
		}
	}
	return strings.Join(items, ", ")
}
