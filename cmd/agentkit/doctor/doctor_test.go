//go:build unix

package doctor

import (
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agentkit/bridges/browser/chromium"
	"agentkit/bridges/desktop/x11"
	"agentkit/devices/board"
	"agentkit/devices/gpio"
	"agentkit/devices/i2c"
	"agentkit/devices/iio"
	"agentkit/devices/pwm"
	"agentkit/devices/thermometer"
	"agentkit/internal/home"
)

// A tree maps paths to their text. Those under bin are the programs on PATH. A text
// that is a key of denials makes a file that the user may not use.
type tree = map[string]string

var denials = map[string]access{
	"root's": {denied: true}, "gpio's": {denied: true, group: "gpio"}, "joined": {denied: true, group: "dialout", joined: true},
}

const (
	compatible = "sys/firmware/devicetree/base/compatible"
	model      = "sys/firmware/devicetree/base/model"
)

var (
	pi    = tree{compatible: "raspberrypi,5-model-b", model: "Raspberry Pi 5", "dev/gpiochip0": "", "bin/vcgencmd": "echo throttled=0x0"}
	orin  = tree{compatible: "nvidia,p3768-0000+p3767-0005\x00nvidia,tegra234", model: "Orin", "dev/gpiochip0": ""}
	phone = tree{
		"sys/bus/usb/devices/1-2:1.1/bInterfaceClass": "ff", "sys/bus/usb/devices/1-2:1.1/bInterfaceSubClass": "42",
		"sys/bus/usb/devices/1-2:1.1/bInterfaceProtocol": "01", "sys/bus/usb/devices/1-2/product": "Pixel\x1b[2J",
		"sys/bus/usb/devices/1-2/busnum": "1", "sys/bus/usb/devices/1-2/devnum": "14",
		"sys/bus/usb/devices/1-2/idVendor": "18d1", "sys/bus/usb/devices/1-2/serial": "8A2X",
	}
)

func fakeMachine(t *testing.T, trees ...tree) machine {
	root := t.TempDir()
	for _, files := range trees {
		for name, text := range files {
			path := filepath.Join(root, name)
			if strings.HasPrefix(name, "bin/") {
				text = "#!/bin/sh\n" + text
			}
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
				t.Fatal(err)
			}
		}
	}
	t.Setenv("PATH", filepath.Join(root, "bin"))
	m := machine{system: "linux", root: root, board: board.Detect(root), lookPath: exec.LookPath, findBrowser: chromium.Find}
	m.access = func(path string) access {
		path = strings.TrimPrefix(path, root)
		return denials[m.read(path)+m.read(path, ".owner")]
	}
	m.findHome = func() (home.Home, error) { return home.Home(filepath.Join(root, "my home/state")), nil }
	m.gpioChips = listing(m, "/dev/gpiochip*", func(name string) gpio.Chip { return gpio.Chip{Device: name, Label: "pinctrl-rp1", Lines: 54} })
	m.i2cBuses = listing(m, "/dev/i2c-1", func(string) i2c.Bus { return i2c.Bus{Number: 1, Name: "DesignWare"} })
	m.spiDevices = listing(m, "/dev/spidev*", func(name string) string { return strings.TrimPrefix(name, "spidev") })
	m.pwmChips = listing(m, "/sys/class/pwm/*", func(name string) pwm.Chip { return pwm.Chip{Name: name, Channels: 2} })
	m.serialPorts = listing(m, "/dev/tty*", func(name string) string { return "/dev/" + name })
	m.iioDevices = listing(m, "/dev/iio*", func(name string) iio.Device { return iio.Device{ID: name, Name: "dht11", Channels: []string{"temp"}} })
	m.thermometers = func() []thermometer.Sensor { return nil }
	m.virtualLacks = func() []string { return strings.Fields(m.read("lacks")) }
	m.measureDisplay = func(context.Context, []string) (image.Point, error) {
		return image.Pt(1920, 1080), map[string]error{"": x11.ErrNoDisplay, "wayland": x11.ErrWayland, "locked": errors.New("set XAUTHORITY")}[m.read("session")]
	}
	return m
}

func listing[T any](m machine, pattern string, describe func(name string) T) func() ([]T, error) {
	return func() (all []T, _ error) {
		for _, path := range m.glob(pattern) {
			all = append(all, describe(filepath.Base(path)))
		}
		return all, nil
	}
}

