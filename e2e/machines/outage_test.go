//go:build linux

package machines

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"agentkit/e2e/machines/lab"
)

const (
	// freshFor is the age at which docs/safety.md says that a command is void, and
	// stampLag allows for the time between reading a stamp and sending it.
	freshFor, stampLag = time.Second, 200 * time.Millisecond
	// lostAfter is the silence after which a machine or a node counts as lost.
	lostAfter = 3 * time.Second
	// shortStall outlasts a command, but is over before anyone is lost.
	shortStall = 2 * time.Second
)

// onEveryClock runs a test with the board's wall clock right, a day ahead and a day behind.
func onEveryClock(t *testing.T, test func(t *testing.T, skew time.Duration)) {
	for name, skew := range map[string]time.Duration{"right": 0, "ahead": day, "behind": -day} {
		t.Run("clock_"+name, func(t *testing.T) {
			t.Parallel()
			test(t, skew)
		})
	}
}

// thermostat is a loop that needs only its own board.
func thermostat(board string) string {
	return builtIn("temperature", board+"-sensor", board, "config: {driver: ds18b20}, inputs: {tick: timer/100ms}") +
		builtIn("rule", board+"-hot", board, "config: {when: reading.celsius > 30}, inputs: {reading: "+board+"-sensor/reading}") +
		builtIn("led", board+"-led", board, "config: {line: "+thermostatLine+"}, inputs: {set: {source: "+board+"-hot/state, input_timeout: 2s}}")
}

const thermostatLine = "GPIO17"

// regulates plays a cold room and then a hot one, and returns when the thermostat has followed both.
func (m *machine) regulates() error {
	for _, celsius := range []int{cold, hot} {
		if err := errors.Join(m.setTemperature(m.name+"-sensor", celsius), until(func() error { return m.pinIs(thermostatLine, celsius == hot) })); err != nil {
			return err
		}
	}
	return nil
}

// checkClock holds the time that the board's own node puts on a message against the true one.
func (s *site) checkClock(board *machine, skew time.Duration) {
	s.t.Helper()
	r := board.try("echo", board.name+"-sensor/reading", "-n", "1")
	var message struct{ Time time.Time }
	if err := json.Unmarshal([]byte(r.stdout), &message); err != nil {
		s.t.Fatalf("echo: %v: %v", err, r)
	}
	if off := time.Until(message.Time).Round(time.Hour); off != skew {
		s.t.Fatalf("the product sees a clock that is %v off, want %v", off, skew)
	}
}

func TestTheHubReadsASensorAndSetsAnLED(t *testing.T) {
	t.Parallel()
	onEveryClock(t, func(t *testing.T, skew time.Duration) {
		s := newSite(t, skew, "pi")
		pi := s.boards[0]
		check(t, pi.setTemperature("pi-sensor", 23))
		s.start("name: bench\nnodes:\n" + thermostat("pi") + builtIn("led", "light", "pi", "config: {line: GPIO18}"))
		s.checkClock(pi, skew)
		check(t, s.hub.answers(0, `"celsius":23\b`, "call", "pi-sensor.read"))
		check(t, s.hub.answers(0, `"celsius":23\b`, "echo", "pi-sensor/reading", "-n", "1"))
		for _, on := range []bool{true, false} {
			check(t, s.hub.answers(0, `"ok":true`, "call", "light.set", fmt.Sprint("state=", on)))
			check(t, pi.pinIs("GPIO18", on))
		}
		if nodes := s.hub.nodes(); len(nodes) > 0 {
			t.Errorf("the hub runs the board's nodes: %v", nodes)
		}
	})
}

// No remotely driven actuator here has an input_timeout, which would hide what the link's loss does.
var outageFlow = "name: outage\nnodes:\n" + thermostat("pi") +
	probe("stamper", "orders", "local", "inputs: {tick: timer/100ms}") +
	probe("reader", "seen", "pi", "inputs: {stamp: orders/stamp}") +
	probe("valve", "wired", "pi", "inputs: {set: orders/stamp}") +
	builtIn("map", "copy", "pi", "config: {expr: stamp}, inputs: {stamp: orders/stamp}") +
	probe("valve", "mapped", "pi", "inputs: {set: copy/value}") +
	builtIn("temperature", "weather", "local", "config: {driver: ds18b20}, inputs: {tick: timer/100ms}") +
	builtIn("rule", "heatwave", "pi", "config: {when: reading.celsius > 30}, inputs: {reading: weather/reading}") +
	probe("lamp", "ruled", "pi", "inputs: {set: heatwave/state}") +
	probe("valve", "called", "pi", "") +
	probe("stamper", "reports", "pi", "inputs: {tick: timer/100ms}") +
	probe("valve", "at-hub", "local", "inputs: {set: reports/stamp}")

type outage struct {
	name  string
	begin func(*lab.Cable) error
	// long lasts until each side has lost the other.
	long bool
}

func stall(d lab.Direction) func(*lab.Cable) error {
	return func(c *lab.Cable) error { return c.Stall(d) }
}

