package board

// PiChip stands for the chip whose offsets are a Raspberry Pi's GPIO numbers. Its
// label depends on the model: see [Chip].
const PiChip = "the Raspberry Pi's header chip"

// Chip returns what [Line.Chip] calls the chip with this label.
func Chip(label string) string {
	switch label {
	case "pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835":
		return PiChip
	}
	return label
}

// Pi is the header of a Raspberry Pi 3, 4, 400, 5, 500 or Zero 2. Its pins are those of
// gpio_get_pin_range in pinctrl/gpiolib.c, in raspberrypi/utils. The names of its lines
// differ between kernels.
var Pi = &Header{
	Name: "Raspberry Pi",
	compatible: []string{
		"raspberrypi,3-model-", "raspberrypi,4-model-", "raspberrypi,400", "raspberrypi,5-model-", "raspberrypi,500",
		"raspberrypi,model-zero-2",
	},
	lines: [Pins + 1]Line{
		3:  {PiChip, 2, ""},
		5:  {PiChip, 3, ""},
		7:  {PiChip, 4, ""},
		8:  {PiChip, 14, ""},
		10: {PiChip, 15, ""},
		11: {PiChip, 17, ""},
		12: {PiChip, 18, ""},
		13: {PiChip, 27, ""},
		15: {PiChip, 22, ""},
		16: {PiChip, 23, ""},
		18: {PiChip, 24, ""},
		19: {PiChip, 10, ""},
		21: {PiChip, 9, ""},
		22: {PiChip, 25, ""},
		23: {PiChip, 11, ""},
		24: {PiChip, 8, ""},
		26: {PiChip, 7, ""},
		27: {PiChip, 0, ""},
		28: {PiChip, 1, ""},
		29: {PiChip, 5, ""},
		31: {PiChip, 6, ""},
		32: {PiChip, 12, ""},
		33: {PiChip, 13, ""},
		35: {PiChip, 19, ""},
		36: {PiChip, 16, ""},
		37: {PiChip, 26, ""},
		38: {PiChip, 20, ""},
		40: {PiChip, 21, ""},
	},
}
