package thermometer

import "testing"

const (
	w1Master = "bus/w1/devices/w1_bus_master1/w1_master_name"
	kitchen  = "bus/w1/devices/28-0316a2794bff"
	cellar   = "bus/w1/devices/28-000005e2fdc3"
)

func TestDS18B20ComesAndGoes(t *testing.T) {
	// A floating data wire shows ghosts of family 00.
	sys := newSys(t, map[string]string{w1Master: "", "bus/w1/devices/00-800000000000/name": ""})
	probe := sys.open("ds18b20", "")
	wantReadError(t, probe, "pull-up")

	sys.write(kitchen+"/name", "")
	wantReadError(t, probe, "modprobe w1_therm")
	sys.write(kitchen+"/w1_slave", w1Slave(roomTemperature))
	wantReading(t, probe, 23.125)

	sys.write(cellar+"/w1_slave", w1Slave(converted(8*16, 0x7f)))
	wantReading(t, probe, 23.125)
	sys.remove(kitchen)
	wantReadError(t, probe, "28-0316a2794bff is not on the 1-Wire bus, which has 28-000005e2fdc3")

	sys.write(kitchen+"/w1_slave", "")
	wantReadError(t, probe, "28-0316a2794bff: it gave no valid answer")
	sys.write(kitchen+"/w1_slave", w1Slave(roomTemperature))
	wantReading(t, probe, 23.125)
}

func TestSeveralDS18B20sNeedADevice(t *testing.T) {
	sys := newSys(t, map[string]string{w1Master: ""})
	early := sys.open("ds18b20", "")
	sys.write(kitchen+"/w1_slave", w1Slave(roomTemperature))
	sys.write(cellar+"/w1_slave", w1Slave(converted(8*16, 0x7f)))

	const both = "28-000005e2fdc3, 28-0316a2794bff"
	wantReadError(t, early, both)
	sys.wantOpenError("ds18b20", "", both)
	wantReading(t, sys.open("ds18b20", "28-000005E2FDC3"), 8)
	wantReadError(t, sys.open("ds18b20", "28-000000000001"), both)
	for _, device := range []string{"kitchen", "28-", "10-0316a2794bff", "28-../../../etc"} {
		sys.wantOpenError("ds18b20", device, "not a DS18B20 id")
	}
}
