package atspi

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/godbus/dbus/v5"
)

// callTime is how long a program has for one call.
const callTime = 5 * time.Second

var (
	// ErrSilent says that a program did not answer in time. It may yet do what it was asked.
	ErrSilent = errors.New("the program does not answer")
	// ErrGone says that a program has ended.
	ErrGone = errors.New("the program has ended")
)

// Program is one program on the bus.
type Program struct {
	bus  *Bus
	name string
	// life ends when it leaves the bus.
	life context.Context
	end  context.CancelFunc
	// born is what heard counts from, and heard is when it last answered, or a read began.
	born  time.Time
	heard atomic.Int64
	// mirror belongs to the read that is under way.
	mirror mirror

	mu   sync.Mutex
	news news
	// told is when its last event came.
	told time.Time
	// current is the read under way, and next the one that follows it.
	current, next *flight
	// last is from the last read that ended well.
	last View
	// missed is set if a caller has gone on without the current read.
	missed bool
	// spare is a connection that is free for the next act.
	spare *conn
}

func newProgram(b *Bus, name string) *Program {
	p := &Program{bus: b, name: name, born: time.Now()}
	p.last.Program = p
	p.life, p.end = context.WithCancel(b.life)
	return p
}

// Call calls a method, given with its whole interface, on any of the program's objects. It fails with
// [ErrSilent] after 5 s, with [ErrGone], or with the program's own [dbus.Error]. It goes by way of
// the bus, so the events that the program sent before its answer have been noted when it returns.
func (p *Program) Call(ctx context.Context, path, method string, args ...any) (Reply, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, callTime, ErrSilent)
	defer cancel()
	answer, err := p.bus.conn.call(ctx, p.name, path, method, args...)
	switch {
	case hasLeft(err):
		return nil, ErrGone
	case err != nil:
		return nil, err
	case answer.values() == nil:
		return nil, errors.New("the program's answer is malformed, or over 8 MiB")
	}
	decoded, err := dbus.DecodeMessage(bytes.NewReader(answer.raw))
	if err != nil {
		return nil, err
	}
	return decoded.Body, nil
}

// hasLeft reports whether an error is the bus's word that a program is no longer on it.
func hasLeft(err error) bool {
	e, _ := errors.AsType[dbus.Error](err)
	return e.Name == daemonName+".Error.ServiceUnknown" || e.Name == daemonName+".Error.NameHasNoOwner" || e.Name == daemonName+".Error.NoReply"
}

// read brings the mirror up to date.
func (p *Program) read() View {
	view, err := p.readOnce()
	if errors.Is(err, errClosed) && p.mirror.direct != nil {
		// The bus tells whether the program has ended, or only hung up.
		p.mirror.direct = nil
		view, err = p.readOnce()
	}
	if p.life.Err() != nil {
		err = ErrGone
	} else if errors.Is(err, ErrGone) {
		// A bus gives the same error when it is tired of waiting.
		if owned, _ := p.bus.conn.ask(p.life, daemonName, daemonPath, daemonName+".NameHasOwner", p.name); arg[bool](owned, 0) {
			err = ErrSilent
		}
	}
	view.Err = err
	return view
}

func (p *Program) readOnce() (View, error) {
	m := &p.mirror
	if m.records == nil {
		if err := p.meet(); err != nil {
			return View{}, err
		}
	}
	// The answer comes after every event that the program has sent so far.
	if _, err := p.bus.conn.call(p.life, p.name, rootPath, prefix+"Accessible.GetRole"); hasLeft(err) {
		return View{}, ErrGone
	}
	p.hear()
	p.mu.Lock()
	view, fresh := p.last, p.news
	p.news = news{}
	p.mu.Unlock()
	m.take(fresh)
	w := &walk{pipeline: p.pipeline(), mirror: m}
	if err := w.run(); err != nil {
		m.take(news{ofAll: everything})
		return View{}, err
	}
	view.Windows = m.publish(p)
	view.Name = m.records[rootPath].Name
	return view, nil
}

func (p *Program) pipeline() *pipeline {
	if p.mirror.direct != nil {
		return &pipeline{program: p, conn: p.mirror.direct}
	}
	return &pipeline{program: p, conn: p.bus.conn}
}

// meet learns who a program is, and fills the mirror from its cache.
func (p *Program) meet() error {
	body, err := p.bus.conn.ask(p.life, daemonName, daemonPath, daemonName+".GetConnectionUnixProcessID", p.name)
	if hasLeft(err) {
		return ErrGone
	}
	view := View{Program: p, PID: int(arg[uint32](body, 0))}
	remember := func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.last = view
	}
	remember()

	var address string
	q := p.pipeline()
	q.get(rootPath, "Application", "ToolkitName", func(r []any) { view.Toolkit = clip(arg[string](r, 0), 64) })
	q.get(rootPath, "Application", "Version", func(r []any) { view.Version = clip(arg[string](r, 0), 64) })
	// GTK 3 and Chromium have no cache until this is asked.
	q.ask(rootPath, "Application.GetApplicationBusAddress", func(r []any) { address = arg[string](r, 0) })
	if err := q.drain(); err != nil {
		return err
	}
	remember()
	if address != "" && view.PID != 0 && p.mirror.direct == nil {
		if direct, err := dial(p.life, address, view.PID, nil); err == nil {
			context.AfterFunc(p.life, direct.close)
			p.mirror.direct = direct
		}
	}

	var items [][]any
	q = p.pipeline()
	q.ask(cachePath, "Cache.GetItems", func(r []any) { items = list[[]any](r, 0) })
	err = q.drain()
	if err == nil || errors.Is(err, errClosed) {
		p.mirror.start(view, items)
	}
	return err
}
