package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"agentkit/bench/internal/gauge"
)

const (
	// grace is how long a stopped tool's processes may linger.
	grace = 5 * time.Second
	// rest comes before each timed call, so that it does not pay for what the last one left running.
	rest = 50 * time.Millisecond
)

// browsing says how much the browser part measures.
type browsing struct {
	// rounds is how many turns each tool has at each thing, and repeats how often it looks and clicks in a turn.
	rounds, repeats int
	// rows is the size of the table, and elements that of the smaller catalogue.
	rows, elements int
	// alone leaves out the peers.
	alone bool
}

// race is one run of the browser part. AgentKit through MCP is its first tool, and alone visits its last page.
// Its last tool is AgentKit through core/client, which is no peer.
type race struct {
	browsing
	tools []tool
	pages []page
	site  string

	// cold holds the milliseconds of a cold start, by tool and round.
	cold [][]float64
	// visits is by page, tool and round.
	visits  [][][]visit
	reached []reach
}

// reach is what find gave on one page, against what the page holds.
type reach struct {
	found, held int
	wrong       []string
	took        time.Duration
}

func measureBrowser(ctx context.Context, l *lab) ([]row, error) {
	executable, err := l.writeLauncher()
	if err != nil {
		return nil, err
	}
	r := &race{browsing: l.browsing, tools: []tool{l.agentKitByMCP(executable)}}
	if !r.alone {
		others, err := l.installPeers(ctx, executable)
		if err != nil {
			return nil, err
		}
		r.tools = append(r.tools, others...)
	}
	r.tools = append(r.tools, l.agentKitByClient(executable))
	r.pages = []page{formPage(), tablePage(r.rows), cataloguePage(r.elements), cataloguePage(scaleFactor * r.elements)}
	site := serveSite(r.pages)
	defer site.Close()
	r.site = site.URL
	if err := adoptOrphans(); err != nil {
		return nil, err
	}
	if err := r.startCold(ctx); err != nil {
		return nil, err
	}
	if err := errors.Join(r.browse(ctx), endOrphans()); err != nil {
		return nil, err
	}
	return r.table(), nil
}

// toolsInTurns is [gauge.InTurns] for the first n tools.
func toolsInTurns[T any](r *race, n int, turn func(tool int) (T, error)) ([][]T, error) {
	return gauge.InTurns(r.rounds, n, func(i int) (T, error) {
		result, err := turn(i)
		if err != nil {
			err = fmt.Errorf("%s: %w", r.tools[i].name, err)
		}
		return result, err
	})
}

// startCold runs one tool at a time, and lets all its processes end before the next.
func (r *race) startCold(ctx context.Context) (err error) {
	fmt.Fprintln(os.Stderr, "  cold start")
	form := r.pages[0]
	r.cold, err = toolsInTurns(r, len(r.tools), func(i int) (float64, error) {
		var d driver
		took, _, err := timeView(ctx, form.sizeText(), func() (_ string, err error) {
			if d, err = r.tools[i].start(ctx, r.site+form.path); err != nil {
				return "", err
			}
			return d.look(ctx)
		})
		if d != nil {
			err = errors.Join(err, d.stop())
		}
		return took, errors.Join(err, endOrphans())
	})
	return err
}

// browse keeps every tool running, and has them visit each page.
func (r *race) browse(ctx context.Context) (err error) {
	var drivers []driver
	defer func() {
		for _, d := range drivers {
			err = errors.Join(err, d.stop())
		}
	}()
	for _, t := range r.tools {
		d, err := t.start(ctx, r.site+blankPath)
		if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		drivers = append(drivers, d)
	}
	ours := drivers[0].(browserNode)
	for n, p := range r.pages {
		fmt.Fprintln(os.Stderr, " ", p.name)
		visitors := len(drivers)
		if n == len(r.pages)-1 {
			visitors = 1
		}
		visits, err := toolsInTurns(r, visitors, func(i int) (visit, error) { return r.visit(ctx, r.tools[i], drivers[i], p) })
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		r.visits = append(r.visits, visits)
	}
	fmt.Fprintln(os.Stderr, "  find")
	for _, p := range r.pages {
		reached, err := r.findAll(ctx, ours, p)
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		r.reached = append(r.reached, reached)
	}
	return errors.Join(ours.check(ctx), drivers[len(drivers)-1].(browserNode).check(ctx))
}

func (r *race) findAll(ctx context.Context, b browserNode, p page) (reach, error) {
	if err := b.load(ctx, r.site+p.path); err != nil {
		return reach{}, err
	}
	var all reach
	began := time.Now()
	for _, s := range p.holds {
		found, err := b.count(ctx, s)
		if err != nil {
			return reach{}, err
		}
		all.found, all.held = all.found+found, all.held+s.count
		if found != s.count {
			all.wrong = append(all.wrong, fmt.Sprintf("%s %q gave %d of %d", s.key, s.value, found, s.count))
		}
	}
	all.took = time.Since(began)
	return all, nil
}

// timeView returns the milliseconds that get took, and fails unless the text that it got shows want.
func timeView(ctx context.Context, want string, get func() (string, error)) (float64, string, error) {
	if err := pause(ctx, rest); err != nil {
		return 0, "", err
	}
	began := time.Now()
	view, err := get()
	took := time.Since(began)
	if err == nil && !strings.Contains(view, want) {
		err = fmt.Errorf("%q is not in what it shows:\n%.1000s", want, view)
	}
	return 1e3 * took.Seconds(), view, err
}
