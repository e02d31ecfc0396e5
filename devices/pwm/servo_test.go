package pwm

import (
	"encoding/json"
	"testing"
	"time"
)

func TestTravel(t *testing.T) {
	const us = time.Microsecond
	reversed := Travel{MinPulse: 500 * us, MaxPulse: 2500 * us, MinAngle: 90, MaxAngle: -90}
	for _, c := range []struct {
		text      string
		now, want time.Duration
	}{
		{`90`, 0, 500 * us}, {`0`, 0, 1500 * us}, {`-22.5`, 0, 1750 * us}, {`-90`, 0, 2500 * us},
		{`"off"`, 700 * us, 0},
		{`"hold"`, 700 * us, 700 * us}, {`"hold"`, 2501 * us, 2501 * us}, {`"hold"`, 0, 0}, {`"hold"`, 10000 * us, 0},
	} {
		var p Position
		if err := json.Unmarshal([]byte(c.text), &p); err != nil || reversed.Check(p) != nil {
			t.Fatalf("%s gave %v, %v", c.text, err, reversed.Check(p))
		}
		if got := reversed.Width(p, c.now); got != c.want {
			t.Errorf("%s from %s gave %s, want %s", c.text, c.now, got, c.want)
		}
		if text, err := json.Marshal(p); string(text) != c.text {
			t.Errorf("%s came back as %s (%v)", c.text, text, err)
		}
	}
}

func TestOtherValuesAreNoPosition(t *testing.T) {
	for _, text := range []string{`"on"`, `true`, `[90]`, `{}`, `1e999`} {
		if json.Unmarshal([]byte(text), new(Position)) == nil {
			t.Errorf("%s was taken", text)
		}
	}
}
