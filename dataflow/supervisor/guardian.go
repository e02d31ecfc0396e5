package supervisor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"

	"agentkit/dataflow/logs"
	"agentkit/internal/process"
)

const (
	// guardianStart outlasts an earlier guardian of the same flow that is still clearing up.
	guardianStart = 30 * time.Second
	// guardianWrite is how long a guardian may leave its pipe full before it is replaced.
	guardianWrite = 2 * time.Second
	guardianRetry = time.Second
)

// ward is a process tree that the guardian clears up if the supervisor dies.
// As a message, its set fields add to what the guardian knows.
type ward struct {
	Name   string    `json:"name"`
	PID    int       `json:"pid,omitempty"`
	Safe   *safeStep `json:"safe,omitempty"`
	Forget bool      `json:"forget,omitempty"`
}

// wards is kept in step on both sides of the pipe.
type wards map[string]ward

func (w wards) apply(change ward) {
	if change.Forget {
		delete(w, change.Name)
		return
	}
	known := w[change.Name]
	w[change.Name] = ward{Name: change.Name, PID: cmp.Or(change.PID, known.PID), Safe: cmp.Or(change.Safe, known.Safe)}
}

// guardian is the supervisor's end of the process that runs [Guard].
type guardian struct {
	spec  process.Spec
	notes *notes
	quit  context.CancelFunc
	done  chan struct{}

	mu    sync.Mutex
	wards wards
	cmd   *exec.Cmd
	pipe  *os.File
}

func startGuardian(ctx context.Context, family *process.Family, lock string, notes *notes) (*guardian, error) {
	g := &guardian{
		spec:  process.Spec{Self: true, Args: []string{GuardianVerb, family.Marker, lock}},
		notes: notes, wards: wards{}, done: make(chan struct{}),
	}
	if err := g.spawn(ctx); err != nil {
		return nil, fmt.Errorf("start the guardian: %w", err)
	}
	ctx, g.quit = context.WithCancel(context.WithoutCancel(ctx))
	go g.keep(ctx)
	return g, nil
}

// spawn returns once a guardian is ready and knows every ward.
func (g *guardian) spawn(ctx context.Context) error {
	inRead, inWrite, inErr := os.Pipe()
	outRead, outWrite, outErr := os.Pipe()
	defer closeAll(outRead)
	var cmd *exec.Cmd
	err := errors.Join(inErr, outErr)
	if err == nil {
		cmd, err = process.Start(g.spec, inRead, outWrite, os.Stderr)
	}
	closeAll(inRead, outWrite)
	if err != nil {
		closeAll(inWrite)
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, guardianStart)
	defer cancel()
	release := context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })
	_, err = outRead.Read(make([]byte, 1))
	if !release() || err != nil {
		closeAll(inWrite)
		return cmp.Or(ctx.Err(), cmd.Wait(), err)
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	closeAll(g.pipe)
	g.cmd, g.pipe = cmd, inWrite
	for _, w := range g.wards {
		g.write(w)
	}
	return nil
}

// keep replaces a guardian that dies.
func (g *guardian) keep(ctx context.Context) {
	defer close(g.done)
	for {
		release := context.AfterFunc(ctx, g.hangUp)
		err := g.cmd.Wait()
		release()
		for again := true; again; {
			if ctx.Err() != nil {
				return
			}
			g.notes.add(nil, logs.Warn, fmt.Sprintf("the guardian ended (%v); starting another", err))
			err = g.spawn(ctx)
			if again = err != nil; again {
				time.Sleep(guardianRetry)
			}
		}
		g.notes.add(nil, logs.Info, "a new guardian has taken over")
	}
}

func (g *guardian) hangUp() {
	g.mu.Lock()
	defer g.mu.Unlock()
	closeAll(g.pipe)
	// It has nothing left to do, and a frozen one must not hold up the end.
	_ = g.cmd.Process.Kill()
}

// dismiss ends the guardian, once every ward has been forgotten.
func (g *guardian) dismiss() {
	g.quit()
	<-g.done
}

func (g *guardian) watch(w ward) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.wards.apply(w)
	g.write(w)
}

// amend is watch for a tree that may have been forgotten meanwhile.
func (g *guardian) amend(w ward) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if _, known := g.wards[w.Name]; known {
		g.wards.apply(w)
		g.write(w)
	}
}

func (g *guardian) forget(name string) { g.watch(ward{Name: name, Forget: true}) }

func (g *guardian) write(w ward) {
	_ = g.pipe.SetWriteDeadline(time.Now().Add(guardianWrite))
	if json.NewEncoder(g.pipe).Encode(w) != nil {
		_ = g.cmd.Process.Kill() // its successor is told everything
	}
}
