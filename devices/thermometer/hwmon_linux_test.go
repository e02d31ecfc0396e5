package thermometer

import "testing"

func TestHwmonSelection(t *testing.T) {
	sys := newSys(t, map[string]string{
		"class/hwmon/hwmon0/name":         "pwmfan",
		"class/hwmon/hwmon1/name":         "w1_slave_temp",
		"class/hwmon/hwmon1/temp1_input":  "85000",
		"class/hwmon/hwmon2/name":         "coretemp",
		"class/hwmon/hwmon2/temp2_input":  "42000",
		"class/hwmon/hwmon2/temp10_input": "-10500",
		"class/hwmon/hwmon2/temp10_label": "Core 8",
	})
	for device, want := range map[string]float64{
		"": 42, "coretemp": 42, "hwmon2": 42, "coretemp/temp10": -10.5, "coretemp/Core 8": -10.5,
	} {
		wantReading(t, sys.open("hwmon", device), want)
	}
	sys.wantOpenError("hwmon", "lm75", "there is coretemp (hwmon2)")
	sys.wantOpenError("hwmon", "coretemp/temp1", "there is temp2, Core 8 (temp10)")
	sys.wantOpenError("hwmon", "w1_slave_temp", "use driver ds18b20")
	sys.wantOpenError("hwmon", "hwmon1", "no hwmon chip")

	sys.write("class/hwmon/hwmon3/name", "coretemp")
	sys.write("class/hwmon/hwmon3/temp1_input", "50000")
	sys.wantOpenError("hwmon", "", "coretemp (hwmon2), coretemp (hwmon3)")
	sys.wantOpenError("hwmon", "coretemp", "coretemp (hwmon2), coretemp (hwmon3)")
	wantReading(t, sys.open("hwmon", "hwmon3"), 50)
}

func TestHwmonFalseReadings(t *testing.T) {
	const channel = "class/hwmon/hwmon0/temp1"
	sys := newSys(t, map[string]string{"class/hwmon/hwmon0/name": "lm90", channel + "_input": "0"})
	probe := sys.open("hwmon", "lm90")
	wantReading(t, probe, 0)

	for text, want := range map[string]string{
		"-128000": "out of range", "255000": "out of range", "": "not a temperature", "N/A": "not a temperature",
	} {
		sys.write(channel+"_input", text)
		wantReadError(t, probe, want)
	}
	sys.remove(channel + "_input")
	wantReadError(t, probe, "did not answer")

	sys.write(channel+"_input", "127000")
	sys.write(channel+"_fault", "1")
	wantReadError(t, probe, "lm90 reports a fault on temp1")
	sys.write(channel+"_fault", "0")
	wantReading(t, probe, 127)
}
