package doctor

func (m machine) checkSPI(a *Area) {
	devices, err := m.spiDevices()
	if !a.listed(err) {
		return
	}
	for _, device := range devices {
		a.Note("device %s", device)
	}
	m.checkAccess(a, deviceGrant("spi", "spi", `SUBSYSTEM=="spidev"`), m.glob("/dev/spidev*")...)
	switch {
	case len(devices) > 0 || m.board.Family == "":
	case m.exists("/sys/bus/spi/devices/spi0.*") && !m.exists("/sys/class/spidev"):
		a.Warn("the kernel has SPI devices, but no driver offers them to programs", loadModule("spidev"))
	default:
		a.Warn("SPI is switched off", m.switchOn("do_spi", "dtparam=spi=on"))
	}
}
