package fleet

import (
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"agentkit/dataflow/link"
	"agentkit/dataflow/logs"
)

const (
	// logRate bounds the bytes a second that the hub takes from one machine. A whole backlog may come at once.
	logRate = 64 << 10
	// leastLogCost is what a batch counts for at least, so that busy nodes' lines come together.
	leastLogCost = 4 << 10
	// driftBound is far more than two clocks drift apart: one part in so many.
	driftBound = 1000
	// maxLineAge keeps a clock's nonsense from becoming a date that cannot be stored.
	maxLineAge = 10 * 365 * 24 * time.Hour
)

// logReceiver is the hub's end of the logs service.
type logReceiver struct {
	// record takes a line, if its node is that machine's. note adds to the flow's own log.
	record func(machine string, line logs.Line) bool
	note   func(level, message string)

	mu       sync.Mutex
	machines map[string]*logSource
}

// logSource is what is kept of a machine from one connection to the next.
type logSource struct {
	limit    *rate.Limiter
	mismatch sync.Once

	// busy is held from a batch's arrival until the rate allows the next, and guards the rest.
	busy   sync.Mutex
	boot   string
	number uint64
	// latest is the time of the last line, which the next may not come before.
	latest time.Time
}

func (r *logReceiver) source(machine string) *logSource {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.machines == nil {
		r.machines = map[string]*logSource{}
	}
	if r.machines[machine] == nil {
		r.machines[machine] = &logSource{limit: rate.NewLimiter(logRate, maxLogBacklog)}
	}
	return r.machines[machine]
}

// serve returns when the connection ends. A terminal that is stuck holds up one
// goroutine for each machine, and not that return, for which revoking and closing wait.
func (r *logReceiver) serve(ctx context.Context, machine string, conn net.Conn) {
	source := r.source(machine)
	for transit := (transitTime{}); ; {
		var batch logBatch[logEntry]
		in := &io.LimitedReader{R: conn, N: maxLogBacklog}
		if link.ReadFrame(in, &batch, maxLogFrame) != nil {
			return
		}
		if batch.Version != logsVersion {
			source.mismatch.Do(func() {
				r.note(logs.Warn, fmt.Sprintf("machine %q sends its logs in version %d, and this hub reads version %d; upgrade the older one", machine, batch.Version, logsVersion))
			})
			return
		}
		if !source.busy.TryLock() {
			_, _ = conn.Read(make([]byte, 1)) // with no receipt, the daemon hangs up in a while and sends it again
			return
		}
		now := time.Now()
		sent, cost := now.Add(-transit.of(batch.Sent, now)), max(leastLogCost, int(maxLogBacklog-in.N))
		go func() {
			r.take(machine, source, batch, sent)
			_ = source.limit.WaitN(ctx, cost) // it fails only when the hub closes
			source.busy.Unlock()
			_ = link.WriteFrame(conn, logReceipt{Number: batch.Number}, maxLogFrame) // the next read fails too
		}()
	}
}

// take records a batch's lines with times on the hub's clock, on which it was sent at sent.
func (r *logReceiver) take(machine string, source *logSource, batch logBatch[logEntry], sent time.Time) {
	if batch.Boot == source.boot && batch.Number <= source.number {
		return
	}
	source.boot, source.number = batch.Boot, batch.Number
	if batch.Lost > 0 {
		r.note(logs.Warn, fmt.Sprintf("machine %q: %d log lines did not reach the hub; `agentkit logs` on that machine has them", machine, batch.Lost))
	}
	for _, entry := range batch.Lines {
		if at := sent.Add(-min(max(0, batch.Sent-entry.At), maxLineAge)); at.After(source.latest) {
			source.latest = at
		}
		if slices.Contains(logs.Levels(), entry.Level) {
			r.record(machine, logs.Line{Time: source.latest, Node: entry.Node, Level: entry.Level, Message: entry.Message, Fields: entry.Fields})
		}
	}
}

// transitTime works out how long a batch was held up on its way, by comparing it with the
// quickest on the same connection. It needs only each side's monotonic clock.
type transitTime struct {
	// sent and arrived are those of the last batch, and held is its result.
	sent, held time.Duration
	arrived    time.Time
}

func (t *transitTime) of(sent time.Duration, arrived time.Time) time.Duration {
	if !t.arrived.IsZero() {
		passed := arrived.Sub(t.arrived)
		t.held = min(max(0, t.held+passed-passed/driftBound-(sent-t.sent)), maxLineAge)
	}
	t.sent, t.arrived = sent, arrived
	return t.held
}
