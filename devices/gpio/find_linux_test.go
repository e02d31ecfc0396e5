package gpio

import (
	"strings"
	"testing"

	"agentkit/devices/board"
)

func testChip(device, label string, size int, names map[int]string) chip {
	c := chip{device: device, label: label, lines: make([]string, size)}
	for offset, name := range names {
		c.lines[offset] = name
	}
	return c
}

// testBoards are boards whose chips differ in the ways that break a fixed mapping.
func testBoards() map[string][]chip {
	return map[string][]chip{
		"no board": nil,
		"early Pi 5": {
			testChip("gpiochip0", "gpio-brcmstb@107d508500", 32, nil),
			testChip("gpiochip4", "pinctrl-rp1", 54, map[int]string{17: "PIN11"}),
		},
		"Pi 4 with an adapter": {
			testChip("gpiochip0", "cp210x", 4, map[int]string{0: "GPIO2", 1: "GPIO3"}),
			testChip("gpiochip1", "pinctrl-bcm2711", 58, map[int]string{2: "GPIO2", 17: "GPIO17"}),
		},
		"Jetson": {
			testChip("gpiochip0", "tegra234-gpio", 164, map[int]string{0: "PA.00", 144: "GPIO09"}),
			testChip("gpiochip1", "tegra234-gpio-aon", 32, map[int]string{
				0: "PAA.00", 1: "PAA.01", 2: "PAA.02", 3: "PAA.03", 4: "PAA.04", 5: "PAA.05", 6: "PAA.06", 20: "PEE.02",
			}),
		},
		"twin expanders": {
			testChip("gpiochip0", "mcp23017", 16, map[int]string{3: "RELAY"}),
			testChip("gpiochip1", "mcp23017", 16, map[int]string{3: "RELAY"}),
		},
		"laptop": {testChip("gpiochip0", "INT3450:00", 300, nil)},
	}
}

func TestFind(t *testing.T) {
	for _, c := range []struct{ board, name, want string }{
		{"early Pi 5", "GPIO17", "gpiochip4:17"},
		{"early Pi 5", "PIN11", "gpiochip4:17"},
		{"early Pi 5", "pinctrl-rp1:53", "gpiochip4:53"},
		{"early Pi 5", "gpiochip0:17", "gpiochip0:17"},
		{"Pi 4 with an adapter", "GPIO17", "gpiochip1:17"},
		{"Pi 4 with an adapter", "GPIO2", "gpiochip1:2"},
		{"Pi 4 with an adapter", "GPIO3", "gpiochip0:1"},
		{"Jetson", "PAA.01", "gpiochip1:1"},
		{"Jetson", "GPIO9", "gpiochip0:144"},
		{"laptop", "INT3450:00:7", "gpiochip0:7"},
	} {
		if got, err := findOn(board.Board{}, testBoards()[c.board], c.name); err != nil || got.String() != c.want {
			t.Errorf("%s on %s = %v, %v; want %s", c.name, c.board, got, err, c.want)
		}
	}
}

func TestFindNamesTheFix(t *testing.T) {
	for _, c := range []struct{ board, name, want string }{
		{"no board", "GPIO17", "--sim"},
		{"laptop", "GPIO17", "--sim"},
		{"laptop", "GPIO17", "no line here has a name"},
		{"early Pi 5", "GPIO54", "gpiochip4 (pinctrl-rp1, offsets 0 to 53)"},
		{"early Pi 5", "gpiochip9:1", "gpiochip4 (pinctrl-rp1"},
		{"Jetson", "GPIO17", "such as GPIO09"},
		{"Jetson", "pee.2", "such as PEE.02"},
		{"twin expanders", "RELAY", "gpiochip0:3 gpiochip1:3"},
		{"twin expanders", "mcp23017:5", "gpiochip0:5 gpiochip1:5"},
	} {
		if got, err := findOn(board.Board{}, testBoards()[c.board], c.name); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s on %s = %v, %v; want an error with %q", c.name, c.board, got, err, c.want)
		}
	}
}

func boardNamed(name string) board.Board {
	for _, header := range board.Headers() {
		if header.Name == name {
			return board.Board{Model: name, Header: header}
		}
	}
	return board.Board{Model: name}
}

