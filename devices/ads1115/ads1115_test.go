package ads1115

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"agentkit/devices/i2c/i2ctest"
)

func measure(t *testing.T, in Input, script ...[]string) (volts float64, err error) {
	synctest.Test(t, func(t *testing.T) { volts, err = in.Measure(i2ctest.Replay(t, slices.Concat(script...)...)) })
	return volts, err
}

// converts is the start of a conversion, given the config without and with its top bit.
func converts(busy, idle string) []string {
	return []string{"01" + busy, "01 > " + idle, "01" + idle, "01 > " + busy, "01 > " + idle}
}

func gives(code, config string) []string {
	return []string{"00 > " + code, "00 > " + code, "01 > " + config}
}

var first = Input{Channel: "0", Range: 4.096, Rate: 128}

func TestSettingsAndScale(t *testing.T) {
	for _, c := range []struct {
		in               Input
		busy, idle, code string
		want             float64
	}{
		{first, "4387", "c387", "6720", 3.3},
		{first, "4387", "c387", "0000", 0},
		{Input{"3", 6.144, 860}, "71e7", "f1e7", "7ffe", 6.143625},
		{Input{"0-1", 2.048, 128}, "0587", "8587", "c000", -1.024},
		{Input{"2-3", 0.256, 8}, "3b07", "bb07", "ffff", -0.000008},
	} {
		if got, err := measure(t, c.in, converts(c.busy, c.idle), gives(c.code, c.idle)); got != c.want || err != nil {
			t.Errorf("%+v, code %s: got %v, %v; want %v", c.in, c.code, got, err, c.want)
		}
	}
}

func TestAnothersConversionIsWaitedOut(t *testing.T) {
	script := slices.Insert(converts("4387", "c387"), 1, "01 > 4387", "01 > 4387")
	if got, err := measure(t, first, script, gives("1f40", "c387")); got != 1 || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestFalseReadingsAreErrors(t *testing.T) {
	converted := converts("4387", "c387")
	for want, scripts := range map[string][][][]string{
		"no chip answers": {{{"01 4387 > silent"}}, {converted, {"00 > silent"}}},
		"was reset":       {{{"01 4387", "01 > ffff"}}, {converted[:3], {"01 > 8583"}}, {converted, gives("0000", "8583")}},
		"never finished":  {{converted[:3], slices.Repeat([]string{"01 > 4387"}, maxPolls)}},
		"two reads":       {{converted, {"00 > 1f40", "00 > 1f41", "01 > c387"}}},
		"raise range":     {{converted, gives("7fff", "c387")}, {converted, gives("8000", "c387")}},
	} {
		for _, script := range scripts {
			if got, err := measure(t, first, script...); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q gave %v, %v; want an error with %q", script, got, err, want)
			}
		}
	}
	if _, err := measure(t, Input{"1-2", 4.096, 128}); err == nil {
		t.Error("a pair that the chip lacks was measured")
	}
}
