package serial

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	reopenInterval = 250 * time.Millisecond
	readSize       = 1024
	// backlog is how many reads wait for a slow taker before the newest are dropped.
	backlog = 1024
)

// ErrNotSent is in the error of a write or request of which no byte went out.
var ErrNotSent = errors.New("nothing was sent")

// Options describes a [Link].
type Options struct {
	// Name is the port's name in errors.
	Name     string
	Settings Settings
	Open     func() (Port, error)
	// Ending ends each line that is written. Without one, the link is binary.
	Ending string
	// BootTime is how long after each opening nothing is written.
	BootTime time.Duration
	// Changed learns each new reason why the port is not open, and nil when it is open again.
	Changed func(error)
}

// Link is a port that is kept open. It is safe for concurrent use.
type Link struct {
	options  Options
	received chan []Message
	stop     context.CancelFunc
	done     chan struct{}
	// writing and asking are locks that can be waited for with a context.
	writing, asking chan struct{}
	// torn means that the last write stopped part way. It belongs to the holder of writing.
	torn bool

	mu        sync.Mutex
	port      Port
	down      error // why port is nil
	bootedAt  time.Time
	interrupt context.CancelCauseFunc // ends the latest write
	lines     splitter
	reads     uint64
	dropped   int
	awaited   []*awaited // oldest first
}

// Connect tries the port once and, if it opens, waits for the device to boot.
// Either way, the link goes on opening the port whenever it is not open.
func Connect(ctx context.Context, options Options) *Link {
	l := &Link{
		options: options, received: make(chan []Message, backlog), done: make(chan struct{}),
		writing: make(chan struct{}, 1), asking: make(chan struct{}, 1),
	}
	port := l.open()
	// The link outlasts ctx, since the last write is made as its owner ends.
	lasting, stop := context.WithCancel(context.WithoutCancel(ctx))
	l.stop = stop
	go l.keep(lasting, port)
	if port != nil {
		_ = sleep(ctx, options.BootTime) // a write says so if this was cut short
	}
	return l
}

// Receive waits for what comes in next. Dropped counts the messages that were lost
// since the last call because it was not called often enough: a port cannot be slowed.
func (l *Link) Receive(ctx context.Context) (messages []Message, dropped int, err error) {
	select {
	case messages = <-l.received:
	case <-ctx.Done():
		return nil, 0, context.Cause(ctx)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	dropped, l.dropped = l.dropped, 0
	return messages, dropped, nil
}

// Close closes the port for good.
func (l *Link) Close() error {
	l.stop()
	<-l.done
	return nil
}

func (l *Link) keep(ctx context.Context, port Port) {
	defer close(l.done)
	for {
		if port != nil {
			l.read(ctx, port)
		}
		if sleep(ctx, reopenInterval) != nil {
			return
		}
		port = l.open()
	}
}

func (l *Link) open() Port {
	port, err := l.options.Open()
	l.become(port, err)
	return port
}

// become starts afresh on a port, or on none. Half a line from before is not kept.
func (l *Link) become(port Port, down error) {
	l.mu.Lock()
	changed := fmt.Sprint(down) != fmt.Sprint(l.down)
	l.port, l.down, l.bootedAt, l.lines = port, down, time.Now().Add(l.options.BootTime), splitter{}
	for _, a := range l.awaited {
		a.finish(down)
	}
	l.awaited = nil
	l.mu.Unlock()
	if changed {
		l.options.Changed(down)
	}
}

// read closes the port as soon as it fails. While it is open, a replugged adapter
// would be given another name.
func (l *Link) read(ctx context.Context, port Port) {
	defer context.AfterFunc(ctx, func() { _ = port.Close() })()
	buffer := make([]byte, readSize)
	for {
		n, err := port.Read(buffer)
		if n > 0 {
			l.take(buffer[:n])
		}
		if err == nil {
			continue
		}
		_ = port.Close()
		if ctx.Err() == nil { // closing gives the same error as unplugging
			l.become(nil, fmt.Errorf("serial port %s was unplugged or failed (%w)", l.options.Name, err))
		}
		return
	}
}

func (l *Link) take(data []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reads++
	messages := []Message{{Data: string(data)}}
	if l.options.Ending != "" {
		messages = l.lines.feed(data)
	}
	for _, message := range messages {
		l.answer(message)
	}
	l.queue(messages)
}

func (l *Link) queue(messages []Message) {
	if len(messages) == 0 {
		return
	}
	select {
	case l.received <- messages:
	default:
		l.dropped += len(messages)
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
