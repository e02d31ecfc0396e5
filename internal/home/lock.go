package home

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// ErrHeld is the error of taking a [Lock] that another process has.
var ErrHeld = errors.New("another process holds the lock")

// Lock is the path of a file that one process holds for as long as it has some role.
type Lock string

// Fleet is the folder of what a hub remembers of its machines, and a daemon of its hub's orders.
func (h Home) Fleet() string { return filepath.Join(string(h), "fleet") }

// Files is the working folder of a daemon's nodes.
func (h Home) Files() string { return filepath.Join(string(h), "files") }

// HubLock is held by the flow that other machines follow.
func (h Home) HubLock() Lock { return Lock(filepath.Join(h.Fleet(), "hub")) }

// DaemonLock is held by the daemon.
func (h Home) DaemonLock() Lock { return Lock(filepath.Join(h.Fleet(), "daemon")) }

// TokensLock is held while [Home.Tokens] is changed.
func (h Home) TokensLock() Lock { return Lock(filepath.Join(string(h), "tokens.lock")) }

// Take holds the lock until release is called or the process dies.
func (l Lock) Take(ctx context.Context) (release func(), err error) {
	file, err := OpenFile(string(l), os.O_RDONLY)
	if err != nil {
		return nil, fmt.Errorf("make the state folder: %w; set AGENTKIT_HOME to a folder that you can write", err)
	}
	_ = file.Close()
	lock := flock.New(string(l))
	ctx, cancel := context.WithTimeout(ctx, claimWait)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, pollInterval); errors.Is(err, context.DeadlineExceeded) {
		return nil, ErrHeld
	} else if err != nil {
		return nil, fmt.Errorf("lock the state folder: %w; set AGENTKIT_HOME to a folder that you can write", err)
	}
	return func() { _ = lock.Unlock() }, nil // the lock also ends with the process
}

// Held reports whether a live process has taken the lock.
func (l Lock) Held() bool {
	lock := flock.New(string(l), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Unlock()
	return err == nil && !free
}
