package doctor

import "strings"

// checkSensors lists the sensors that the kernel drives, with the config that selects
// each. A chip that AgentKit drives itself would be seen only by probing its bus.
func (m machine) checkSensors(a *Area) {
	for _, sensor := range m.thermometers() {
		a.Note("temperature: {driver: %s, device: %q}", sensor.Driver, sensor.Device)
	}
	devices, err := m.iioDevices()
	if !a.listed(err) {
		return
	}
	for _, device := range devices {
		a.Note("iio: %s (%s), channels %s", device.Name, device.ID, strings.Join(device.Channels, ", "))
	}
}
