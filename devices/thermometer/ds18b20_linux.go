package thermometer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentkit/devices/internal/sysfs"
)

// ds18b20Family starts the id of every DS18B20.
const ds18b20Family = "28-"

const wiringAdvice = "check the wiring, and the 4.7 kOhm pull-up from the data wire to 3.3 V"

// ds18b20 is a sensor that may come and go on the kernel's 1-Wire buses.
type ds18b20 struct {
	devices string // /sys/bus/w1/devices
	id      string // empty until the only sensor has given a reading
}

func openDS18B20(sys, device string) (reader, error) {
	sensor := &ds18b20{devices: filepath.Join(sys, "bus/w1/devices"), id: strings.ToLower(device)}
	if device != "" && !isDS18B20ID(sensor.id) {
		return nil, fmt.Errorf("%q is not a DS18B20 id such as 28-0316a2794bff: see `ls %s`", device, sensor.devices)
	}
	if len(sysfs.Entries(sensor.devices, "w1_bus_master*")) == 0 {
		return nil, errors.New("this machine has no 1-Wire bus: on a Raspberry Pi, add dtoverlay=w1-gpio to " +
			"/boot/firmware/config.txt and reboot; or use --sim for a simulated board")
	}
	if ids := sensor.present(); device == "" && len(ids) > 1 {
		return nil, severalSensors(ids)
	}
	return sensor.read, nil
}

func isDS18B20ID(id string) bool {
	serial, ok := strings.CutPrefix(id, ds18b20Family)
	return ok && len(serial) == 12 && strings.Trim(serial, "0123456789abcdef") == ""
}

func severalSensors(ids []string) error {
	return fmt.Errorf("there is more than one DS18B20: set device to one of %s", strings.Join(ids, ", "))
}

func (s *ds18b20) present() []string {
	return sysfs.Entries(s.devices, ds18b20Family+"*")
}

func (s *ds18b20) read() (float64, error) {
	id, err := s.find()
	if err != nil {
		return 0, err
	}
	celsius, err := measure(filepath.Join(s.devices, id))
	if err != nil {
		return 0, fmt.Errorf("DS18B20 %s: %w", id, err)
	}
	// From now on no other sensor, perhaps in another room, may stand in for this one.
	s.id = id
	return celsius, nil
}

func (s *ds18b20) find() (string, error) {
	ids := s.present()
	switch {
	case slices.Contains(ids, s.id):
		return s.id, nil
	case len(ids) == 0:
		return "", errors.New("no DS18B20 is on the 1-Wire bus: " + wiringAdvice)
	case s.id != "":
		return "", fmt.Errorf("DS18B20 %s is not on the 1-Wire bus, which has %s: check its wiring, or set device", s.id, strings.Join(ids, ", "))
	case len(ids) > 1:
		return "", severalSensors(ids)
	}
	return ids[0], nil
}

// measure has the sensor at dir convert, which takes up to 750 ms. It reads
// w1_slave because the newer temperature file hides the scratchpad.
func measure(dir string) (float64, error) {
	path := filepath.Join(dir, "w1_slave")
	text, err := sysfs.Read(path)
	if err == nil && text == "" {
		// The kernel also answers with nothing when a signal cuts its wait short.
		text, err = sysfs.Read(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		if _, gone := os.Stat(dir); gone == nil {
			return 0, errors.New("the kernel has no driver for it: run `sudo modprobe w1_therm`")
		}
	}
	if err != nil {
		return 0, err
	}
	pad, err := parseScratchpad(text)
	if err != nil {
		return 0, err
	}
	return pad.celsius()
}
