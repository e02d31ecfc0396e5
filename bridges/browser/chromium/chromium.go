// Package chromium finds, starts and stops a Chromium, Chrome or Edge that does
// nothing unasked and does not outlive the process that started it.
package chromium

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"agentkit/bridges/browser/cdp"
)

const (
	// startTimeout allows for a small board with a cold disk.
	startTimeout = time.Minute
	// flushTimeout is how long a browser gets to write out a kept profile.
	flushTimeout = 5 * time.Second
)

// Options says how to start a browser.
type Options struct {
	// Executable is as for [Find].
	Executable string
	Visible    bool
	// Profile is a folder that is kept. If it is empty, the profile is temporary.
	Profile string
	// Width and Height are those of the window, or 0.
	Width, Height int
	// Flags are added to the command line.
	Flags []string
}

// Process is a running browser, which starts with one blank tab.
type Process struct {
	Conn *cdp.Conn

	cmd     *exec.Cmd
	family  family
	stderr  tail
	exited  chan struct{}
	scratch *scratch
	kept    bool
	sweeper sync.WaitGroup
}

// Start starts a browser, and returns once it answers. ctx bounds only that.
func Start(ctx context.Context, o Options) (*Process, error) {
	path, err := Find(o.Executable)
	if err != nil {
		return nil, err
	}
	p := &Process{exited: make(chan struct{}), kept: o.Profile != ""}
	if p.scratch, err = newScratch(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("no answer in %v", startTimeout))
	defer cancel()
	if err := p.launch(ctx, path, o); err != nil {
		return nil, errors.Join(err, p.scratch.remove())
	}
	p.sweeper.Go(sweep)
	return p, nil
}

func (p *Process) launch(ctx context.Context, path string, o Options) error {
	profile := filepath.Join(p.scratch.dir, scratchProfile)
	if p.kept {
		profile = o.Profile
	}
	profile, err := filepath.Abs(profile)
	if err != nil {
		return err
	}
	if err := prepareProfile(ctx, profile); err != nil {
		return err
	}
	p.cmd = exec.Command(path, flags(o, profile)...)
	p.cmd.Env = environment(p.scratch.dir)
	p.cmd.Stderr = &p.stderr
	p.cmd.WaitDelay = time.Second
	if p.Conn, err = p.connect(ctx, profile); err == nil {
		err = p.Conn.Session("").Call(ctx, "Browser.getVersion", nil, nil)
	}
	if err == nil {
		return nil
	}
	if p.cmd.Process != nil {
		if ctx.Err() == nil {
			p.awaitExit(time.Second)
		}
		p.kill()
		if ctx.Err() == nil {
			err = errors.New(p.cmd.ProcessState.String())
		}
	}
	return fmt.Errorf("%s did not start: %w%s", path, err, p.stderr.explain(o.Visible))
}

// spawn starts the command from a thread that lasts as long as it does, because
// Linux sends the parent-death signal when the starting thread ends.
func (p *Process) spawn() error {
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := p.cmd.Start()
		if started <- err; err == nil {
			_ = p.cmd.Wait()
			close(p.exited)
		}
	}()
	return <-started
}

// PID returns the id of the browser's main process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Scratch returns a private folder that is removed with the browser.
func (p *Process) Scratch() string { return p.scratch.dir }

// Close ends the browser and all its processes, having let it write out a kept
// profile, and removes its temporary files. Call it once.
func (p *Process) Close() error {
	if p.kept {
		p.Conn.Session("").Start("Browser.close", nil)
		p.awaitExit(flushTimeout)
	}
	p.kill()
	p.sweeper.Wait()
	return p.scratch.remove()
}

func (p *Process) awaitExit(limit time.Duration) {
	select {
	case <-p.exited:
	case <-time.After(limit):
	}
}

func (p *Process) kill() {
	p.family.kill()
	_ = p.cmd.Process.Kill()
	<-p.exited
	if p.Conn != nil {
		p.Conn.Close()
	}
}
