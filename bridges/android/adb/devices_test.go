package adb

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

// listing has the forms that adb's source writes, in versions from before transport ids to 35. Its phones are made up.
const listing = `R58M123                device usb:1-4 product:beyond1lteeea model:SM_G973F device:beyond1 transport_id:3
0A1B2C3D               no permissions (user in plugdev group; are your udev rules wrong?); see [http://developer.android.com/tools/device.html] usb:1-2.1 transport_id:4
????????????           no permissions; see [http://developer.android.com/tools/device.html] usb:1-3
(no serial number)     device usb:3-1 product:box model:TV_Box device:box transport_id:5
ZY22                   unauthorized usb:336592896X transport_id:6
HT7A1                  offline transport_id:7
RECOV1                 recovery 2-1 product:Nokia 6 device model:TA_1021 device:PLE transport_id:8
adb-R58M123-WbpIT6 (2)._adb-tls-connect._tcp device product:a model:b device:c transport_id:9
adb-R58M123-WbpIT6._adb-tls-connect._tcp. offline transport_id:10
emulator-5554          device product:sdk_gphone64_x86_64 model:sdk_gphone64_x86_64 device:emu64xa transport_id:1
[fe80::1%wlan0]:5555   connecting transport_id:11
NEW1                   hibernating usb:1-9 transport_id:12
`

func TestEveryFormOfTheList(t *testing.T) {
	t.Parallel()
	want := []Device{
		{Serial: "0A1B2C3D", State: NoPermissions, USB: true},
		{Serial: "????????????", State: NoPermissions, USB: true},
		{Serial: "HT7A1", State: Offline, USB: true},
		{Serial: "NEW1", State: "hibernating", USB: true},
		{Serial: "R58M123", State: Ready, Model: "SM_G973F", USB: true},
		{Serial: "RECOV1", State: "recovery", Model: "TA_1021", USB: true},
		{Serial: "ZY22", State: Unauthorized, USB: true},
		{Serial: "[fe80::1%wlan0]:5555", State: "connecting"},
		{Serial: "adb-R58M123-WbpIT6 (2)._adb-tls-connect._tcp", State: Ready, Model: "b"},
		{Serial: "adb-R58M123-WbpIT6._adb-tls-connect._tcp.", State: Offline},
		{Serial: "emulator-5554", State: Ready, Model: "sdk_gphone64_x86_64"},
		{Serial: "usb:3-1", State: Ready, Model: "TV_Box", USB: true},
	}
	for _, list := range []string{listing, strings.ReplaceAll(listing, "\n", "\r\n"), "\nnonsense\n" + listing} {
		if got := parseDevices(list); !slices.Equal(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
}

func TestAListedPhoneIsReadBack(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		want := Device{
			Serial: rapid.StringMatching(`[A-Z0-9.:-]{1,30}( {1,2}\([0-9]\)[a-z._]{0,9})?`).Draw(t, "serial"),
			State:  rapid.SampledFrom([]string{Ready, Offline, Unauthorized, NoPermissions, "sideload"}).Draw(t, "state"),
			Model:  rapid.StringMatching(`\w{1,9}`).Draw(t, "model"),
			USB:    true,
		}
		product := rapid.StringMatching(`[a-z]{1,6}( (device|offline|6))?`).Draw(t, "product")
		line := fmt.Sprintf("%-22s %s usb:1-1 product:%s model:%s device:d transport_id:1\n", want.Serial, want.State, product, want.Model)
		if got := parseDevices(line); !slices.Equal(got, []Device{want}) {
			t.Fatalf("%q gave %+v", line, got)
		}
	})
}

func FuzzDevices(f *testing.F) {
	f.Add(listing)
	f.Add("a\x1b device product:\x1b[2J\n no\n  device")
	f.Fuzz(func(t *testing.T, list string) {
		for _, d := range parseDevices(list) {
			shown := d.State + d.Model + names([]Device{d}) + fmt.Sprint(notReady(d))
			if d.Serial == "" || d.State == "" || strings.ContainsFunc(shown, unicode.IsControl) {
				t.Errorf("got %#v", d)
			}
		}
	})
}
