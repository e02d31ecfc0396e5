package serial

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"
)

const (
	// minLateness is the least time for which a reply that did not come is still expected.
	minLateness = 3 * time.Second
	// promptPause is the silence after which an unfinished line counts as a prompt.
	promptPause = 100 * time.Millisecond
)

// Request is a command that has a reply.
type Request struct {
	Data string
	// Match picks the reply on a link of lines. Without it, the next line is the reply.
	Match *regexp.Regexp
	// Length is the size of the reply on a binary link.
	Length  int
	Timeout time.Duration
}

// awaited is a request that was sent. It stays for a while after its caller has
// given up, to take its late reply out of the way of the next.
type awaited struct {
	Request
	expires time.Time // zero while its caller waits
	reply   string
	err     error
	done    chan struct{}
}

func (a *awaited) finish(err error) {
	a.err = err
	close(a.done)
}

// Request sends a command and waits for its reply. Requests take turns. Nothing
// that began to arrive before the command was sent is its reply.
func (l *Link) Request(ctx context.Context, request Request) (string, error) {
	select {
	case l.asking <- struct{}{}:
		defer func() { <-l.asking }()
	case <-ctx.Done():
		return "", fmt.Errorf("%w: %w", ErrNotSent, context.Cause(ctx))
	}
	l.outwaitLateReplies(ctx, request)
	l.endPrompt(ctx)

	a := &awaited{Request: request, done: make(chan struct{})}
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		a.expires = time.Now().Add(max(minLateness, request.Timeout))
	}()
	err := l.write(ctx, request.Data, func() {
		l.lines.early = l.lines.midLine()
		l.awaited = append(l.awaited, a)
	})
	if err != nil {
		return "", err
	}
	select {
	case <-a.done:
		return a.reply, a.err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case <-time.After(request.Timeout):
		return "", l.unanswered(a)
	}
}

func (l *Link) unanswered(a *awaited) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	what := "no reply"
	switch {
	case a.Match != nil:
		what = fmt.Sprintf("no line that matches %#q", a.Match)
	case a.reply != "" && len(a.reply) < a.Length:
		what = fmt.Sprintf("only %d of %d bytes", len(a.reply), a.Length)
	}
	return fmt.Errorf("serial port %s gave %s within %s of the request; check the baud rate, the wiring and what the device expects",
		l.options.Name, what, a.Timeout)
}

// outwaitLateReplies waits for the replies that could not be told from the one to next.
func (l *Link) outwaitLateReplies(ctx context.Context, next Request) {
	l.mu.Lock()
	l.forgetExpired()
	late := slices.Clone(l.awaited)
	l.mu.Unlock()
	for _, a := range late {
		if a.Match != nil && next.Match != nil && a.Match.String() != next.Match.String() {
			continue
		}
		select {
		case <-a.done:
		case <-time.After(time.Until(a.expires)):
		case <-ctx.Done():
		}
	}
}

func (l *Link) forgetExpired() {
	l.awaited = slices.DeleteFunc(l.awaited, func(a *awaited) bool { return !a.expires.IsZero() && !time.Now().Before(a.expires) })
}

// endPrompt ends a line that the device has left unfinished, such as a prompt or
// noise from its boot, which would otherwise become the start of the reply.
func (l *Link) endPrompt(ctx context.Context) {
	l.mu.Lock()
	midLine, reads := l.lines.midLine(), l.reads
	l.mu.Unlock()
	if !midLine || sleep(ctx, promptPause) != nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.reads == reads {
		l.queue(l.lines.end())
	}
}

// answer gives a message to the oldest request that it fits.
func (l *Link) answer(message Message) {
	l.forgetExpired()
	for i, a := range l.awaited {
		if message.early && i == len(l.awaited)-1 || a.Match != nil && !a.Match.MatchString(message.Data) {
			continue
		}
		if a.reply += message.Data; len(a.reply) < a.Length {
			return
		}
		if a.Length > 0 {
			a.reply = a.reply[:a.Length]
		}
		var err error
		if message.Cut {
			err = fmt.Errorf("the reply on serial port %s is longer than %d bytes", l.options.Name, MaxLine)
		}
		a.finish(err)
		l.awaited = slices.Delete(l.awaited, i, i+1)
		return
	}
}
