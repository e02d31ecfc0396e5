package pid

import (
	"cmp"
	"fmt"
	"math"
	"time"
)

const (
	// smoothing bounds the derivative's gain on noise to this many times kp.
	smoothing = 10
	// longestStep is how many times the previous step one step can count for.
	longestStep = 10
)

type status struct {
	tuning
	Last *terms `json:"last" doc:"The latest step, or null while there is no measurement"`
}

type terms struct {
	Value  float64 `json:"value" doc:"The measurement"`
	Output float64 `json:"output" doc:"The sum of p, i and d, kept within min and max"`
	P      float64 `json:"p" doc:"The proportional term"`
	I      float64 `json:"i" doc:"The integral term"`
	D      float64 `json:"d" doc:"The derivative term"`
}

// controller is a PID loop in parallel form. Its integral is kept in units of output,
// so that a new ki makes no jump. Its derivative is of the measurement, so that a new setpoint makes none.
type controller struct {
	status
	low, high, sign float64
	cycle           time.Duration

	integral, slope float64
	at              time.Time
	// period is the time between the last two measurements, in seconds.
	period float64

	cycleBegan time.Time
	// resting is set from when state turns false to the end of the cycle.
	resting bool
}

func newController(c config) *controller {
	loop := &controller{
		status: status{tuning: tuning{Setpoint: c.Setpoint, KP: &c.KP, KI: &c.KI, KD: &c.KD}},
		low:    c.Min, high: c.Max, sign: 1, cycle: c.Cycle,
	}
	if c.Reverse {
		loop.sign = -1
	}
	return loop
}

func (c *controller) tune(t tuning) status {
	c.tuning = tuning{Setpoint: cmp.Or(t.Setpoint, c.Setpoint), KP: cmp.Or(t.KP, c.KP), KI: cmp.Or(t.KI, c.KI), KD: cmp.Or(t.KD, c.KD)}
	if *c.KI == 0 {
		c.integral = 0
	}
	return c.status
}

// pause makes the next measurement a first one, so that the gap counts for nothing.
func (c *controller) pause() { c.Last, c.slope, c.period = nil, 0, 0 }

func (c *controller) step(measured float64, now time.Time) (effort float64, on bool, err error) {
	miss := c.sign * (*c.Setpoint - measured)
	integral, slope, period := c.integral, c.slope, 0.0
	if c.Last != nil {
		period = now.Sub(c.at).Seconds()
	}
	if period > 0 {
		lag := 0.0
		if *c.KP > 0 {
			lag = *c.KD / *c.KP / smoothing
		}
		slope = (lag*slope + c.sign*(c.Last.Value-measured)) / (lag + period)
		integral += *c.KI * miss * min(period, cmp.Or(longestStep*c.period, period))
	}
	p, d := *c.KP*miss, *c.KD*slope
	// The integral may bring the output to a limit, but never winds up past it.
	integral = max(min(integral, max(c.integral, c.high-p-d)), min(c.integral, c.low-p-d))
	sum := p + integral + d
	if math.IsNaN(sum) || math.IsInf(sum, 0) {
		return 0, false, fmt.Errorf("ignored the measurement %g, which is too large to work with", measured)
	}
	effort = max(min(sum, c.high), c.low)
	c.integral, c.slope, c.at, c.period = integral, slope, now, period
	c.Last = &terms{Value: measured, Output: effort, P: p, I: integral, D: d}
	return effort, c.switched(effort, now), nil
}

// switched turns the effort into one stretch of on-time in each cycle, which spares a relay.
func (c *controller) switched(effort float64, now time.Time) bool {
	if now.Sub(c.cycleBegan) >= c.cycle {
		c.cycleBegan, c.resting = now, false
	}
	share := (effort - c.low) / (c.high - c.low)
	c.resting = c.resting || now.Sub(c.cycleBegan).Seconds() >= share*c.cycle.Seconds()
	return !c.resting
}
