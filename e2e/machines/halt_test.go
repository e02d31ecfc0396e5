//go:build linux

package machines

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"agentkit/e2e/machines/lab"
)

// This test is timed, so it does not share the machine with the others.
func TestHaltCrossesAFullLink(t *testing.T) {
	for _, frames := range []lab.Direction{lab.ToBoard, lab.ToHub, lab.BothWays} {
		t.Run(frames.String(), func(t *testing.T) {
			onEveryClock(t, func(t *testing.T, skew time.Duration) { haltAcrossFrames(t, frames, skew) })
		})
	}
}

func haltAcrossFrames(t *testing.T, frames lab.Direction, skew time.Duration) {
	// A frame takes 1.6 s, so a halt that waited for one would be late.
	const rate, frameBytes = 10_000_000, 2_000_000
	s := newSite(t, skew, "pi")
	hub, pi := s.hub, s.boards[0]
	streams := slices.DeleteFunc([]stream{{lab.ToBoard, hub, pi}, {lab.ToHub, pi, hub}}, func(s stream) bool { return s.direction&frames == 0 })
	flow := "name: video\nnodes:\n" + thermostat("pi") +
		probe("stamper", "orders", "pi", "inputs: {tick: timer/100ms}") + probe("valve", "valve", "pi", "inputs: {set: orders/stamp}")
	for _, s := range streams {
		flow += probe("camera", s.from.name+"-camera", s.from.name, fmt.Sprintf("config: {bytes: %d}, inputs: {tick: timer/100ms}", frameBytes)) +
			probe("reader", "viewer-"+s.to.name, s.to.name, "inputs: {frame: "+s.from.name+"-camera/frame}")
	}
	check(t, pi.cable.Limit(rate))
	s.start(flow)
	s.checkClock(pi, skew)
	check(t, pi.regulates())
	for _, stream := range streams {
		s.await(func() error { return stream.deliversWhole(frameBytes) }, func() error { return stream.fills(pi.cable, rate) })
	}
	s.await(func() error { return errors.Join(pi.follows(0, "valve"), pi.pinIs(thermostatLine, true)) })

	began := now()
	check(t, hub.answers(0, "halted", "halt"))
	returned := now().sub(began)
	check(t, errors.Join(pi.safe("valve"), pi.pinIs(thermostatLine, false)))
	t.Logf("the valve was safe after %v, and halt returned after %v", pi.latest("valve").at.sub(began), returned)
	if returned >= time.Second {
		t.Errorf("halt took %v", returned)
	}
}

type stream struct {
	direction lab.Direction
	from, to  *machine
}

func (s stream) deliversWhole(bytes int64) error {
	if got := s.to.latest("viewer-" + s.to.name).value; got != bytes {
		return fmt.Errorf("the last frame %v had %d bytes, want %d", s.direction, got, bytes)
	}
	return nil
}

// fills watches the cable for a moment.
func (s stream) fills(cable *lab.Cable, rate int64) error {
	const moment, full = 300 * time.Millisecond, 0.9
	began := now()
	before, err := cable.Carried(s.direction)
	pass(began.add(moment))
	after, afterErr := cable.Carried(s.direction)
	if share := 8 * float64(after-before) / now().sub(began).Seconds() / float64(rate); share < full {
		err = errors.Join(err, fmt.Errorf("the link %v is only %.0f%% full", s.direction, 100*share))
	}
	return errors.Join(err, afterErr)
}

var haltFlow = "name: halts\nnodes:\n" + thermostat("pi") +
	probe("stamper", "orders", "local", "inputs: {tick: timer/100ms}") +
	probe("valve", "near", "local", "inputs: {set: orders/stamp}") +
	probe("valve", "far", "pi", "inputs: {set: orders/stamp}")

func startHaltFlow(t *testing.T, skew time.Duration) (s *site, hub, pi *machine) {
	s = newSite(t, skew, "pi")
	s.start(haltFlow)
	s.checkClock(s.boards[0], skew)
	s.awaitWork()
	return s, s.hub, s.boards[0]
}

// awaitWork returns when all of haltFlow's actuators are on.
func (s *site) awaitWork() {
	s.t.Helper()
	since := now()
	check(s.t, s.boards[0].regulates())
	s.await(func() error { return errors.Join(s.hub.follows(since, "near"), s.boards[0].follows(since, "far")) })
}

