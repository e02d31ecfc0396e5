// Package doctor lists what a machine offers AgentKit, and what stands in the way.
//
// It changes nothing. It takes no GPIO line, sends nothing on a bus, opens no serial
// port, and neither starts nor contacts a browser or an adb server. It asks the session's X server for its size.
package doctor

import (
	"context"
	"fmt"
	"image"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"agentkit/bridges/browser/chromium"
	"agentkit/bridges/desktop/virtual"
	"agentkit/bridges/desktop/x11"
	"agentkit/devices/board"
	"agentkit/devices/gpio"
	"agentkit/devices/i2c"
	"agentkit/devices/iio"
	"agentkit/devices/pwm"
	"agentkit/devices/serial"
	"agentkit/devices/spi"
	"agentkit/devices/thermometer"
	"agentkit/internal/home"
)

// Report is the outcome of [Examine].
type Report struct {
	// OK is false if any problem is more than a warning.
	OK    bool   `json:"ok"`
	Areas []Area `json:"areas"`
}

// Area is one sort of thing that was looked for, such as "i2c".
type Area struct {
	Name     string    `json:"name"`
	Found    []string  `json:"found"`
	Problems []Problem `json:"problems"`
}

// Problem is something that is there and does not work or, as a warning, something
// that is absent or switched off and that a flow may not need.
type Problem struct {
	Message string `json:"message"`
	// Fix is a shell command, or "" where no command can help and Message says what does.
	Fix     string `json:"fix"`
	Warning bool   `json:"warning"`
}

// machine is all that the checks can see.
type machine struct {
	system string // as runtime.GOOS
	root   string // holds dev, etc and sys
	board  board.Board

	access       func(path string) access
	lookPath     func(program string) (string, error)
	findBrowser  func(executable string) (string, error)
	findHome     func() (home.Home, error)
	gpioChips    func() ([]gpio.Chip, error)
	i2cBuses     func() ([]i2c.Bus, error)
	spiDevices   func() ([]string, error)
	pwmChips     func() ([]pwm.Chip, error)
	serialPorts  func() ([]string, error)
	iioDevices   func() ([]iio.Device, error)
	thermometers func() []thermometer.Sensor

	measureDisplay func(ctx context.Context, env []string) (image.Point, error)
	virtualLacks   func() (packages []string)
}

// Examine looks at this machine, as the current user.
func Examine(ctx context.Context) Report {
	m := machine{
		system: runtime.GOOS, root: "/", board: board.Detect("/"),
		access: accessTo, lookPath: exec.LookPath, findBrowser: chromium.Find, findHome: home.Find,
		gpioChips: gpio.Chips, i2cBuses: i2c.Buses, spiDevices: spi.Devices, pwmChips: pwm.Chips,
		serialPorts: serial.Ports, iioDevices: iio.Devices, thermometers: thermometer.List,
		measureDisplay: x11.Measure, virtualLacks: virtual.MissingPackages,
	}
	return m.examine(ctx)
}

func (m machine) examine(ctx context.Context) Report {
	report := Report{OK: true}
	for _, check := range []struct {
		name       string
		run        func(*Area)
		needsLinux bool
	}{
		{"board", func(a *Area) { m.checkBoard(ctx, a) }, false},
		{"gpio", m.checkGPIO, true},
		{"i2c", m.checkI2C, true},
		{"spi", m.checkSPI, true},
		{"pwm", m.checkPWM, true},
		{"1-wire", m.checkOneWire, true},
		{"serial", m.checkSerial, false},
		{"sensors", m.checkSensors, true},
		{"cameras", m.checkCameras, true},
		{"media", m.checkMedia, true},
		{"browser", m.checkBrowser, false},
		{"phones", m.checkPhones, true},
		{"desktop", func(a *Area) { m.checkDesktop(ctx, a) }, true},
		{"ocr", func(a *Area) { m.checkOCR(ctx, a) }, false},
		{"state", m.checkState, false},
	} {
		if check.needsLinux && m.system != "linux" {
			continue
		}
		area := Area{Name: check.name, Found: []string{}, Problems: []Problem{}}
		check.run(&area)
		report.Areas = append(report.Areas, area)
		report.OK = report.OK && !slices.ContainsFunc(area.Problems, func(p Problem) bool { return !p.Warning })
	}
	return report
}

// Note adds to what was found.
func (a *Area) Note(format string, args ...any) {
	a.Found = append(a.Found, printable(fmt.Sprintf(format, args...)))
}

// Fail adds an error.
func (a *Area) Fail(message, fix string) {
	a.Problems = append(a.Problems, Problem{Message: printable(message), Fix: fix})
}

// Warn adds a warning.
func (a *Area) Warn(message, fix string) {
	a.Problems = append(a.Problems, Problem{Message: printable(message), Fix: fix, Warning: true})
}

// listed reports a listing that failed, and says whether it worked.
func (a *Area) listed(err error) bool {
	if err != nil {
		a.Fail(err.Error(), "")
	}
	return err == nil
}

// printable keeps a name that a device chose from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

// read returns the text of a file, or "" if there is none.
func (m machine) read(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(m.root, filepath.Join(path...)))
	return strings.TrimSpace(string(data))
}

// glob takes and returns paths as the machine itself has them.
func (m machine) glob(pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(m.root, pattern)) // a malformed pattern matches nothing
	for i, path := range paths {
		paths[i] = filepath.Join("/", strings.TrimPrefix(path, m.root))
	}
	return paths
}

func (m machine) exists(pattern string) bool { return len(m.glob(pattern)) > 0 }

func (m machine) installed(program string) bool {
	_, err := m.lookPath(program)
	return err == nil
}
