//go:build linux || darwin

package terminal

import (
	"io"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	stdin  = 0
	escape = 0x1b
	// sequenceWait tells the Esc key from an arrow key, which sends Esc and more.
	sequenceWait = 40 * time.Millisecond
)

// Attended reports whether standard input is a terminal that this process may
// read. A background job that tried would be stopped, and its flow with it.
func Attended() bool {
	group, err := unix.IoctlGetInt(stdin, unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

// WatchEscape makes Esc end a read as Enter does, and leaves line editing to the kernel.
func WatchEscape() (restore func()) {
	saved, err := unix.IoctlGetTermios(stdin, getTermios)
	if err != nil || !Attended() {
		return func() {}
	}
	changed := *saved
	changed.Cc[unix.VEOL] = escape
	_ = unix.IoctlSetTermios(stdin, setTermios, &changed) // without it, Ctrl-C still cancels
	return func() {
		if Attended() {
			_ = unix.IoctlSetTermios(stdin, setTermios, saved)
		}
	}
}

// Discard drops what was typed ahead, which must not answer a question not yet seen.
// It reports whether there was any.
func Discard() (typed bool) {
	saved, err := unix.IoctlGetTermios(stdin, getTermios)
	if err != nil || !Attended() {
		return false
	}
	raw := *saved
	raw.Lflag &^= unix.ICANON
	raw.Cc[unix.VMIN], raw.Cc[unix.VTIME] = 0, 0
	if unix.IoctlSetTermios(stdin, setTermios, &raw) != nil {
		return false
	}
	for buffer := make([]byte, 4096); ; typed = true {
		if n, _ := unix.Read(stdin, buffer); n <= 0 {
			break
		}
	}
	_ = unix.IoctlSetTermios(stdin, setTermios, saved)
	return typed
}

// Read waits so long for the user. Its error means that no input will ever come.
func Read(wait time.Duration) (Input, error) {
	if !Attended() {
		time.Sleep(wait)
		return Input{}, nil
	}
	if ready, _ := unix.Poll([]unix.PollFd{{Fd: stdin, Events: unix.POLLIN}}, int(wait.Milliseconds())); ready <= 0 || !Attended() {
		return Input{}, nil
	}
	buffer := make([]byte, 4096)
	n, err := unix.Read(stdin, buffer)
	switch {
	case n <= 0:
		if err == nil {
			err = io.EOF
		}
		return Input{}, err
	case buffer[n-1] == escape:
		time.Sleep(sequenceWait)
		return Input{Escape: !Discard()}, nil
	}
	return Input{Line: strings.TrimSpace(string(buffer[:n])), Entered: true}, nil
}
