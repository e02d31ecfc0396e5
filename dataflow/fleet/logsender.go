package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net"
	"sync"
	"time"

	"agentkit/dataflow/graph"
	"agentkit/dataflow/link"
	"agentkit/dataflow/logs"
)

const (
	logsVersion = 1
	// logBatchSize is about all that logs ever have on the link, since a batch waits for the last one's receipt.
	logBatchSize = 16 << 10
	maxLogFrame  = logBatchSize + 2*maxLogLine
	// receiptWait ends a connection that has died in silence.
	receiptWait = 15 * time.Second
	// lossInterval is how often a lasting flood's losses are told.
	lossInterval = 10 * time.Second
)

// logBatch is what a daemon sends to the logs service. Its lines are of [logEntry].
type logBatch[Line any] struct {
	Version int `json:"version"`
	// Boot and Number let the hub skip a batch whose receipt was lost.
	Boot   string `json:"boot"`
	Number uint64 `json:"number"`
	// Sent is on the clock of the lines.
	Sent  time.Duration `json:"sent"`
	Lines []Line        `json:"lines"`
	Lost  uint64        `json:"lost,omitempty"`
}

// logReceipt is the hub's answer to a batch.
type logReceipt struct {
	Number uint64 `json:"number"`
}

// LogSender brings a daemon's log lines to the hub, and keeps a bounded number while it cannot.
type LogSender struct {
	began   time.Time
	stirred chan struct{}

	mu      sync.Mutex
	backlog logBacklog
	// batch is sent until the hub confirms it, and then has no lines.
	batch  logBatch[json.RawMessage]
	untold uint64
	told   time.Time
	// idle is closed while nothing waits.
	idle chan struct{}
}

// NewLogSender returns a sender that keeps lines until an [Uplink] has a hub for them.
func NewLogSender() *LogSender {
	s := &LogSender{began: time.Now(), told: time.Now(), stirred: make(chan struct{}, 1), idle: make(chan struct{})}
	s.batch.Version, s.batch.Boot = logsVersion, rand.Text()
	close(s.idle)
	return s
}

// Add queues a node's line, or an error of the daemon's own. It never waits for the link.
func (s *LogSender) Add(line logs.Line) {
	if line.Node == graph.Core && !line.AtLeast(logs.Error) {
		return // the hub has its own account of halts and losses, which every machine would repeat
	}
	text := encodeLine(line, time.Since(s.began))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isIdle() {
		s.idle = make(chan struct{})
	}
	s.backlog.add(line.Node, text)
	select {
	case s.stirred <- struct{}{}:
	default:
	}
}

func (s *LogSender) isIdle() bool { return s.backlog.size == 0 && len(s.batch.Lines) == 0 }

// Flush returns when the hub has every line, or ctx ends.
func (s *LogSender) Flush(ctx context.Context) {
	s.mu.Lock()
	idle := s.idle
	s.mu.Unlock()
	select {
	case <-idle:
	case <-ctx.Done():
	}
}

// run sends until ctx ends. It may then be called again.
func (s *LogSender) run(ctx context.Context, dial func(ctx context.Context, service string) (net.Conn, error)) {
	for s.await(ctx) {
		conn, err := dial(ctx, link.Logs)
		if err == nil {
			err = s.sendOn(ctx, conn)
		}
		select {
		case <-time.After(link.RetryAfter(err)):
		case <-ctx.Done():
		}
	}
}

func (s *LogSender) sendOn(ctx context.Context, conn net.Conn) error {
	hangUp := func() { _ = conn.Close() } // what counts has been confirmed
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	for s.await(ctx) {
		var receipt logReceipt
		err := conn.SetDeadline(time.Now().Add(receiptWait))
		if err == nil {
			err = link.WriteFrame(conn, s.next(), maxLogFrame)
		}
		if err == nil {
			err = link.ReadFrame(conn, &receipt, maxLogFrame)
		}
		if err != nil {
			return err
		}
		s.confirm(receipt)
	}
	return nil
}

// await returns true when there is something to send, and false when ctx ends.
func (s *LogSender) await(ctx context.Context) bool {
	for ctx.Err() == nil {
		s.mu.Lock()
		idle := s.isIdle()
		s.mu.Unlock()
		if !idle {
			return true
		}
		select {
		case <-s.stirred:
		case <-ctx.Done():
		}
	}
	return false
}

func (s *LogSender) next() logBatch[json.RawMessage] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.batch.Lines) == 0 {
		lines, lost := s.backlog.take(logBatchSize)
		s.batch.Number, s.batch.Lines, s.batch.Lost, s.untold = s.batch.Number+1, lines, 0, s.untold+lost
		if s.untold > 0 && (s.backlog.size == 0 || time.Since(s.told) >= lossInterval) {
			s.batch.Lost, s.untold, s.told = s.untold, 0, time.Now()
		}
	}
	s.batch.Sent = time.Since(s.began)
	return s.batch
}

func (s *LogSender) confirm(receipt logReceipt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if receipt.Number != s.batch.Number {
		return
	}
	if s.batch.Lines = nil; s.isIdle() {
		close(s.idle)
	}
}
