package link

import "sync"

const (
	// floodSize is more than a paced wire ever has on the way. A subject with more than
	// this waiting is a flood: a tap of an output that is faster than the link.
	floodSize = 512 << 10
	// maxLane bounds each of a backlog's two lanes, in bytes.
	maxLane = 8 << 20
	// unitOverhead is what a waiting unit costs beyond its bytes.
	unitOverhead = 64
)

// backlog holds what waits for a link. The server would hold it without bound, and make
// a command wait behind all of it. Here everything keeps its order, but for floods: they wait
// until nothing else does, and lose what their lane has no room for.
type backlog struct {
	stirred chan struct{}

	mu             sync.Mutex
	normal, floods lane
	closed         bool
}

type lane struct {
	units     []unit
	size      int
	bySubject map[string]int
}

func newBacklog() *backlog {
	return &backlog{stirred: make(chan struct{}, 1), normal: lane{bySubject: map[string]int{}}, floods: lane{bySubject: map[string]int{}}}
}

// add reports false if the link must end, because something that may not be lost has no room.
func (b *backlog) add(u unit) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	defer b.stir()
	to := &b.normal
	if u.subject != nil && (b.floods.bySubject[string(u.subject)] > 0 || b.normal.bySubject[string(u.subject)] > floodSize) {
		to = &b.floods
	}
	if to.size > maxLane && u.subject != nil {
		return true
	}
	to.units = append(to.units, u)
	to.count(u, 1)
	return to.size <= 2*maxLane
}

// take returns the next unit's bytes, or nil, and whether more may come.
func (b *backlog) take() (data []byte, open bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	from := &b.normal
	if len(from.units) == 0 && !b.closed {
		from = &b.floods
	}
	if len(from.units) == 0 {
		return nil, !b.closed
	}
	u := from.units[0]
	from.units[0], from.units = unit{}, from.units[1:]
	from.count(u, -1)
	return u.data, true
}

func (b *backlog) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.stir()
}

func (b *backlog) stir() {
	select {
	case b.stirred <- struct{}{}:
	default:
	}
}

func (l *lane) count(u unit, sign int) {
	size, subject := sign*(len(u.data)+unitOverhead), string(u.subject)
	l.size += size
	if l.bySubject[subject] += size; l.bySubject[subject] == 0 {
		delete(l.bySubject, subject)
	}
}