func TestFindHeaderPins(t *testing.T) {
	const pi, orin, agx = "Raspberry Pi", "Jetson Orin Nano or NX", "Jetson AGX Orin"
	chips := testBoards()
	chips["decoy"] = []chip{
		testChip("gpiochip0", "tegra234-gpio-aon", 32, nil),
		testChip("gpiochip1", "tegra234-gpio", 164, map[int]string{96: "GPIO17", 5: "pin 11", 140: "PAC.06"}),
	}
	chips["Nano"] = []chip{testChip("gpiochip0", "tegra-gpio", 256, nil)}
	for _, c := range []struct{ board, chips, name, want string }{
		{pi, "early Pi 5", "pin 11", "gpiochip4:17"},
		{pi, "early Pi 5", "PIN11", "gpiochip4:17"},
		{pi, "Pi 4 with an adapter", "pin 5", "gpiochip1:3"},
		{orin, "decoy", "pin 11", "gpiochip1:112"},
		{orin, "decoy", "GPIO17", "gpiochip1:96"},
		{orin, "decoy", "pin 7", "gpiochip1:140"},
		{agx, "decoy", "pin 7", "gpiochip1:106"},
		{agx, "decoy", "pin 16", "gpiochip0:9"},
		{"Jetson Nano", "Nano", "pin 7", "gpiochip0:216"},
		{"Other", "decoy", "pin 11", "gpiochip1:5"},

		{orin, "Jetson", "pin 3", "belongs to I2C"},
		{orin, "Jetson", "GPIO17", "use a header pin such as pin 11"},
		{orin, "laptop", "pin 11", "offset 112 of tegra234-gpio, which this kernel lacks"},
		{"Other", "Pi 4 with an adapter", "pin 11", "the header of this board (Other) is not known"},
	} {
		got, err := findOn(boardNamed(c.board), chips[c.chips], c.name)
		if err == nil && got.String() != c.want || err != nil && (isDevice(c.want) || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s on %s with %s = %v, %v; want %s", c.name, c.board, c.chips, got, err, c.want)
		}
	}
}

func TestSame(t *testing.T) {
	const pi, orin = "Raspberry Pi", "Jetson Orin Nano or NX"
	for _, c := range []struct{ board, chips, a, b, want string }{
		{"", "no board", "GPIO17", "pin 11", "yes"},
		{"", "no board", "pinctrl-rp1:17", "pin 11", "yes"},
		{"", "no board", "pinctrl-bcm2711:40", "GPIO40", "yes"},
		{"", "no board", "GPIO11", "pin 11", "no"},
		{"", "no board", "gpiochip0:17", "pin 11", "maybe"},
		{"", "no board", "gpiochip0:5", "mcp23017:5", "maybe"},
		{"", "no board", "gpiochip0:17", "gpiochip1:17", "no"},
		{"", "no board", "mcp23017:17", "GPIO17", "no"},
		{"", "no board", "PR.04", "pin 11", "maybe"},
		{"", "no board", "PR.04", "pin 12", "no"},
		{"", "laptop", "gpiochip0:17", "GPIO17", "maybe"},
		{pi, "early Pi 5", "gpiochip4:17", "pin 11", "yes"},
		{pi, "early Pi 5", "gpiochip0:17", "pin 11", "no"},
		{pi, "early Pi 5", "PIN11", "GPIO17", "yes"},
		{orin, "Jetson", "GPIO17", "pin 11", "no"},
		{orin, "Jetson", "GPIO9", "pin 7", "yes"},
		{orin, "no board", "PR.04", "pin 11", "yes"},
		{orin, "no board", "gpiochip0:112", "pin 11", "maybe"},
	} {
		b := boardNamed(c.board)
		w := Wiring{func() (board.Board, locator) { return b, locatorOf(b, testBoards()[c.chips]) }}
		for _, names := range [][2]string{{c.a, c.b}, {c.b, c.a}} {
			got := "no"
			if reason, certain := w.Same(names[0], names[1]); certain {
				got = "yes"
			} else if reason != "" {
				got = "maybe"
			}
			if got != c.want {
				t.Errorf("%q on %q with %s: %s, want %s", names, c.board, c.chips, got, c.want)
			}
		}
	}
}
