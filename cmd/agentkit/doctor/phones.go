package doctor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

// adbInterface is the USB class, subclass and protocol of ADB_CLASS and its kin in Android's adb.h.
const adbInterface = "ff 42 01"

// checkPhones finds the phones that have USB debugging on.
func (m machine) checkPhones(a *Area) {
	for _, dir := range m.glob("/sys/bus/usb/devices/*:*") {
		if m.read(dir, "bInterfaceClass")+" "+m.read(dir, "bInterfaceSubClass")+" "+m.read(dir, "bInterfaceProtocol") == adbInterface {
			port, _, _ := strings.Cut(filepath.Base(dir), ":")
			m.checkPhone(a, filepath.Join(filepath.Dir(dir), port))
		}
	}
	switch path, err := m.lookPath("adb"); {
	case len(a.Found) == 0 && err == nil:
		a.Note("no phone with USB debugging on; adb is %s", path)
		a.Note("`agentkit devices` also lists those on Wi-Fi")
	case len(a.Found) == 0:
		a.Note("no phone with USB debugging on; adb is not installed")
	case err == nil:
		a.Note("adb is %s", path)
		a.Note("`agentkit devices` lists their states, and `agentkit devices check` tests one")
	default:
		a.Fail("adb is not installed", "sudo apt install adb")
	}
}

func (m machine) checkPhone(a *Area, dir string) {
	// What cannot be read, because the phone has just been unplugged, counts as 0.
	number := func(name string, base int) uint64 {
		n, _ := strconv.ParseUint(m.read(dir, name), base, 16)
		return n
	}
	node := fmt.Sprintf("/dev/bus/usb/%03d/%03d", number("busnum", 10), number("devnum", 10))
	name := strings.TrimSpace(m.read(dir, "manufacturer") + " " + m.read(dir, "product"))
	a.Note("%s, serial %s, at %s", cmp.Or(name, "a phone"), cmp.Or(m.read(dir, "serial"), "unknown"), node)
	if !m.exists(node) {
		a.Fail(node+" is not there: in a container, pass it in with --device "+node, "")
	}
	vendor := fmt.Sprintf("%04x", number("idVendor", 16))
	m.checkAccess(a, deviceGrant("phone-"+vendor, "plugdev", `SUBSYSTEM=="usb", ATTR{idVendor}=="`+vendor+`"`), node)
}