func TestEachProblemHasItsFix(t *testing.T) {
	const w1 = "sys/bus/w1/devices/"
	for name, c := range map[string]struct {
		trees []tree
		ok    bool
		// want are phrases of the report. Those after a ! must not be in it.
		want []string
	}{
		"a PC": {nil, true, []string{"browser warning", "sudo apt install chromium", "adb is not installed", "!switched off"}},
		"a new Pi": {[]tree{pi, {"bin/raspi-config": ""}}, true, []string{
			"Raspberry Pi 5, with the 40-pin header", "nonint do_i2c 0", "nonint do_spi 0", "nonint do_onewire 0",
			"echo dtoverlay=pwm-2chan | sudo tee -a /boot/firmware/config.txt", "!board warning",
		}},
		"a Pi 5's fan":    {[]tree{pi, {"sys/class/pwm/1f0009c000.pwm": ""}}, true, []string{"2 channels", "dtoverlay=pwm-2chan"}},
		"no raspi-config": {[]tree{pi, {"boot/config.txt": ""}}, true, []string{"echo dtparam=i2c_arm=on | sudo tee -a /boot/config.txt"}},
		"a ready Pi": {[]tree{pi, {
			"bin/tesseract": "echo List: chi_sim eng",
			"bin/chromium":  "", "dev/i2c-1": "", "sys/bus/i2c/devices/i2c-1": "", "sys/class/i2c-dev": "", "dev/spidev0.0": "", "dev/iio:device0": "",
			"sys/class/pwm/1f00098000.pwm": "", w1 + "w1_bus_master1": "", w1 + "28-01/w1_slave": "", "dev/ttyUSB0": "",
		}}, true, []string{"bus 1: DesignWare", "device 0.0", "2 channels", "device 28-01", "/dev/ttyUSB0", "dht11", "bin/chromium", "!warning"}},
		"modules": {[]tree{pi, {"sys/bus/i2c/devices/i2c-1": "", "sys/bus/spi/devices/spi0.0": ""}}, true, []string{
			"modprobe i2c-dev", "modprobe spidev", "!i2c_arm", "!spi=on",
		}},
		"no Tesseract":  {nil, true, []string{"ocr warning", "sudo apt install tesseract-ocr tesseract-ocr-chi-sim"}},
		"no Chinese":    {[]tree{{"bin/tesseract": "echo List: eng osd"}}, true, []string{"bin/tesseract, eng", "sudo apt install tesseract-ocr-chi-sim", "!ocr-eng"}},
		"no w1_therm":   {[]tree{{w1 + "w1_bus_master1": "", w1 + "28-01/id": ""}}, false, []string{"modprobe w1_therm"}},
		"no pull-up":    {[]tree{{w1 + "w1_bus_master1": "", w1 + "00-80/id": ""}}, true, []string{"4.7 kΩ", "!00-80"}},
		"under-voltage": {[]tree{pi, {"bin/vcgencmd": "echo throttled=0x50005"}}, false, []string{"board error: the supply voltage is too low"}},
		"a past dip":    {[]tree{pi, {"bin/vcgencmd": "echo throttled=0x50000"}}, true, []string{"has been too low"}},
		"heat":          {[]tree{pi, {"bin/vcgencmd": "echo throttled=0x80008"}}, true, []string{"heat sink"}},
		"no firmware":   {[]tree{pi, {"bin/vcgencmd": "exit 255", "dev/vcio": "gpio's"}}, true, []string{"throttling cannot be read", "usermod -aG gpio"}},
		"a group":       {[]tree{{"dev/gpiochip0": "gpio's", "dev/gpiochip1": "gpio's"}}, false, []string{"use /dev/gpiochip0, /dev/gpiochip1:", "usermod -aG gpio $USER", "!udev"}},
		"an old login":  {[]tree{{"dev/ttyACM0": "joined"}}, false, []string{"after this login began", "!usermod"}},
		"no rule": {[]tree{{"dev/i2c-1": "root's", "dev/spidev0.0": "root's", "sys/class/pwm/pwmchip0/export": "root's"}}, false, []string{
			`SUBSYSTEM=="i2c-dev", GROUP="i2c"`, "99-agentkit-spi.rules", "chgrp -R gpio /sys%p",
		}},
		"a console": {[]tree{pi, {"bin/raspi-config": "", "dev/ttyS0": "root's", "sys/class/tty/console/active": "tty1 ttyS0"}}, true, []string{"do_serial_cons 1"}},
		"JetPack 6": {[]tree{orin, {"etc/nv_tegra_release": "# R36 (release), REVISION: 4.3"}}, true, []string{"Orin Nano or NX", "gpio warning: from JetPack 6", "jetson-io.py", "!config.txt"}},
		"JetPack 5": {[]tree{orin, {"etc/nv_tegra_release": "# R35 (release), REVISION: 4.1"}}, true, []string{"!gpio warning"}},
		"a phone":   {[]tree{phone, {"dev/bus/usb/001/014": "", "bin/adb": `: >"$0.ran"`}}, true, []string{"Pixel [2J, serial 8A2X, at /dev/bus/usb/001/014", "adb is /", "agentkit devices check"}},
		"a phone out of reach": {[]tree{phone, {"dev/bus/usb/001/014": "root's"}}, false, []string{
			`ATTR{idVendor}=="18d1", GROUP="plugdev"`, "sudo apt install adb",
		}},
		"a camera": {[]tree{{
			"sys/class/video4linux/video0/index": "0", "sys/class/video4linux/video0/name": "C920", "dev/video0": "root's",
			"sys/class/video4linux/video1/index": "1", "dev/video1": "root's",
		}}, false, []string{"/dev/video0: C920", `SUBSYSTEM=="video4linux", GROUP="video"`, "sudo apt install ffmpeg", "!video1"}},
		"a sound card": {[]tree{{"proc/asound/card2/id": "Headphones", "dev/snd/pcmC2D0p": "root's", "bin/ffmpeg": ""}}, true, []string{
			"sound card plughw:Headphones", `SUBSYSTEM=="sound", GROUP="audio"`, "sudo apt install espeak-ng", "!apt install ffmpeg",
		}},
		"a microphone":    {[]tree{{"proc/asound/card0/id": "C920", "dev/snd/pcmC0D0c": ""}}, true, []string{"no sound card"}},
		"X11":             {[]tree{{"session": "x11"}}, true, []string{"an X11 session of 1920x1080", "!desktop warning"}},
		"Wayland":         {[]tree{{"session": "wayland"}}, true, []string{"desktop warning: on Wayland", "!1920"}},
		"a foreign X":     {[]tree{{"session": "locked"}}, true, []string{"desktop warning: set XAUTHORITY"}},
		"no AT-SPI":       {[]tree{{"session": "x11", "lacks": "at-spi2-core"}}, true, []string{"every window as empty", "apt install at-spi2-core"}},
		"headless":        {[]tree{{"lacks": "xvfb at-spi2-core"}}, true, []string{"no session", "apt install xvfb at-spi2-core", "!as empty"}},
		"fastboot":        {[]tree{phone, {"sys/bus/usb/devices/1-2:1.1/bInterfaceProtocol": "03"}}, true, []string{"no phone", "!Pixel"}},
		"root's state":    {[]tree{{"my home/state/.owner": "root's"}}, false, []string{"sudo chown -R $USER '/", "my home/state'"}},
		"root's home":     {[]tree{{"my home/.owner": "root's"}}, false, []string{"sudo install -d -m 700"}},
		"a file as state": {[]tree{{"my home": ""}}, false, []string{"my home is not a folder", "export AGENTKIT_HOME="}},
	} {
		t.Run(name, func(t *testing.T) {
			m := fakeMachine(t, c.trees...)
			report := m.examine(t.Context())
			text := spell(t, report)
			if report.OK != c.ok {
				t.Errorf("ok is %v:\n%s", report.OK, text)
			}
			for _, want := range c.want {
				if phrase, unwanted := strings.CutPrefix(want, "!"); strings.Contains(text, phrase) == unwanted {
					t.Errorf("want %q in:\n%s", want, text)
				}
			}
			if m.exists("/bin/adb.ran") {
				t.Error("adb was run")
			}
		})
	}
}

// spell also checks that a shell can parse each fix.
func spell(t *testing.T, report Report) (text string) {
	var fixes string
	for _, area := range report.Areas {
		text += fmt.Sprintln(area.Name, area.Found)
		for _, p := range area.Problems {
			text += fmt.Sprintf("%s %s: %s\n  %s\n", area.Name, map[bool]string{true: "warning", false: "error"}[p.Warning], p.Message, p.Fix)
			fixes += p.Fix + "\n"
		}
	}
	if out, err := exec.Command("/bin/sh", "-n", "-c", fixes).CombinedOutput(); err != nil {
		t.Errorf("%s\n%s", fixes, out)
	}
	return text
}

func TestOtherSystemsSayWhatWasNotLookedFor(t *testing.T) {
	m := fakeMachine(t)
	m.system = "darwin"
	m.findBrowser = func(string) (string, error) { return "", exec.ErrNotFound }
	if text := spell(t, m.examine(t.Context())); !strings.Contains(text, "only on Linux") || !strings.Contains(text, "brew install") || strings.Contains(text, "\ngpio") {
		t.Error(text)
	}
}
