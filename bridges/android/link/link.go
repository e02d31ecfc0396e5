// Package link is the way to a phone: its shell, its files and its ports. The adb
// server offers one, and so do the phone's own shell and the simulated phone.
package link

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
)

// Link reaches one phone, and is safe for concurrent use.
//
// After an [Unreachable] error the phone has received nothing. After any other error
// it may have done what was asked, so a Link never sends anything a second time.
type Link interface {
	// Run gives a command to the phone's shell and returns its exit status. The end of
	// ctx hangs up on the command.
	Run(ctx context.Context, c Command) (status int, err error)
	// Push writes a file on the phone, and makes the folders that it needs.
	Push(ctx context.Context, path string, mode fs.FileMode, content io.Reader) error
	// Pull reads a file of the phone.
	Pull(ctx context.Context, path string, content io.Writer) error
	// Dial connects to a TCP port on the phone's own loopback.
	Dial(ctx context.Context, port int) (net.Conn, error)
}

// Command is one line for the shell. A stream that is nil is empty, or is discarded.
// A stream that fails hangs up on the command. Nothing is written after Run returns, but
// Run does not wait for a Read of Stdin that is still blocked.
type Command struct {
	// Line is run as it stands. Make it with [Quote].
	Line           string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Unreachable is an error after which nothing was sent to the phone. Its text says
// what state the phone is in, and what to do.
type Unreachable struct{ Message string }

func (u *Unreachable) Error() string { return u.Message }

// Rejected is a definite no: from the phone about a file or a port, or from a Link
// about a command that is too long to send.
type Rejected struct{ Message string }

func (r *Rejected) Error() string { return r.Message }

// IsUnreachable reports whether err is an [Unreachable].
func IsUnreachable(err error) bool {
	_, ok := errors.AsType[*Unreachable](err)
	return ok
}
