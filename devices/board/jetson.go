package board

// The pins, offsets, names and compatible strings in this file are those of
// lib/python/Jetson/GPIO/gpio_pin_data.py in NVIDIA's Jetson.GPIO 2.1.13.

// The labels of the GPIO chips.
const (
	orinMain     = "tegra234-gpio"
	orinAlwaysOn = "tegra234-gpio-aon"
	nanoMain     = "tegra-gpio"
)

var orinNano = Header{
	Name:       "Jetson Orin Nano or NX",
	compatible: []string{"nvidia,p3768-0000+p3767-", "nvidia,p3509-0000+p3767-"},
	lines: [Pins + 1]Line{
		7:  {orinMain, 144, "PAC.06"},
		11: {orinMain, 112, "PR.04"},
		12: {orinMain, 50, "PH.07"},
		13: {orinMain, 122, "PY.00"},
		15: {orinMain, 85, "PN.01"},
		16: {orinMain, 126, "PY.04"},
		18: {orinMain, 125, "PY.03"},
		19: {orinMain, 135, "PZ.05"},
		21: {orinMain, 134, "PZ.04"},
		22: {orinMain, 123, "PY.01"},
		23: {orinMain, 133, "PZ.03"},
		24: {orinMain, 136, "PZ.06"},
		26: {orinMain, 137, "PZ.07"},
		29: {orinMain, 105, "PQ.05"},
		31: {orinMain, 106, "PQ.06"},
		32: {orinMain, 41, "PG.06"},
		33: {orinMain, 43, "PH.00"},
		35: {orinMain, 53, "PI.02"},
		36: {orinMain, 113, "PR.05"},
		37: {orinMain, 124, "PY.02"},
		38: {orinMain, 52, "PI.01"},
		40: {orinMain, 51, "PI.00"},
	},
}

var agxOrin = Header{
	Name:       "Jetson AGX Orin",
	compatible: []string{"nvidia,p3737-0000+p3701-"},
	lines: [Pins + 1]Line{
		7:  {orinMain, 106, "PQ.06"},
		11: {orinMain, 112, "PR.04"},
		12: {orinMain, 50, "PH.07"},
		13: {orinMain, 108, "PR.00"},
		15: {orinMain, 85, "PN.01"},
		16: {orinAlwaysOn, 9, "PBB.01"},
		18: {orinMain, 43, "PH.00"},
		19: {orinMain, 135, "PZ.05"},
		21: {orinMain, 134, "PZ.04"},
		22: {orinMain, 96, "PP.04"},
		23: {orinMain, 133, "PZ.03"},
		24: {orinMain, 136, "PZ.06"},
		26: {orinMain, 137, "PZ.07"},
		29: {orinAlwaysOn, 1, "PAA.01"},
		31: {orinAlwaysOn, 0, "PAA.00"},
		32: {orinAlwaysOn, 8, "PBB.00"},
		33: {orinAlwaysOn, 2, "PAA.02"},
		35: {orinMain, 53, "PI.02"},
		36: {orinMain, 113, "PR.05"},
		37: {orinAlwaysOn, 3, "PAA.03"},
		38: {orinMain, 52, "PI.01"},
		40: {orinMain, 51, "PI.00"},
	},
}

var nano = Header{
	Name:       "Jetson Nano",
	compatible: []string{"nvidia,p3450-0000", "nvidia,p3450-0002", "nvidia,jetson-nano"},
	lines: [Pins + 1]Line{
		7:  {nanoMain, 216, ""},
		11: {nanoMain, 50, ""},
		12: {nanoMain, 79, ""},
		13: {nanoMain, 14, ""},
		15: {nanoMain, 194, ""},
		16: {nanoMain, 232, ""},
		18: {nanoMain, 15, ""},
		19: {nanoMain, 16, ""},
		21: {nanoMain, 17, ""},
		22: {nanoMain, 13, ""},
		23: {nanoMain, 18, ""},
		24: {nanoMain, 19, ""},
		26: {nanoMain, 20, ""},
		29: {nanoMain, 149, ""},
		31: {nanoMain, 200, ""},
		32: {nanoMain, 168, ""},
		33: {nanoMain, 38, ""},
		35: {nanoMain, 76, ""},
		36: {nanoMain, 51, ""},
		37: {nanoMain, 12, ""},
		38: {nanoMain, 77, ""},
		40: {nanoMain, 78, ""},
	},
}
