package atspi

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/godbus/dbus/v5"
)

// nestedAfter is how long an answer is waited for before the program is asked whether it is alive.
const nestedAfter = 250 * time.Millisecond

var (
	// ErrUnsent wraps the error of an act that never reached the program.
	ErrUnsent = errors.New("nothing was sent")
	// ErrRefused says that a program did not do an act: it cannot, or will not.
	ErrRefused = errors.New("the program refused")
)

func unsent(err error) error { return fmt.Errorf("%w, so %w", err, ErrUnsent) }

// Sync returns once a program has gone round its main loop, and so has done what was due when it was called.
func (p *Program) Sync(ctx context.Context) error {
	for range 2 {
		if _, err := p.Call(ctx, rootPath, prefix+"Accessible.GetRole"); err != nil && !isAnswer(err) {
			return err
		}
	}
	return nil
}

// isAnswer reports whether an error is the program's own.
func isAnswer(err error) bool {
	_, own := errors.AsType[dbus.Error](err)
	return own && !hasLeft(err)
}

// act calls a method that changes something. After any error but [ErrUnsent] and [ErrRefused], the outcome is unknown.
//
// The program's handler may run a modal dialog, and return only when that closes. Qt then gives no answer
// until it does, and GTK 3 hears nothing more on the connection that the call came by. So the
// call has a line of its own, and counts as taken if the program answers others while it is open.
func (o *Object) act(ctx context.Context, method string, args ...any) error {
	p := o.Program
	ctx, cancel := context.WithTimeoutCause(ctx, callTime, ErrSilent)
	defer cancel()
	line, err := p.line(ctx)
	if err != nil {
		return unsent(err)
	}
	defer o.Touch()

	// The answer to the first call shows that the second has arrived, and that to the third that the line is free again.
	ping := func() *call { return &call{to: p.name, path: rootPath, method: prefix + "Accessible.GetRole"} }
	deed := &call{to: p.name, path: o.Path, method: method, args: args, checked: true}
	heard, ended := make(chan error, 3), make(chan error, 1)
	p.bus.spawn(func() {
		ended <- line.do(p.life, []*call{ping(), deed, ping()}, func() { heard <- deed.verdict() })
		p.release(line)
	})
	var nested <-chan time.Time
	for {
		select {
		case verdict := <-heard:
			if !errors.Is(verdict, errUnanswered) {
				return verdict
			}
			nested = time.After(nestedAfter)
		case <-nested:
			if err := p.Sync(ctx); len(heard) == 0 {
				return err
			}
			nested = time.After(nestedAfter)
		case err := <-ended:
			if len(heard) == 0 {
				return errors.Join(ErrGone, err)
			}
			ended <- err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

var errUnanswered = errors.New("there is no answer yet")

// verdict says what came of an act. Call it while its connection is locked.
func (one *call) verdict() error {
	if one.answer == nil {
		return errUnanswered
	}
	switch err := one.answer.failure(); {
	case hasLeft(err):
		return ErrGone
	case err != nil:
		return fmt.Errorf("%w: %w", ErrRefused, err)
	case one.answer.signature == "b" && !arg[bool](one.answer.values(), 0):
		return ErrRefused
	}
	return nil
}

// line returns a connection for one act, once the program has shown that it answers: a
// stopped one would do the act whenever it goes on. With none of its own, that is the bus.
func (p *Program) line(ctx context.Context) (*conn, error) {
	reply, err := p.Call(ctx, rootPath, prefix+"Application.GetApplicationBusAddress")
	if err != nil && !isAnswer(err) {
		return nil, err
	}
	p.mu.Lock()
	spare, pid := p.spare, p.last.PID
	p.spare = nil
	p.mu.Unlock()
	if spare != nil && !spare.closed() {
		return spare, nil
	}
	if address := arg[string](reply, 0); address != "" && pid != 0 {
		if direct, err := dial(ctx, address, pid, nil); err == nil {
			context.AfterFunc(p.life, direct.close)
			return direct, nil
		}
	}
	return p.bus.conn, context.Cause(ctx)
}

// release keeps a line for the next act.
func (p *Program) release(line *conn) {
	if line == p.bus.conn {
		return
	}
	p.mu.Lock()
	line, p.spare = p.spare, line
	p.mu.Unlock()
	if line != nil {
		line.close()
	}
}
