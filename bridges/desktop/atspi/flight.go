package atspi

import (
	"context"
	"time"
)

const (
	// patience is how long a program may say nothing before a read goes on without it.
	patience = 3 * time.Second
	// readTime is how long a read waits for a program that keeps answering.
	readTime = 10 * time.Second
)

// flight is one read of a program, which all share who asked before it began.
type flight struct {
	began time.Time
	done  chan struct{}
	view  View
}

func (p *Program) hear() { p.heard.Store(int64(time.Since(p.born))) }

// board returns a read that has not yet asked the program anything.
func (p *Program) board() *flight {
	p.mu.Lock()
	if p.next == nil {
		p.next = &flight{done: make(chan struct{})}
	}
	f, idle := p.next, p.current == nil
	if idle {
		p.takeOff()
	}
	p.mu.Unlock()
	if idle {
		p.bus.spawn(func() { p.fly(f) })
	}
	return f
}

func (p *Program) takeOff() *flight {
	if p.current, p.next = p.next, nil; p.current != nil {
		p.current.began = time.Now()
		p.hear()
	}
	return p.current
}

// fly makes reads while any is asked for. A read has no time limit: its unanswered
// calls are all that a stopped program is sent, and tell when it goes on.
func (p *Program) fly(f *flight) {
	for f != nil {
		view := p.read()
		p.mu.Lock()
		if view.Err == nil {
			p.last = view
		}
		f.view = p.last
		f.view.Err = view.Err
		close(f.done)
		missed := p.missed
		p.missed = false
		f = p.takeOff()
		p.mu.Unlock()
		if missed {
			p.bus.onChange()
		}
	}
}

// await waits for a read as long as the program answers.
func (p *Program) await(ctx context.Context, f *flight) View {
	for {
		p.mu.Lock()
		view, left := p.last, patience
		if p.current != nil {
			left = min(patience-time.Since(p.born)+time.Duration(p.heard.Load()), readTime-time.Since(p.current.began))
		}
		select {
		case <-f.done:
			p.mu.Unlock()
			return f.view
		default:
		}
		p.missed = p.missed || left <= 0
		p.mu.Unlock()
		if view.Err = ErrSilent; left <= 0 {
			return view
		}
		select {
		case <-f.done:
		case <-time.After(left):
		case <-p.life.Done():
			return View{Err: ErrGone}
		case <-ctx.Done():
			return view
		}
	}
}
