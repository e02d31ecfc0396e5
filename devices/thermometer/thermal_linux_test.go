package thermometer

import "testing"

func TestThermalZoneSelection(t *testing.T) {
	sys := newSys(t, map[string]string{"class/thermal/cooling_device0/type": "pwm-fan"})
	addZone := func(number, kind, millidegrees string) {
		sys.write("class/thermal/thermal_zone"+number+"/type", kind)
		sys.write("class/thermal/thermal_zone"+number+"/temp", millidegrees)
	}

	addZone("0", "acpitz", "27800")
	wantReading(t, sys.open("thermal", ""), 27.8)

	addZone("1", "cv0-thermal", "-256000")
	sys.wantOpenError("thermal", "", "acpitz (thermal_zone0), cv0-thermal (thermal_zone1)")
	sys.wantOpenError("thermal", "gpu", "there is acpitz")
	wantReadError(t, sys.open("thermal", "cv0-thermal"), "powered down")

	addZone("10", "x86_pkg_temp", "61000")
	wantReading(t, sys.open("thermal", ""), 61)
	addZone("2", "CPU-therm", "48500")
	wantReading(t, sys.open("thermal", ""), 48.5)
	wantReading(t, sys.open("thermal", "acpitz"), 27.8)
	wantReading(t, sys.open("thermal", "thermal_zone10"), 61)
}
