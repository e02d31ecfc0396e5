package pid

import (
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentkit/dataflow/node/nodetest"
	pb "agentkit/proto/agentkit/v1"
)

// room is a simulated first-order plant, measured once a second.
type room struct {
	*controller
	celsius, outside, power float64
	now                     time.Time
}

func newRoom(c config, outside, power float64) *room {
	c.Max, c.Cycle = 1, 10*time.Second
	return &room{newController(c), outside, outside, power, time.Unix(1e9, 0)}
}

func (r *room) run(seconds int) (highest float64) {
	for range seconds {
		effort, _, _ := r.step(r.celsius, r.now)
		r.celsius += (r.outside + r.power*effort - r.celsius) / 60
		r.now, highest = r.now.Add(time.Second), max(highest, r.celsius)
	}
	return highest
}

func TestHeatsAndCoolsToTheSetpoint(t *testing.T) {
	for _, r := range []*room{
		newRoom(config{Setpoint: new(21.0), KP: 0.2, KI: 0.005, KD: 0.5}, 5, 30),
		newRoom(config{Setpoint: new(21.0), KP: 0.2, KI: 0.005, Reverse: true}, 30, -15),
	} {
		if r.run(900); math.Abs(r.celsius-21) > 0.01 {
			t.Errorf("from %g it came to %g", r.outside, r.celsius)
		}
	}
}

func TestADayAtTheLimitWindsNothingUp(t *testing.T) {
	r := newRoom(config{Setpoint: new(21.0), KP: 0.2, KI: 0.005}, 5, 0)
	r.run(86400)
	r.power = 30
	if highest := r.run(900); highest > 21.2 || r.celsius < 20.9 {
		t.Errorf("it rose to %g and came to %g", highest, r.celsius)
	}
}

func TestNeitherAGapNorANewSetpointKicks(t *testing.T) {
	r := newRoom(config{Setpoint: new(6.0), KI: 0.001, KD: 5}, 5, 0)
	r.run(11)
	r.now = r.now.Add(time.Hour)
	r.tune(tuning{Setpoint: new(7.0)})
	if r.run(1); math.Abs(r.Last.I-0.03) > 1e-9 || r.Last.D != 0 {
		t.Errorf("got %+v", *r.Last)
	}
}

func TestStateIsOnForItsShareOfEachCycle(t *testing.T) {
	r, pattern := newRoom(config{Setpoint: new(8.0), KP: 0.1}, 5, 0), ""
	for i, measured := range []float64{5.5, 5.5, 5.5, 5.5, 0, 0, 0, 0, 0, 0, -9, -9, -9, 9, 0} {
		_, on, _ := r.step(measured, r.now.Add(time.Duration(i)*time.Second))
		pattern += map[bool]string{true: "#", false: "."}[on]
	}
	if pattern != "###.......###.." {
		t.Errorf("got %s", pattern)
	}
}

func TestOutputKeepsToItsLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		gain := rapid.Float64Range(0, 1e6)
		r := newRoom(config{Setpoint: new(0.0), KP: gain.Draw(t, "kp"), KI: gain.Draw(t, "ki"), KD: gain.Draw(t, "kd")}, 0, 0)
		for _, measured := range rapid.SliceOf(rapid.Float64()).Draw(t, "values") {
			r.now = r.now.Add(time.Duration(rapid.Int64Range(0, 1e12).Draw(t, "gap")))
			if effort, _, _ := r.step(measured, r.now); !(effort >= 0 && effort <= 1) {
				t.Fatalf("%g gave %g", measured, effort)
			}
		}
	})
}

func TestNode(t *testing.T) {
	n := nodetest.Start(t, Kind, nodetest.Setup{Config: map[string]any{"kp": 0.25, "setpoint": 22}, Inputs: []string{"value"}})
	n.Send("value", &pb.Temperature{Celsius: 20})
	if effort, on := nodetest.Next[float64](n, "output"), nodetest.Next[bool](n, "state"); effort != 0.5 || !on {
		t.Errorf("got %g, %v", effort, on)
	}
	if got, err := nodetest.Call[status](n, "tune", map[string]any{"setpoint": 21}); err != nil || *got.KP != 0.25 || got.Last.P != 0.5 {
		t.Fatalf("got %+v, %v", got, err)
	}
	n.Send("value", 20)
	if effort := nodetest.Next[float64](n, "output"); effort != 0.25 {
		t.Errorf("got %g", effort)
	}
}

func TestSilentWhileTheSetpointIsLost(t *testing.T) {
	n := nodetest.Start(t, Kind, nodetest.Setup{Config: map[string]any{"kp": 0.25, "setpoint": 22}, InputTimeout: 100 * time.Millisecond})
	n.AwaitTimeout("setpoint")
	n.Send("value", 20)
	if got, err := nodetest.Call[status](n, "get", nil); err != nil || got.Last != nil {
		t.Errorf("got %+v, %v", got.Last, err)
	}
	n.FailInput("value")
	if err := n.Wait(); err != nil {
		t.Error(err)
	}
}

func TestConfigMistakes(t *testing.T) {
	for config, want := range map[string]string{
		`{"kp":1}`: "nothing to aim for", `{"kp":1,"setpoint":1,"min":1}`: "more than min", `{"kp":-1,"setpoint":1}`: "0",
	} {
		if problems := Kind.Describe(&pb.Setup{Config: config}).GetProblems(); len(problems) != 1 || !strings.Contains(problems[0].GetMessage(), want) {
			t.Errorf("%s: %v", config, problems)
		}
	}
}
