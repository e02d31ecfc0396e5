package sim

import (
	"testing"
	"time"

	"agentkit/devices/pwm"
)

func TestPulsesOutlastTheirOwner(t *testing.T) {
	board := Board(t.TempDir())
	const width = 1500 * time.Microsecond
	for _, owner := range []struct {
		hertz float64
		finds time.Duration
	}{{50, 0}, {50, width}, {100, 0}} {
		out, err := board.PWM(t.Context(), pwm.Signal{Name: "1-0040:3", Period: pwm.Period(owner.hertz), ActiveLow: true})
		if err != nil {
			t.Fatal(err)
		}
		var got time.Duration
		set := func(now time.Duration) time.Duration { got = now; return width }
		if err := out.Set(set); err != nil || got != owner.finds {
			t.Errorf("at %v Hz the width is %s (%v), want %s", owner.hertz, got, err, owner.finds)
		}
		if err := out.Close(); err != nil || out.Set(set) == nil {
			t.Errorf("closing gave %v, or left it usable", err)
		}
	}
}
