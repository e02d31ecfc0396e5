package adb

import (
	"context"
	"slices"
	"strings"
)

// The states of a [Device] that callers tell apart. adb has more, such as "recovery".
const (
	Ready         = "device"
	Unauthorized  = "unauthorized"
	Offline       = "offline"
	NoPermissions = "no permissions"
)

// Device is a phone that the server knows of.
type Device struct {
	// Serial selects it. For a phone that has none it is the USB port, such as usb:1-4.
	Serial string
	// State is adb's word for it. Only a phone that is [Ready] takes commands.
	State string
	// Model is empty until it is authorized. adb writes its spaces as underscores.
	Model string
	USB   bool
}

// Advice says what to do to make the phone ready, or returns "" when it is.
func (d Device) Advice() string {
	switch d.State {
	case Ready:
		return ""
	case Unauthorized:
		return `unlock it and accept "Allow USB debugging?"; if it does not ask, revoke the USB debugging authorizations in its developer options and connect it again`
	case NoPermissions:
		return "this user may not open its USB port: install the udev rules (android-sdk-platform-tools-common on Debian), join the group plugdev, log in again, then run `adb kill-server` and plug it in again"
	case Offline:
		if d.USB {
			return "plug it in again, or switch USB debugging off and on"
		}
		return "check that it is on, awake and on this network; wireless debugging takes a new port each time that it is switched on"
	case "authorizing", "connecting":
		return "wait a moment, and look for a question on its screen"
	case "detached":
		return "give it back to the server with `adb attach`"
	}
	return "start Android on it"
}

// Devices lists the phones, in every state, by serial.
func (s *Server) Devices(ctx context.Context) ([]Device, error) {
	list, err := s.ask(ctx, "host:devices-l")
	if err != nil {
		return nil, err
	}
	return parseDevices(list), nil
}

func parseDevices(list string) []Device {
	var devices []Device
	for line := range strings.Lines(list) {
		if device, ok := parseDevice(strings.TrimRight(line, "\r\n")); ok {
			devices = append(devices, device)
		}
	}
	slices.SortStableFunc(devices, func(a, b Device) int { return strings.Compare(a.Serial, b.Serial) })
	return devices
}

// parseDevice reads "SERIAL STATE [PORT] [product:P] [model:M] [device:D] [transport_id:N]".
// Only spaces part these, and the serial, the state and the product may hold spaces too.
func parseDevice(line string) (Device, bool) {
	words := strings.Split(line, " ")
	at := stateAt(words)
	if at < 1 {
		return Device{}, false
	}
	d := Device{Serial: strings.TrimRight(strings.Join(words[:at], " "), " "), State: printable(words[at])}
	if d.State == "no" {
		d.State = NoPermissions
	}
	details := " " + strings.Join(words[at+1:], " ")
	details, _, _ = strings.Cut(details, " transport_id:")
	details, _, _ = strings.Cut(details, " device:")
	details, model, _ := strings.Cut(details, " model:")
	details, _, _ = strings.Cut(details, " product:")
	d.Model = printable(model)

	// Windows names no port, so there a phone is on USB when it is on nothing else.
	_, port, named := strings.Cut(details, " usb:")
	d.USB = named || !strings.Contains(d.Serial, ":") && !strings.Contains(d.Serial, "._tcp") && !strings.HasPrefix(d.Serial, "emulator-")
	if named && d.Serial == "(no serial number)" {
		d.Serial = "usb:" + port
	}
	return d, d.Serial != "" && d.State != ""
}

// stateAt finds the first word after the serial's first that is a state, or else the second word.
func stateAt(words []string) int {
	second := 0
	for i := 1; i < len(words); i++ {
		switch words[i] {
		case Ready, Unauthorized, Offline, "authorizing", "connecting", "detached", "bootloader", "recovery", "rescue", "sideload", "host", "unknown":
			return i
		case "no":
			if i+1 < len(words) && strings.HasPrefix(words[i+1], "permissions") {
				return i
			}
		}
		if second == 0 && words[i] != "" {
			second = i
		}
	}
	return second
}
