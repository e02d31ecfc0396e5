package nodes

import (
	"strings"
	"testing"
)

func TestOverlap(t *testing.T) {
	overlap := Overlap(true)
	for _, c := range []struct {
		a, b, reason string
		certain      bool
	}{
		{"GPIO line GPIO17", "GPIO line pin 11", "one line", true},
		{"GPIO line pin 3", "I2C address 0x76 on bus 1", "GPIO2", false},
		{"GPIO line GPIO3", "I2C address 0x76 on bus 1", "GPIO3", false},
		{"GPIO line GPIO3", "I2C address 0x76 on bus 11", "", false},
		{"GPIO line pin 19", "SPI device 0.1", "GPIO10", false},
		{"GPIO line pin 19", "SPI device 1.0", "", false},
		{"channel 0 of I2C address 0x48 on bus 1", "I2C address 0x48 on bus 1", "share a chip", true},
		{"channel 0 of I2C address 0x48 on bus 1", "channel 1 of I2C address 0x48 on bus 1", "", false},
		{"channel 0 of I2C address 0x48 on bus 11", "I2C address 0x48 on bus 1", "", false},
		{"I2C address 0x44 on bus 1", "I2C address 0x76 on bus 1", "", false},
	} {
		for _, pair := range [][2]string{{c.a, c.b}, {c.b, c.a}} {
			reason, certain := overlap(pair[0], pair[1], true)
			if certain != c.certain || (reason == "") != (c.reason == "") || !strings.Contains(reason, c.reason) {
				t.Errorf("%q: got %q, %v; want %q, %v", pair, reason, certain, c.reason, c.certain)
			}
		}
	}
}
