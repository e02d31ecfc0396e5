package pwm

import (
	"testing"

	"pgregory.net/rapid"

	"agentkit/devices/gpio"
)

func TestRoutesAgreeWithTheHeader(t *testing.T) {
	for _, r := range routes {
		if line, err := gpio.OnPi(r.pin); r.line != "" && line != r.line {
			t.Errorf("%s is %s (%v), not %s", r.pin, line, err, r.line)
		}
	}
}

func TestNamesWithoutPWM(t *testing.T) {
	for _, text := range []string{"", "GPIO17", "pin 11", "pwmchip0", ":0", "pwmchip0:", "pwmchip0:-1", "../pwmchip0:0"} {
		if name, err := ParseName(text); err == nil {
			t.Errorf("%q gave %v", text, name)
		}
	}
}

func checkStable(t rapid.TB, text string) {
	if name, err := ParseName(text); err == nil {
		if again, err := ParseName(name.String()); err != nil || again != name {
			t.Fatalf("%q gave %#v, and that gave %#v, %v", text, name, again, err)
		}
	}
}

func TestANameParsesToItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkStable(t, rapid.StringMatching(`(gpio|pin |[a-c.:/]{0,4}:)?0?[13][0-9]?`).Draw(t, "text"))
	})
}

func FuzzParseName(f *testing.F) {
	for _, text := range []string{"gpio18", "Pin 12", "1-0040:03", "INT3450:00:1"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { checkStable(t, text) })
}
