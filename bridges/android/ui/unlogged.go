package ui

import (
	"context"
	"strings"

	"agentkit/bridges/android/link"
)

// stdinLevel is the first API level at which a command's input does not go through a file on the phone.
const stdinLevel = 24

// unlogged sends a command as the shell's input. Newer phones write each line that adb asks
// for into their log, from where logcat would give a typed password to anyone.
type unlogged struct{ link.Link }

// Run takes a line with no line break. One that arrives cut short is not run.
func (u unlogged) Run(ctx context.Context, c link.Command) (int, error) {
	c.Line, c.Stdin = `IFS= read -r line && eval "$line"`, strings.NewReader(c.Line+"\n")
	return u.Link.Run(ctx, c)
}

// textLink returns the link for the commands that hold a text.
func (s *Screen) textLink(ctx context.Context) (link.Link, error) {
	api, err := s.level(ctx)
	if api < stdinLevel {
		return s.link, err
	}
	return unlogged{s.link}, nil
}
