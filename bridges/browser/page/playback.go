package page

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/uitree"
)

// glance is the time between two readings of the players' clocks.
const glance = 100 * time.Millisecond

// Playback is what the liveliest video or audio element of some part of a page is doing.
type Playback struct {
	// State is playing, stalled, paused, ended or failed, or none if there is no such element.
	State             string
	Seconds           float64
	Fullscreen, Muted bool
	// Partial says that none plays, but a frame could not be read.
	Partial bool
}

// player is the helper's word on an element, whose state is never "playing" but may be "running".
type player struct {
	Key int
	Playback
	in *shown
}

func (p player) idleness() int {
	return slices.Index([]string{"playing", "running", "stalled", "paused", "ended", "failed", "none"}, p.State)
}

// Playback watches the players in an element, or in the page for 0, frames included,
// until the clock of one advances or patience runs out.
func (p *Page) Playback(ctx context.Context, id uitree.ID, patience time.Duration) (Playback, error) {
	type identity struct {
		in  *document
		key int
	}
	var before map[identity]float64
	for start := time.Now(); ; {
		// However slow the page is, the last reading is compared with one before it.
		last := before != nil && time.Since(start) >= patience
		players, partial, err := p.players(ctx, id)
		if err != nil {
			return Playback{}, refusal(err, id)
		}
		best, now := player{Playback: Playback{State: "none"}}, map[identity]float64{}
		for _, each := range players {
			if who := (identity{each.in.document, each.Key}); each.State == "running" {
				if then, ran := before[who]; ran && each.Seconds > then {
					each.State = "playing"
				}
				now[who] = each.Seconds
			}
			if each.idleness() < best.idleness() {
				best = each
			}
		}
		if best.State == "playing" || last {
			best.Partial = partial && best.State != "playing"
			return best.report(ctx)
		}
		before = now
		select {
		case <-time.After(glance):
		case <-ctx.Done():
			return Playback{}, refusal(context.Cause(ctx), id)
		}
	}
}

// report adds what only the frames around a player know.
func (p player) report(ctx context.Context) (Playback, error) {
	if p.State == "running" {
		p.State = "stalled"
	}
	for in := p.in; in != nil && in.parent != nil && !p.Fullscreen; in = in.parent {
		if err := in.parent.ask(ctx, &p.Fullscreen, "fillsScreen", in.owner); err != nil {
			return Playback{}, refusal(err, 0)
		}
	}
	return p.Playback, nil
}

// players reads the players in an element, or in the page for 0.
func (p *Page) players(ctx context.Context, id uitree.ID) (found []player, partial bool, err error) {
	if _, err := p.Look(ctx); err != nil {
		return nil, false, err
	}
	if p.openDialog() != nil {
		return nil, false, errDialog
	}
	s := p.view.latest()
	id = cmp.Or(id, s.tree.Root().ID)
	holder, local, err := s.find(id)
	if err != nil {
		return nil, false, err
	}
	inside := map[uitree.ID]bool{id: true}
	for n := range s.tree.Below(id) {
		inside[n.ID] = true
		partial = partial || n.Role == "iframe" && n.State&uitree.Busy != 0
	}
	calls := make([]*cdp.Call, len(s.shown))
	for i, in := range s.shown {
		if in == holder {
			calls[i] = in.start("players", local)
		} else if in.parent != nil && inside[in.parent.idOf(in.owner)] {
			calls[i] = in.start("players", 0)
		}
	}
	brief, cancel := context.WithTimeout(ctx, framePatience)
	defer cancel()
	for i, in := range s.shown {
		var players []player
		switch {
		case calls[i] == nil:
		case in != holder:
			partial = in.finish(brief, calls[i], &players) != nil || partial
		default:
			if err := in.finish(ctx, calls[i], &players); errors.Is(err, errReplaced) {
				partial = true // The next look finds what took its place.
			} else if err != nil {
				return nil, false, err
			}
		}
		for _, each := range players {
			each.in = in
			found = append(found, each)
		}
	}
	return found, partial, nil
}
