package ui

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"agentkit/bridges/android/link"
	"agentkit/bridges/uitree"
)

// gesture is the commands of one method, and knows whether any may have reached the phone.
type gesture struct {
	*Screen
	sent bool
}

// midway is an error after a part of a gesture was sent. It wraps nothing, so that no refusal shows through.
type midway string

func (m midway) Error() string { return string(m) }

// Midway tells the actions that the outcome is unknown.
func (midway) Midway() {}

// perform runs the steps of a gesture, and lets only an error from before the first
// command be a refusal. One that is [uitree.Declined] passes, since nothing tries again after it.
func (s *Screen) perform(ctx context.Context, steps func(*gesture) error) error {
	_ = s.restoreKeyboard(ctx) // if the phone was lost while typing; Close reports a failure
	g := &gesture{Screen: s}
	err := steps(g)
	refusal, refused := errors.AsType[*uitree.Refusal](err)
	switch _, cut := errors.AsType[midway](err); {
	case err == nil, cut, refused && (!g.sent || refusal.Cause == uitree.Declined):
		return err
	case g.sent:
		return midway("the gesture was begun, but its outcome is not known: " + err.Error())
	}
	return uitree.Refuse(uitree.Unavailable, "%v", err)
}

// send runs a line that changes the screen, once.
func (g *gesture) send(ctx context.Context, l link.Link, line string) (link.Output, error) {
	if ctx.Err() != nil {
		return link.Output{}, context.Cause(ctx)
	}
	out, err := link.CaptureLine(ctx, l, line)
	if _, rejected := errors.AsType[*link.Rejected](err); rejected || link.IsUnreachable(err) {
		return out, err
	}
	g.sent = true
	g.mu.Lock()
	defer g.mu.Unlock()
	g.acted, g.unsettled = time.Now(), true
	g.watchers.Signal()
	return out, err
}

// input sends a line of "input" commands.
func (g *gesture) input(ctx context.Context, line string) error {
	return injected(g.send(ctx, g.link, line))
}

// injected does not repeat what "input" printed, which may hold the text.
func injected(out link.Output, err error) error {
	switch text := out.Text(); {
	case err != nil:
		return err
	case strings.Contains(text, "INJECT_EVENTS"):
		return uitree.Refuse(uitree.Declined, `the phone does not let adb touch it; in its developer options, switch on "USB debugging (Security settings)" or the like`)
	case out.Status != 0 || strings.Contains(text, "Exception") || strings.Contains(text, "Error:") || strings.Contains(text, "Usage:"):
		return fmt.Errorf(`the phone's "input" command failed, with status %d`, out.Status)
	}
	return nil
}

func inputLine(verb string, numbers ...int) string {
	words := []string{"input", verb}
	for _, n := range numbers {
		words = append(words, strconv.Itoa(n))
	}
	return link.Quote(words...)
}
