// Package android does with a phone what needs no look at its screen: apps, links,
// keys, logs, recordings and files. Package ui works the screen.
//
// A method that fails with a [uitree.Refusal] has changed nothing. After any other
// error, a method that changes something may have done so.
package android

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"agentkit/bridges/android/link"
	"agentkit/bridges/uitree"
)

const (
	// scratch is the one folder that the shell can write and the package manager can read.
	scratch = "/data/local/tmp/"
	// tidyTime is how long the removal of a scratch file goes on after its caller has given up.
	tidyTime  = 2 * time.Second
	pollEvery = 100 * time.Millisecond
	maxQuoted = 400

	// The first versions with "cmd", and with a ps that needs -A.
	apiCmd, apiToyboxPS = 24, 26
)

// Phone is safe for concurrent use.
type Phone struct {
	link link.Link
	api  atomic.Int64
}

// New sends nothing.
func New(l link.Link) *Phone { return &Phone{link: l} }

// ask runs a line that changes nothing, so that its every failure is a refusal.
func (p *Phone) ask(ctx context.Context, line string) (link.Output, error) {
	out, err := link.CaptureLine(ctx, p.link, line)
	return out, harmless(err)
}

// tell runs a program that changes something.
func (p *Phone) tell(ctx context.Context, words ...string) (link.Output, error) {
	out, err := link.Capture(ctx, p.link, words...)
	return out, classify(err)
}

// tidy removes a scratch file, if the phone is still there.
func (p *Phone) tidy(ctx context.Context, path string) error {
	ctx, cancel := linger(ctx)
	defer cancel()
	_, err := p.tell(ctx, "rm", "-f", path)
	return err
}

// linger returns a context that ends tidyTime after ctx.
func linger(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(tidyTime, cancel) })
	return later, func() {
		stop()
		cancel()
	}
}

// classify makes a refusal of a link's error after which nothing was done.
func classify(err error) error {
	if link.IsUnreachable(err) {
		return uitree.Refuse(uitree.Unavailable, "%v", err)
	}
	if _, rejected := errors.AsType[*link.Rejected](err); rejected {
		return uitree.Refuse(uitree.Declined, "%v", err)
	}
	return err
}

// harmless makes a refusal of any error, for a step that changes nothing.
func harmless(err error) error {
	err = classify(err)
	if _, refused := errors.AsType[*uitree.Refusal](err); err == nil || refused {
		return err
	}
	return uitree.Refuse(uitree.Unavailable, "the phone did not answer: %v", err)
}

// complaint returns why one of Android's tools failed, or "". They often do with status 0.
func complaint(out link.Output) string {
	for line := range strings.Lines(out.Text()) {
		line = strings.TrimSpace(line)
		for _, start := range [...]string{"Error:", "Failure", "java.", "android.", "Security exception:", "** ", "cmd: "} {
			if strings.HasPrefix(line, start) && (start != "java." && start != "android." || strings.Contains(line, "Exception")) {
				return clip(line)
			}
		}
	}
	if out.Status != 0 {
		return said(out)
	}
	return ""
}

// said returns a tool's output for a message.
func said(out link.Output) string {
	if text := strings.Join(strings.Fields(out.Text()), " "); text != "" {
		return clip(text)
	}
	return "it gives no reason"
}

func clip(text string) string {
	if len(text) > maxQuoted {
		text = text[:maxQuoted] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

// pause waits between two polls, and reports whether ctx still lasts.
func pause(ctx context.Context) bool {
	select {
	case <-time.After(pollEvery):
		return true
	case <-ctx.Done():
		return false
	}
}
