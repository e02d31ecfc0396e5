package sht3x

import (
	"math"
	"strings"
	"testing"
	"testing/synctest"

	"agentkit/devices/i2c/i2ctest"
)

func measure(t *testing.T, script []string) (celsius, humidity float64, err error) {
	synctest.Test(t, func(t *testing.T) { celsius, humidity, err = Measure(i2ctest.Replay(t, script...)) })
	return celsius, humidity, err
}

// The data sheet gives 0x92 as the CRC of 0xbeef.
const answer = "> 6666 93 beef 92"

func TestMeasures(t *testing.T) {
	for _, script := range [][]string{
		{"2400", answer},
		// A chip in periodic mode refuses the command, or has no answer to it.
		{"2400 > silent", "3093", "2400", answer},
		{"2400", "> silent", "3093", "2400", answer},
	} {
		if celsius, humidity, err := measure(t, script); err != nil || math.Abs(celsius-25) > 1e-9 || math.Abs(humidity-74.585) > 0.001 {
			t.Errorf("%q gave %v C, %v %%, %v", script, celsius, humidity, err)
		}
	}
}

func TestFalseReadingsAreErrors(t *testing.T) {
	for want, scripts := range map[string][][]string{
		"no chip answers": {{"2400 > silent", "3093 > silent"}, {"2400", "> silent", "3093", "2400", "> silent"}},
		"bad CRC":         {{"2400", "> 6667 93 beef 92"}, {"2400", "> 6666 93 beef 93"}, {"2400", "> 000000000000"}, {"2400", "> ffffffffffff"}},
		"outside":         {{"2400", "> 0000 81 beef 92"}, {"2400", "> ffff ac beef 92"}},
	} {
		for _, script := range scripts {
			if celsius, _, err := measure(t, script); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q gave %v, %v; want an error with %q", script, celsius, err, want)
			}
		}
	}
}
