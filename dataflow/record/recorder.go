package record

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"syscall"
	"time"

	pb "agentkit/proto/agentkit/v1"
)

const (
	// maxQueued bounds the bytes that wait for the disk: a second of a camera.
	maxQueued = 128 << 20
	// Messages of up to smallEntry bytes have an eighth more, so that frames cannot crowd them out.
	smallEntry = 64 << 10
	// entryCost is about the memory of a message without its payload and metadata.
	entryCost = 512
	// writeInterval is also the least time for which an entry waits for any that were sent before it.
	writeInterval = 100 * time.Millisecond
	syncInterval  = time.Second
)

// Disk is where a recording goes.
type Disk interface {
	io.WriteCloser
	Sync() error
}

// Recorder writes what taps hear, and never makes them wait for the disk.
type Recorder struct {
	disk    Disk
	room    int
	out     *writer
	summary *Summary
	// closing ends the goroutines. Failed is closed, and err set, at the disk's first error.
	closing, failed chan struct{}
	goroutines      sync.WaitGroup
	failing         sync.Once
	err             error
	// answers has a token when a sender has been heard after the end.
	answers chan struct{}

	mu     sync.Mutex
	clock  clock
	tracks []*track
	queue  []Entry
	queued int
	// ripe is how many entries of the queue have waited for a whole writeInterval.
	ripe int
	// until is the end of the recording, once that is set.
	until          time.Duration
	asking, closed bool
}

// NewRecorder writes the start of a recording. The recorder owns the disk, also after an error.
func NewRecorder(disk Disk, start Start) (*Recorder, error) {
	r := &Recorder{
		disk: disk, room: maxQueued, out: newWriter(disk), summary: newSummary(), clock: newClock(), until: forever,
		closing: make(chan struct{}), failed: make(chan struct{}), answers: make(chan struct{}, 1),
	}
	start.Began = r.clock.start.UTC()
	if r.write([]Entry{{Start: &start}}); r.err != nil {
		return nil, errors.Join(r.err, disk.Close())
	}
	r.every(writeInterval, func() { r.write(r.take(false)) })
	r.every(syncInterval, r.sync)
	return r, nil
}

func (r *Recorder) every(period time.Duration, work func()) {
	r.goroutines.Go(func() {
		for tick := time.Tick(period); ; {
			select {
			case <-tick:
				work()
			case <-r.closing:
				return
			}
		}
	})
}

// Track adds an output, and returns the handler for its messages and probes.
// The clock of a remote sender is not trusted, so its messages are timed on arrival.
func (r *Recorder) Track(source string, joined Joined, remote bool) func(*pb.Envelope) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := &track{source: source, joined: joined, remote: remote, at: r.clock.now()}
	r.tracks = append(r.tracks, t)
	r.add(Entry{At: t.at, Source: source})
	if joined == After {
		r.add(Entry{At: t.at, Source: source, Gap: &Gap{Reason: Late}})
	}
	return func(e *pb.Envelope) { r.hear(t, e) }
}

func (r *Recorder) hear(t *track, e *pb.Envelope) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed || t.answered {
		return
	}
	at := r.clock.now()
	if !t.remote && !e.GetProbe() {
		at = r.clock.sent(e.GetTimeUnixNano())
	}
	t.follow(e)
	message := Entry{At: max(t.at, at), Source: t.source, Message: e}
	switch cost := message.cost(); {
	case e.GetProbe() && !r.asking:
		if r.hasRoom(0) && slices.ContainsFunc(t.gaps, func(g Gap) bool { return g.Reason == Late }) {
			r.addGaps(t, t.at)
		}
	case e.GetProbe(), at > r.until && e.GetSequence() != 0:
		t.answered = true
		select {
		case r.answers <- struct{}{}:
		default:
		}
	case at > r.until:
	case !r.hasRoom(cost):
		t.miss(Overflow, 1)
	default:
		r.addGaps(t, message.At)
		r.add(message)
	}
}