func TestOutages(t *testing.T) {
	t.Parallel()
	onEveryClock(t, func(t *testing.T, skew time.Duration) {
		s := newSite(t, skew, "pi")
		s.start(outageFlow)
		s.checkClock(s.boards[0], skew)
		before := s.boards[0].nodes()
		for _, o := range []outage{
			{"a short stall", stall(lab.BothWays), false},
			// The hub goes on hearing the board, so its commands are fresh when they leave.
			{"a short stall toward the board", stall(lab.ToBoard), false},
			{"a long stall", stall(lab.BothWays), true},
			{"a cut", (*lab.Cable).Cut, true},
		} {
			t.Log(o.name)
			// A short stall must deliver old messages to prove anything, and a busy machine can make it a long one.
			s.await(func() error {
				if delivered := s.suffer(o); delivered == 0 && !o.long {
					return fmt.Errorf("no old message arrived after %s", o.name)
				}
				return nil
			})
		}
		if after := s.boards[0].nodes(); fmt.Sprint(after) != fmt.Sprint(before) {
			t.Errorf("an outage restarted nodes: before\n%v\nafter\n%v", before, after)
		}
	})
}

// suffer returns how many old messages reached a node that is no actuator.
func (s *site) suffer(o outage) (delivered int) {
	t, hub, pi := s.t, s.hub, s.boards[0]
	check(t, errors.Join(hub.setTemperature("weather", cold), pi.regulates()))
	s.awaitCommands(now())
	s.await(func() error { return pi.safe("ruled") })

	check(t, o.begin(pi.cable))
	began := now()
	// Commands that are taken back or given up before the link heals.
	called := make(chan result, 1)
	go func() { called <- hub.try("call", "called.set", fmt.Sprint("state=", int64(began))) }()
	check(t, hub.setTemperature("weather", hot))
	pass(began.add(shortStall / 4))
	check(t, hub.setTemperature("weather", cold))
	if o.long {
		s.checkLoss(began)
	}
	pass(now().add(shortStall * 3 / 4))
	healed := now()
	check(t, pi.cable.Heal())
	call := <-called
	s.awaitCommands(now())

	for m, ids := range map[*machine][]string{pi: {"wired", "mapped", "called"}, hub: {"at-hub"}} {
		for _, id := range ids {
			if old := heldUp(m.witnessed(id), healed); len(old) > 0 {
				t.Errorf("after %s, %s carried out %d old commands, the first %v old", o.name, id, len(old), old[0].age())
			}
		}
	}
	if slices.ContainsFunc(pi.witnessed("ruled"), func(k mark) bool { return k.at >= began && k.value != 0 }) {
		t.Errorf("after %s, a rule on the board switched on for a reading that was long over", o.name)
	}
	if done := slices.ContainsFunc(pi.witnessed("called"), func(k mark) bool { return instant(k.value) == began }); done != (call.code == 0) {
		t.Errorf("during %s, a call was carried out: %v, and gave %v", o.name, done, call)
	}

	// The rule's path works too, so its silence above meant something.
	check(t, hub.setTemperature("weather", hot))
	s.await(func() error { return pi.follows(0, "ruled") })
	return len(heldUp(pi.witnessed("seen"), healed))
}

// heldUp returns the stamps that were already void when the link healed, and were witnessed after that.
func heldUp(marks []mark, healed instant) []mark {
	return slices.DeleteFunc(marks, func(k mark) bool {
		return k.at < healed || k.value == 0 || healed.sub(instant(k.value)) <= freshFor+stampLag
	})
}

// awaitCommands returns when every path across the link has carried a command from after an instant.
func (s *site) awaitCommands(since instant) {
	s.t.Helper()
	hub, pi := s.hub, s.boards[0]
	s.await(
		func() error { return pi.follows(since, "wired", "mapped", "seen") },
		func() error { return hub.follows(since, "at-hub") },
		func() error {
			return hub.answers(0, `"ok":true`, "call", "called.set", fmt.Sprint("state=", int64(now())))
		},
	)
}

// checkLoss runs while the link is down.
func (s *site) checkLoss(began instant) {
	t, hub, pi := s.t, s.hub, s.boards[0]
	for m, ids := range map[*machine][]string{pi: {"wired", "mapped", "called"}, hub: {"at-hub"}} {
		for _, id := range ids {
			s.await(func() error { return m.safe(id) })
			took := m.latest(id).at.sub(began)
			if t.Logf("%s went safe after %v", id, took); took > lostAfter+*slack {
				t.Errorf("%s took %v to go safe, want %v and at most %v more", id, took, lostAfter, *slack)
			}
		}
	}
	s.await(func() error { return hub.sees(pi, "unreachable") })
	check(t, hub.answers(1, `"class":"transient".*\bpi\b`, "call", "pi-sensor.read", "--json"))
	check(t, pi.regulates())
	check(t, errors.Join(pi.safe("wired", "mapped", "called"), hub.safe("at-hub")))
}
