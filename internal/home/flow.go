package home

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const (
	// claimWait outlasts the moment for which another command's Running holds the lock.
	claimWait    = 300 * time.Millisecond
	pollInterval = 50 * time.Millisecond
)

// Flow is one flow's part of the state folder.
type Flow struct {
	Name string
	dir  string
}

// Home returns the state folder that holds the flow.
func (f Flow) Home() Home { return Home(filepath.Dir(filepath.Dir(f.dir))) }

// Bus is the file that holds the owner's credentials while the flow runs.
func (f Flow) Bus() string { return filepath.Join(f.dir, "bus.json") }

// Latch is the file that exists while the flow is halted.
func (f Flow) Latch() string { return filepath.Join(f.dir, "halt.json") }

// GuardLock is held by the flow's guardian, until it has cleared up.
func (f Flow) GuardLock() string { return filepath.Join(f.dir, "guard") }

// Logs is the folder of the nodes' logs.
func (f Flow) Logs() string { return filepath.Join(f.dir, "logs") }

// NodeState is the folder of what one node remembers.
func (f Flow) NodeState(id string) string { return filepath.Join(f.dir, "nodes", escape(id)) }

// Schedules is the file that says when each scheduled skill was last due.
func (f Flow) Schedules() string { return filepath.Join(f.dir, "due.json") }

// SkillState is the folder of what is remembered about the flow's skills.
func (f Flow) SkillState() string { return filepath.Join(f.dir, "skills") }

// DynamicLaunch is the file that a dynamic node joins by.
func (f Flow) DynamicLaunch(id string) string {
	return filepath.Join(f.dir, "dynamic", escape(id)+".json")
}

// NameLock is held by a command that has picked this name, of several, for a flow of its own.
func (f Flow) NameLock() Lock { return Lock(filepath.Join(f.dir, "named")) }

// Private reports whether such a command runs the flow now. [Home.Pick] and [Target] prefer any other.
func (f Flow) Private() bool { return f.NameLock().Held() }

func (f Flow) lock() Lock { return Lock(filepath.Join(f.dir, "lock")) }

// Claim marks the flow as running until release is called or the process dies.
func (f Flow) Claim(ctx context.Context) (release func(), err error) {
	unlock, err := f.lock().Take(ctx)
	if errors.Is(err, ErrHeld) {
		return nil, fmt.Errorf("flow %q is already running; end it with `agentkit stop`, or give this one another name", f.Name)
	} else if err != nil {
		return nil, err
	}
	f.dropCredentials()
	return func() {
		f.dropCredentials()
		unlock()
	}, nil
}

// dropCredentials is mostly tidiness: unless a server is the owner's, they are worthless once their bus is gone.
func (f Flow) dropCredentials() {
	_ = os.Remove(f.Bus())
	_ = os.RemoveAll(filepath.Join(f.dir, "dynamic"))
}

// Running reports whether a live process has claimed the flow.
func (f Flow) Running() bool { return f.lock().Held() }

func (f Flow) known() bool { return !f.LastUsed().IsZero() }

// LastUsed returns when the flow last started, ended, halted or resumed.
func (f Flow) LastUsed() time.Time {
	info, err := os.Stat(f.dir)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// AwaitEnd returns when the flow no longer runs, or ctx ends.
func (f Flow) AwaitEnd(ctx context.Context) {
	for wait := time.Millisecond; f.Running(); wait = min(2*wait, 5*pollInterval) {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}
