package screen

import (
	"context"
	"hash/maphash"
	"time"

	"agentkit/bridges/ocr"
	"agentkit/dataflow/node"
	pb "agentkit/proto/agentkit/v1"
)

// Config is the part of a config that every screen has. Embed it in yours.
type Config struct {
	ReadOnly          bool     `json:"read_only" doc:"Offer only the actions that change nothing"`
	CriticalWords     []string `json:"critical_words" doc:"Words that make a control critical, in place of the built-in list"`
	MoreCriticalWords []string `json:"more_critical_words" doc:"Words to add to that list"`
	FallbackChain     Chain    `json:"fallback_chain" doc:"How a target is looked for: by tree, ocr and vision, or some of them (default: [tree])"`
	Vision            string   `json:"vision" doc:"The ai node that the tier vision asks (default: ai)"`
}

// Patience is the parameter of an action that waits for its target. Embed it in yours.
type Patience struct {
	Timeout time.Duration `json:"timeout" default:"5s" doc:"How long to wait for the target"`
}

const (
	defaultTimeout = 5 * time.Second
	// slowCall and slowGlance are the times of a call, and of the look before a gesture with no target, on a slow screen.
	slowCall   = 2 * time.Minute
	slowGlance = 10 * time.Second
)

// Actor serves the common actions on one screen, and lends their parts to a kind's own
// actions. Call its methods from handlers that are not concurrent.
type Actor struct {
	screen   Screen
	words    words
	tree     *node.Out[*pb.TreeUpdate]
	attaches []func()
	glance   time.Duration
	// passwords learns from every look.
	passwords passwordMemory
	// extends set the timeouts of the actions that make a gesture.
	extends []func(time.Duration)

	chain  Chain
	vision string
	reader reader
	// asking holds the targets of the call that last had the owner asked.
	asking []*gaze
}

// Declare declares the common actions and the output "tree", and makes the node exclusive.
func Declare(d *node.Decl, c Config) *Actor {
	a := &Actor{words: declareWords(d, c), glance: stepTime}
	a.reader = reader{read: ocr.Read, seed: maphash.MakeSeed()}
	a.declareChain(d, c)
	d.Exclusive()
	a.tree = node.Output[*pb.TreeUpdate](d, "tree", "The screen's elements: all of them, then what changes.")

	Offer(d, a, "snapshot", node.Read, a.snapshot, "Describes the screen as compact text, with a ref for each element.")
	Offer(d, a, "find", node.Read, a.find, "Lists the elements that fit a target, anywhere on the screen.")
	Offer(d, a, "read", node.Read, a.read, "Gives the text, value and states of one element.")
	Offer(d, a, "wait", node.Read, a.wait, "Waits until a target is there, or gone.")
	Offer(d, a, "screenshot", node.Read, a.screenshot, "Pictures what is in view.")
	if c.ReadOnly {
		return a
	}
	Offer(d, a, "click", node.Act, a.click, "Clicks an element.")
	Offer(d, a, "type", node.Act, a.typeText, "Replaces the text of a field, or adds to it, and reads it back.").Confines("text")
	Offer(d, a, "press", node.Act, a.press, "Presses a key, such as Enter or Control+a.")
	Offer(d, a, "select", node.Act, a.selectOptions, "Chooses from a list or a drop-down.")
	Offer(d, a, "scroll", node.Act, a.scroll, "Scrolls in a direction, or brings an element into view.")
	Offer(d, a, "drag", node.Act, a.drag, "Drags one element or point to another.")
	Offer(d, a, "back", node.Act, a.back, "Goes back one page or screen.")
	return a
}

// Offer declares an action, which [Actor.Serve] attaches.
func Offer[P, R any](d *node.Decl, a *Actor, name string, risk node.Risk, handle func(context.Context, P) (R, error), summary string) *node.Service[P, R] {
	service := node.Action[P, R](d, name, risk, summary)
	a.attaches = append(a.attaches, func() {
		service.Serve(func(ctx context.Context, p P) (R, error) {
			if versatile, ok := a.screen.(Versatile); ok && risk != node.Read {
				versatile.Method() // A call that failed may have left one.
			}
			return handle(ctx, p)
		})
	})
	if a.chain.has(byVision) {
		service.Timeout(slowCall)
	}
	if risk != node.Read {
		a.extends = append(a.extends, func(d time.Duration) { service.Timeout(d) })
	}
	return service
}

// AllowSlowLooks gives more time to the actions that make a gesture, for a screen on
// which one look can take seconds. Call it while declaring.
func (a *Actor) AllowSlowLooks() {
	a.glance = slowGlance
	for _, extend := range a.extends {
		extend(slowCall)
	}
}

// Serve attaches the actions and the output to a screen. Call it from the Opener.
func (a *Actor) Serve(ctx context.Context, s Screen) {
	a.screen = s
	for _, attach := range a.attaches {
		attach()
	}
	p := &publisher{screen: s, out: a.tree, resync: make(chan struct{}, 1)}
	a.tree.OnResync(p.onResync)
	node.Go(ctx, p.run)
}
