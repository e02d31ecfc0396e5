package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"agentkit/bench/internal/gauge"
)

type measure string

const (
	latency    measure = "latency"
	throughput measure = "throughput"
	startup    measure = "startup"
	// growth is the latency of two sizes in one race, so that they can be compared round by round.
	growth measure = "growth"
)

// entry is one runner in a race, and one cell of a table.
type entry struct {
	side
	measure     measure
	send        send
	size, queue int
}

// results is all that was measured.
type results struct {
	plan
	// turns and footprints are by round.
	turns      map[entry][]outcome
	footprints map[side][]footprint
	// launcher is what the Python interpreter costs in which dora's released command runs.
	launcher footprint
	machine  string
}

// races lists the entries that take turns with each other.
func (p plan) races() (races [][]entry) {
	for _, language := range p.languages {
		field := func(m measure, size, queue int, sends ...send) (entries []entry) {
			for _, how := range sends {
				for _, system := range p.systems {
					entries = append(entries, entry{side{language, system}, m, how, size, queue})
				}
			}
			return entries
		}
		if slices.Contains(p.measures, latency) {
			for _, size := range p.sizes {
				races = append(races, field(latency, size, usualQueue, p.sends...))
			}
			if slices.Contains(p.sizes, small) && slices.Contains(p.sizes, large) && slices.Contains(p.sends, borrowed) && slices.Contains(p.systems, usual) {
				races = append(races, []entry{growthEntry(language, small), growthEntry(language, large)})
			}
		}
		if slices.Contains(p.measures, throughput) {
			for _, f := range p.floods {
				races = append(races, field(throughput, f.size, f.queue, p.sends[0]))
			}
		}
	}
	return races
}

func growthEntry(l language, size int) entry {
	return entry{side{l, usual}, growth, borrowed, size, usualQueue}
}

func (l *lab) compare(ctx context.Context, progress io.Writer) (*results, error) {
	r := &results{plan: l.plan, turns: map[entry][]outcome{}, footprints: map[side][]footprint{}}
	describe := watchMachine()
	for _, entries := range l.races() {
		e := entries[0]
		_, _ = fmt.Fprintf(progress, "measuring %s, %s, %s\n", e.language, e.measure, sizeText(e.size)) // it is only progress
		turns, err := l.race(ctx, entries)
		if err != nil {
			return nil, err
		}
		for i, e := range entries {
			r.turns[e] = turns[i]
		}
	}
	if slices.Contains(l.measures, startup) {
		_, _ = fmt.Fprintln(progress, "measuring", startup) // it is only progress
		if err := l.measureFootprints(ctx, r); err != nil {
			return nil, err
		}
	}
	r.machine = describe()
	return r, nil
}

// race starts a fresh flow for each side, and returns each entry's outcomes by round.
func (l *lab) race(ctx context.Context, entries []entry) (_ [][]outcome, err error) {
	flows, troubles := map[side]*flow{}, map[side]error{}
	defer func() {
		for s, f := range flows {
			err = errors.Join(err, f.stop(troubles[s]))
		}
	}()
	for _, e := range entries {
		if flows[e.side] == nil {
			f, err := l.startReady(ctx, e)
			if err != nil {
				return nil, err
			}
			flows[e.side] = f
		}
	}
	time.Sleep(l.warmUp - time.Duration(len(entries))*l.turn)
	turns, err := gauge.InTurns(l.rounds, len(entries), func(i int) (seen outcome, err error) {
		e := entries[i]
		o := order{size: e.size, send: e.send, pause: pace, length: l.turn}
		if e.measure == throughput {
			o.pause = 0
		}
		seen, troubles[e.side] = flows[e.side].turn(o)
		return seen, troubles[e.side]
	})
	if err != nil {
		return nil, nil // stop tells it, with what the flow printed
	}
	for s, f := range flows {
		troubles[s] = f.checkDirect()
	}
	return turns, nil
}

// attempts is how many starts dora gets to find its fast path.
const attempts = 3

func (l *lab) startReady(ctx context.Context, e entry) (*flow, error) {
	s := setup{side: e.side, roles: []string{sender, receiver}, queue: e.queue, pool: int(l.pool) * (e.size + doraShares)}
	s.profile = fmt.Sprintf("%s-%s-%s-q%d", e.measure, e.system, strings.ReplaceAll(sizeText(e.size), " ", ""), e.queue)
	for attempt := 1; ; attempt++ {
		f, err := l.start(ctx, s)
		if err != nil {
			return nil, err
		}
		if err = f.ready(e.size); err == nil {
			return f, nil
		}
		if err = f.stop(err); !errors.Is(err, errSlowPath) || attempt == attempts {
			return nil, err
		}
	}
}
