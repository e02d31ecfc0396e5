//go:build linux

package machines

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"agentkit/e2e/machines/lab"
)

// harm is what a fault does.
type harm string

const (
	killNode         harm = "kill node"
	freezeNode       harm = "freeze node"
	killSupervisor   harm = "kill supervisor"
	freezeSupervisor harm = "freeze supervisor"
	cutPower         harm = "cut power"
	cutLink          harm = "cut link"
	stallLink        harm = "stall link"
)

// deck holds each harm as often as it should come. A plan deals whole decks, so a short one has them all.
var deck = []harm{
	killNode, killNode, freezeNode, freezeNode, killSupervisor, killSupervisor,
	freezeSupervisor, cutPower, cutLink, cutLink, stallLink, stallLink,
}

type fault struct {
	harm          harm
	machine, node string
	direction     lab.Direction
	// after is the time from the round's start. When length is over, what was frozen
	// runs on, a supervisor is started again, and a link heals.
	after, length time.Duration
}

func (f fault) onLink() bool { return f.harm == cutLink || f.harm == stallLink }

// target is what two faults may not have at once.
func (f fault) target() string {
	switch {
	case f.onLink():
		return f.machine + "'s link"
	case f.node != "":
		return f.node
	}
	return f.machine
}

func (f fault) String() string {
	text := fmt.Sprintf("%s: %s for %v", f.harm, f.target(), f.length)
	if f.harm == stallLink {
		text += ", " + f.direction.String()
	}
	return text
}

// errand is what the owner does meanwhile, besides calling actions without pause.
type errand struct {
	// verb is halt, with a resume after length; reload; "cool" for a board's room, which is hot when a
	// round starts; or "clock" for a jump of a board's wall clock to skew.
	verb, machine       string
	after, length, skew time.Duration
}

// round is a burst of overlapping faults. After it all is mended, and the flow must recover.
type round struct {
	faults  []fault
	errands []errand
}

// plan is a pure function of the seed.
func plan(seed uint64, count int) (rounds []round) {
	random := rand.New(rand.NewPCG(seed, 0))
	for ; count > 0; count -= len(deck) {
		var r round
		var at, end time.Duration
		for _, card := range random.Perm(len(deck))[:min(count, len(deck))] {
			f := drawFault(random, deck[card])
			at += between(random, 0, 1500*time.Millisecond)
			f.after = at
			for _, earlier := range r.faults {
				if earlier.target() == f.target() {
					f.after = max(f.after, earlier.after+earlier.length+between(random, 100*time.Millisecond, time.Second))
				}
			}
			r.faults, end = append(r.faults, f), max(end, f.after+f.length)
		}
		r.errands = drawErrands(random, end)
		rounds = append(rounds, r)
	}
	return rounds
}

func between(random *rand.Rand, low, high time.Duration) time.Duration {
	return (low + time.Duration(random.Int64N(int64(high-low)))).Truncate(time.Millisecond)
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func drawFault(random *rand.Rand, h harm) fault {
	f := fault{harm: h, machine: pick(random, "local", "a", "b")}
	// A blink, about the life of a command, about the time to be missed, and past every limit.
	span := pick(random, [2]int{0, 500}, [2]int{800, 2500}, [2]int{2500, 4000}, [2]int{6500, 8000})
	f.length = between(random, time.Duration(span[0])*time.Millisecond, time.Duration(span[1])*time.Millisecond)
	switch h {
	case killNode, freezeNode:
		// Half of them hit an actuator.
		node := pick(random, pick(random, plant, actuators(plant))...)
		f.machine, f.node = node.machine, node.id
		if h == killNode {
			f.length = 0
		}
	case cutLink:
		f.machine, f.direction = pick(random, "a", "b"), lab.BothWays
	case stallLink:
		f.machine, f.direction = pick(random, "a", "b"), pick(random, lab.BothWays, lab.ToBoard, lab.ToHub)
	}
	return f
}

// drawErrands fills a round. A halt is brief, since actuators that are off prove little.
func drawErrands(random *rand.Rand, length time.Duration) []errand {
	return []errand{
		{verb: "halt", machine: pick(random, "local", "local", "a", "b"), after: between(random, 0, length+1), length: between(random, 0, 5*time.Second)},
		{verb: "reload", machine: "local", after: between(random, 0, length+1)},
		{verb: "cool", machine: "a", after: between(random, 0, length+1)},
		{verb: "cool", machine: "b", after: between(random, 0, length+1)},
		{verb: "clock", machine: pick(random, "a", "b"), after: between(random, 0, length+1), skew: pick(random, -day, 0, day)},
	}
}

func TestAPlanFollowsFromItsSeed(t *testing.T) {
	const count = 200
	if one := fmt.Sprintf("%#v", plan(1, count)); one != fmt.Sprintf("%#v", plan(1, count)) || one == fmt.Sprintf("%#v", plan(2, count)) {
		t.Error("want one plan for each seed")
	}
	for seed := range uint64(50) {
		total, struck := 0, map[string]bool{}
		for _, r := range plan(seed, count) {
			for i, f := range r.faults {
				total, struck[string(f.harm)], struck[f.target()] = total+1, true, true
				for _, earlier := range r.faults[:i] {
					if earlier.target() == f.target() && f.after <= earlier.after+earlier.length {
						t.Errorf("seed %d: %v overlaps %v", seed, f, earlier)
					}
				}
			}
		}
		for _, h := range append(slices.Clone(deck), "local", "a", "b", "a's link", "b's link") {
			if !struck[string(h)] || total != count {
				t.Errorf("seed %d: want %d faults with %q among them, got %d: %v", seed, count, h, total, struck)
			}
		}
	}
}
