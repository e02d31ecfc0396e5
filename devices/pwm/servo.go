package pwm

import (
	"encoding/json"
	"fmt"
	"math"
	"time"

	"agentkit/internal/schema"
)

// holdSlack allows for rounding in a width that was read back.
const holdSlack = 10 * time.Microsecond

// Position is what a servo is told: an angle, "off" for no pulses, or "hold" for
// the pulses that it has now. The zero value is off.
type Position struct {
	degrees float64
	turned  bool
	hold    bool
}

// JSONSchema allows a number or a word.
func (Position) JSONSchema() *schema.Schema {
	return &schema.Schema{AnyOf: []*schema.Schema{{Type: "number"}, {Type: "string", Enum: []any{"off", "hold"}}}}
}

func (p Position) view() any {
	switch {
	case p.turned:
		return p.degrees
	case p.hold:
		return "hold"
	}
	return "off"
}

func (p Position) String() string { return fmt.Sprint(p.view()) }

// MarshalJSON writes a number or a word.
func (p Position) MarshalJSON() ([]byte, error) { return json.Marshal(p.view()) }

// UnmarshalJSON reads what MarshalJSON writes.
func (p *Position) UnmarshalJSON(text []byte) error {
	var v any
	if err := json.Unmarshal(text, &v); err != nil {
		return err
	}
	degrees, turned := v.(float64)
	if !turned && v != "off" && v != "hold" {
		return fmt.Errorf("expected degrees, off or hold, got %.32s", text)
	}
	*p = Position{degrees: degrees, turned: turned, hold: v == "hold"}
	return nil
}

// Travel maps a servo's angles to its pulses, along a straight line.
type Travel struct {
	MinPulse, MaxPulse time.Duration
	// MinAngle is the angle at MinPulse, and may be the greater one.
	MinAngle, MaxAngle float64
}

// Check refuses an angle beyond the travel.
func (t Travel) Check(p Position) error {
	if low, high := min(t.MinAngle, t.MaxAngle), max(t.MinAngle, t.MaxAngle); p.turned && (p.degrees < low || p.degrees > high) {
		return fmt.Errorf("the angle must be from %v to %v degrees, but is %v", low, high, p.degrees)
	}
	return nil
}

// Width returns the pulses of a checked position, given those that are going out now.
// Pulses beyond the travel are another program's, and are not held.
func (t Travel) Width(p Position, now time.Duration) time.Duration {
	switch {
	case p.turned:
		share := (p.degrees - t.MinAngle) / (t.MaxAngle - t.MinAngle)
		return t.MinPulse + time.Duration(math.Round(share*float64(t.MaxPulse-t.MinPulse)))
	case p.hold && now >= t.MinPulse-holdSlack && now <= t.MaxPulse+holdSlack:
		return now
	}
	return 0
}
