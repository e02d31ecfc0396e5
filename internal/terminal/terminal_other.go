//go:build !linux && !darwin

package terminal

import (
	"errors"
	"time"
)

// Attended is false here: approvals are given with `agentkit approve`, and Ctrl-C cancels.
func Attended() bool { return false }

// WatchEscape does nothing here.
func WatchEscape() (restore func()) { return func() {} }

// Discard does nothing here.
func Discard() (typed bool) { return false }

// Read always fails here.
func Read(time.Duration) (Input, error) { return Input{}, errors.ErrUnsupported }
