package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// deviceGroups are the groups that distributions give hardware to.
var deviceGroups = []string{"gpio", "i2c", "spi", "pwm", "dialout", "uucp", "video", "render", "audio", "plugdev"}

// System is the root folder of the system that gets the service: [Live], or a mounted image.
type System string

// Live is the running system.
const Live System = "/"

// Path returns where a path of the system is found from here.
func (s System) Path(inside string) string { return filepath.Join(string(s), inside) }

// Inside returns what the system calls a path that is found from here. One outside it is kept.
func (s System) Inside(path string) string {
	if relative, err := filepath.Rel(string(s), path); err == nil && filepath.IsLocal(relative) {
		return filepath.Join("/", relative)
	}
	return path
}

// Booted reports whether systemd runs the system now.
func (s System) Booted() bool {
	_, err := os.Stat("/run/systemd/system")
	return s == Live && err == nil
}

// Program returns the binary that the unit should run: an image's own, or else this one.
func (s System) Program() (string, error) {
	if s != Live {
		for _, path := range []string{"/usr/local/bin/agentkit", "/usr/bin/agentkit"} {
			if _, err := os.Stat(s.Path(path)); err == nil {
				return path, nil
			}
		}
	}
	path, err := os.Executable()
	return s.Inside(path), err
}

// DeviceGroups lists the groups for hardware that the system has.
func (s System) DeviceGroups() []string {
	return slices.DeleteFunc(slices.Clone(deviceGroups), func(name string) bool {
		_, exists := s.id("/etc/group", name)
		return !exists
	})
}

// id looks a name up in the system's /etc/passwd or /etc/group, which os/user can do only for [Live].
func (s System) id(table, name string) (id int, exists bool) {
	text, _ := os.ReadFile(s.Path(table)) // a fresh image has none
	for line := range strings.Lines(string(text)) {
		if fields := strings.Split(line, ":"); len(fields) > 3 && fields[0] == name {
			id, err := strconv.Atoi(fields[2])
			return id, err == nil
		}
	}
	return 0, false
}

// Environment returns the variables that the service starts with, as far as checking a
// flow needs them: a value that spans lines is cut short.
func (s System) Environment() ([]string, error) {
	text, err := os.ReadFile(s.Path(EnvironmentFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return append([]string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}, variables(string(text))...), nil
}

func variables(text string) (all []string) {
	for line := range strings.Lines(text) {
		name, value, assigns := strings.Cut(line, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !assigns || name == "" || strings.ContainsAny(name, "#; \t") || strings.ContainsRune(line, 0) {
			continue
		}
		if last := len(value) - 1; last > 0 && value[0] == value[last] && (value[0] == '"' || value[0] == '\'') {
			value = value[1:last]
		}
		all = append(all, name+"="+value)
	}
	return all
}

// run runs one of systemd's tools, and puts what it said into the error.
func run(ctx context.Context, input, tool string, args ...string) error {
	cmd := exec.CommandContext(ctx, tool, args...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("the service needs systemd, and there is no %s here", tool)
	} else if err != nil {
		return fmt.Errorf("%s %s: %w\n%s", tool, strings.Join(args, " "), err, strings.TrimSpace(string(out)))
	}
	return nil
}