func (e Entry) cost() int {
	cost := entryCost + len(e.Message.GetPayload())
	for key, text := range e.Message.GetMetadata() {
		cost += len(key) + len(text)
	}
	return cost
}

// hasRoom lets one message of any size into a queue that holds little else.
func (r *Recorder) hasRoom(cost int) bool {
	reserve := r.room / 8
	if cost <= smallEntry {
		return r.queued+cost <= r.room+reserve
	}
	return r.queued+cost <= r.room || r.queued < reserve
}

func (r *Recorder) add(e Entry) {
	r.queue, r.queued = append(r.queue, e), r.queued+e.cost()
}

func (r *Recorder) addGaps(t *track, at time.Duration) {
	for _, gap := range t.gaps {
		r.add(Entry{At: at, Source: t.source, Gap: &gap})
	}
	t.gaps, t.at = nil, at
}

// Note records what an input of the flow has dropped.
func (r *Recorder) Note(drops Drops) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.add(Entry{At: min(r.clock.now(), r.until), Drops: &drops})
}

// take returns, in order of time, the entries that are ripe and those that were sent before them.
func (r *Recorder) take(all bool) []Entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	if all {
		r.ripe = len(r.queue)
	}
	latest := time.Duration(-1)
	for _, e := range r.queue[:r.ripe] {
		latest = max(latest, e.At)
	}
	var taken, rest []Entry
	for _, e := range r.queue {
		if e.At <= latest {
			taken = append(taken, e)
		} else {
			rest = append(rest, e)
		}
	}
	r.queue, r.ripe = rest, len(rest)
	return taken
}

func (r *Recorder) write(entries []Entry) {
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.At, b.At) })
	for i, e := range entries {
		e.At = max(e.At, r.summary.length)
		r.fail(r.out.write(e))
		r.summary.add(e)
		entries[i] = Entry{}
		r.mu.Lock()
		r.queued = max(0, r.queued-e.cost())
		r.mu.Unlock()
	}
	r.fail(r.out.out.Flush())
}

func (r *Recorder) sync() {
	// A pipe or a device cannot be synced, and need not be.
	if err := r.disk.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		r.fail(err)
	}
}

func (r *Recorder) fail(err error) {
	if err == nil {
		return
	}
	r.failing.Do(func() {
		if r.err = err; errors.Is(err, syscall.ENOSPC) {
			r.err = fmt.Errorf("the disk is full: %w", err)
		}
		close(r.failed)
	})
}

// unsettle notes that the taps were deaf for a time, in which any sender may have said its last.
func (r *Recorder) unsettle() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range r.tracks {
		t.settled, t.wasDeaf = false, true
	}
}

// Stop makes now the end of the recording. Messages that were sent before it are still taken.
func (r *Recorder) Stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.until = r.clock.now()
}

// unconfirmed takes each probe from now on as its sender's last word, and lists the outputs that have yet to give that.
func (r *Recorder) unconfirmed(over func(source string) bool) (sources []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.asking = true
	for _, t := range r.tracks {
		if !t.confirmed(over(t.source)) {
			sources = append(sources, t.source)
		}
	}
	return sources
}

// Close ends the recording. Over says which senders the flow has reported to have ended.
// After an error of the disk the file is cut short, and there is no summary.
func (r *Recorder) Close(end End, over func(source string) bool) (*Summary, error) {
	r.mu.Lock()
	r.closed = true
	at := min(r.clock.now(), r.until)
	for _, t := range r.tracks {
		if !t.confirmed(over(t.source)) {
			t.miss(Unconfirmed, 0)
		}
		r.addGaps(t, max(at, t.at))
	}
	r.mu.Unlock()
	close(r.closing)
	r.goroutines.Wait()
	r.write(r.take(true))
	r.write([]Entry{{At: at, End: &end}})
	r.sync()
	if r.fail(r.disk.Close()); r.err != nil {
		return nil, r.err
	}
	return r.summary, nil
}