// staysHalted fails if the board's actuators are not safe, or have moved since an instant.
// It gives them time to: the hot room and the hub's stamps call for them ten times a second.
func (s *site) staysHalted(since instant) {
	s.t.Helper()
	pi := s.boards[0]
	s.await(func() error { return pi.answers(0, `"celsius":35\b`, "echo", "pi-sensor/reading", "-n", "1") })
	for end := now().add(freshFor); now() < end; time.Sleep(poll) {
		check(s.t, pi.pinIs(thermostatLine, false))
	}
	if slices.ContainsFunc(pi.witnessed("far"), func(k mark) bool { return k.at > since && k.value != 0 }) {
		s.t.Fatalf("the board's valve moved during a halt, after %v", since)
	}
	check(s.t, pi.safe("far"))
}

func TestHaltReachesALostBoardWhenItReturns(t *testing.T) {
	t.Parallel()
	onEveryClock(t, func(t *testing.T, skew time.Duration) {
		s, hub, pi := startHaltFlow(t, skew)
		// The hub does not know yet that the board is out of reach.
		check(t, pi.cable.Stall(lab.BothWays))
		check(t, hub.answers(1, `\bpi\b`, "halt"))
		check(t, errors.Join(hub.safe("near"), pi.pinIs(thermostatLine, true)))
		s.await(func() error { return hub.sees(pi, "unreachable") }, func() error { return pi.safe("far") })
		check(t, hub.answers(1, `"pi"`, "halt", "--json"))

		healed := now()
		check(t, pi.cable.Heal())
		s.await(func() error { return pi.pinIs(thermostatLine, false) }, hub.allRunning)
		s.staysHalted(healed)

		// The board remembers it, with no hub to ask.
		check(t, errors.Join(hub.answers(0, "halted", "halt"), pi.cable.Cut(), pi.cutPower("far"), pi.boot()))
		s.staysHalted(healed)

		check(t, pi.cable.Heal())
		s.await(hub.allRunning)
		check(t, hub.answers(0, "", "resume"))
		s.awaitWork()
	})
}

func TestABoardHaltsAlone(t *testing.T) {
	t.Parallel()
	onEveryClock(t, func(t *testing.T, skew time.Duration) {
		s, hub, pi := startHaltFlow(t, skew)
		check(t, pi.cable.Cut())
		check(t, pi.answers(0, "halted", "halt"))
		halted := now()
		check(t, errors.Join(pi.pinIs(thermostatLine, false), pi.safe("far"), pi.cutPower("far"), pi.boot(), pi.cable.Heal()))
		s.await(pi.allRunning, hub.allRunning, func() error { return hub.follows(halted, "near") })

		// Only a resume that names the board lifts its own halt.
		check(t, hub.answers(0, "halted", "halt"))
		if r := hub.try("resume"); !matches(`--machine pi\b`, r.stdout+r.stderr) {
			t.Errorf("resume does not say how to lift the board's own halt: %v", r)
		}
		resumed := now()
		s.await(func() error { return hub.follows(resumed, "near") })
		s.staysHalted(halted)
		check(t, hub.answers(0, "", "resume", "--machine", "pi"))
		s.awaitWork()
	})
}

func TestABoardBootsWithNoHub(t *testing.T) {
	t.Parallel()
	onEveryClock(t, func(t *testing.T, skew time.Duration) {
		s, hub, pi := startHaltFlow(t, skew)
		supervisor, _ := hub.live()
		supervisor.Signal(syscall.SIGKILL)
		check(t, errors.Join(pi.cable.Cut(), pi.cutPower("far"), pi.boot()))
		check(t, errors.Join(pi.regulates(), pi.safe("far")))
		s.checkClock(pi, skew)
		check(t, pi.sees(hub, "unreachable"))

		// A hub that starts later takes the board as it runs.
		s.await(hub.down)
		before := pi.nodes()["pi-led"]
		check(t, errors.Join(pi.cable.Heal(), hub.boot()))
		s.awaitWork()
		if after := pi.nodes()["pi-led"]; fmt.Sprint(after) != fmt.Sprint(before) {
			t.Errorf("the hub's return restarted the board's LED: %v became %v", before, after)
		}
	})
}
