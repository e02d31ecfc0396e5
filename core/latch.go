package core

import (
	"errors"
	"fmt"
	"os"
	"time"

	"agentkit/internal/home"
)

// Latch keeps a halt across restarts. It is a file, and only its presence counts:
// one that is empty, damaged or from a later release still halts.
type Latch struct {
	Home home.Home
	// Flow is nil for the latch that every flow obeys when it starts.
	Flow *home.Flow
}

func (l Latch) path() string {
	if l.Flow == nil {
		return l.Home.Latch()
	}
	return l.Flow.Latch()
}

// isSet takes a latch that cannot be looked at for one that is set.
func (l Latch) isSet() bool {
	_, ownErr := os.Lstat(l.path())
	_, sharedErr := os.Lstat(l.Home.Latch())
	return !errors.Is(ownErr, os.ErrNotExist) || !errors.Is(sharedErr, os.ErrNotExist)
}

// Adopt reports whether a flow that starts is halted. It makes a shared halt the
// flow's own, so that resuming another flow does not lift it.
func (l Latch) Adopt() bool {
	set := l.isSet()
	if _, err := os.Lstat(l.path()); set && err != nil {
		_ = l.Set() // the shared latch stands meanwhile
	}
	return set
}

// Set saves a halt.
func (l Latch) Set() error {
	content := fmt.Sprintf(`{"version":1,"time":%q}`+"\n", time.Now().Format(time.RFC3339))
	err := home.WriteFile(l.path(), []byte(content))
	// A full disk may still have room for an empty file.
	if err != nil && home.WriteFile(l.path(), nil) != nil {
		return fmt.Errorf("the halt could not be saved, so a restart would forget it: %w", err)
	}
	return nil
}

// Clear removes this latch and the shared one.
func (l Latch) Clear() error {
	if err := errors.Join(home.Remove(l.path()), home.Remove(l.Home.Latch())); err != nil {
		return fmt.Errorf("still halted, since the latch cannot be removed: %w", err)
	}
	return nil
}
