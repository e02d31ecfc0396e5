package atspi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// maxPrograms is how many programs are read.
	maxPrograms = 256
	// busTime is how long the bus and its registry have for an answer.
	busTime = 10 * time.Second
)

// Bus is a connection to a desktop's accessibility bus. It is safe for concurrent use.
type Bus struct {
	conn     *conn
	onChange func()
	// life ends at Close, which then waits for the reads.
	life  context.Context
	end   context.CancelFunc
	reads sync.WaitGroup

	mu sync.Mutex
	// programs goes by the names on the bus, which are never used twice.
	programs map[string]*Program
}

// View is what a program shows.
type View struct {
	Program *Program
	// PID is 0 if the bus does not know it.
	PID int
	// Toolkit is such as "gtk" (3), "GTK" (4), "Qt" or "Chromium".
	Name, Toolkit, Version string
	Windows                []*Object
	// Err is set if it could not be read. Windows is then what the last read found, and not what is there now.
	Err error
}

// Open connects to the accessibility bus of the session that env describes. It calls
// onChange, which must not block, whenever a program may have changed.
func Open(ctx context.Context, env []string, onChange func()) (*Bus, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, 3*busTime, errors.New("it does not answer"))
	defer cancel()
	address, err := addressIn(ctx, env)
	if err != nil {
		return nil, err
	}
	b := newBus(onChange)
	if b.conn, err = dialBus(ctx, address, b.onSignal); err != nil {
		return nil, fmt.Errorf("cannot reach the accessibility bus: %w", err)
	}
	if err := b.subscribe(ctx); err != nil {
		b.Close()
		return nil, fmt.Errorf("the accessibility bus gives no events: %w", err)
	}
	return b, nil
}

func newBus(onChange func()) *Bus {
	b := &Bus{onChange: onChange, programs: map[string]*Program{}}
	b.life, b.end = context.WithCancel(context.Background())
	return b
}

// Close ends the reads that are under way.
func (b *Bus) Close() {
	b.mu.Lock()
	b.end()
	b.mu.Unlock()
	b.conn.close()
	b.reads.Wait()
	b.keepOnly(nil)
}

// Lost reports whether the bus has gone.
func (b *Bus) Lost() bool { return b.conn.closed() }

// Read returns what each program shows now. Programs are read side by side. One that does not
// answer is waited for once, and from then on has [ErrSilent] at once, until it answers again.
func (b *Bus) Read(ctx context.Context) ([]View, error) {
	listing, cancel := context.WithTimeoutCause(ctx, busTime, errors.New("it does not answer"))
	defer cancel()
	body, err := b.conn.ask(listing, registryName, rootPath, prefix+"Accessible.GetChildren")
	if err != nil {
		return nil, fmt.Errorf("the accessibility registry: %w", err)
	}
	var names []string
	for _, ref := range list[[]any](body, 0) {
		if name := arg[string](ref, 0); len(names) < maxPrograms && isUniqueName(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	programs := b.keepOnly(names)
	flights := make([]*flight, len(programs))
	for i, p := range programs {
		flights[i] = p.board()
	}
	var views []View
	for i, p := range programs {
		view := p.await(ctx, flights[i])
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if !errors.Is(view.Err, ErrGone) {
			views = append(views, view)
		}
	}
	if b.Lost() {
		return nil, errors.New("the accessibility bus has gone")
	}
	return views, nil
}

// isUniqueName reports whether a name is one that the bus gave. It would hang up on a malformed one.
func isUniqueName(name string) bool {
	major, minor, _ := strings.Cut(strings.TrimPrefix(name, ":"), ".")
	return len(name) < 64 && strings.HasPrefix(name, ":") && major != "" && minor != "" && strings.Trim(major+minor, "0123456789") == ""
}

// keepOnly returns the programs of some names, and drops all others.
func (b *Bus) keepOnly(names []string) []*Program {
	b.mu.Lock()
	defer b.mu.Unlock()
	for name, p := range b.programs {
		if !slices.Contains(names, name) {
			p.end()
			delete(b.programs, name)
		}
	}
	programs := make([]*Program, len(names))
	for i, name := range names {
		if b.programs[name] == nil {
			b.programs[name] = newProgram(b, name)
		}
		programs[i] = b.programs[name]
	}
	return programs
}

// spawn runs a read, unless the bus is closed.
func (b *Bus) spawn(read func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.life.Err() == nil {
		b.reads.Go(read)
	}
}

func (b *Bus) onSignal(m *message) {
	b.mu.Lock()
	p := b.programs[m.sender]
	b.mu.Unlock()
	if p != nil {
		p.note(m)
	}
	b.onChange()
}
