package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"agentkit/dataflow/graph"
	"agentkit/dataflow/link"
	"agentkit/dataflow/logs"
)

// logRig joins a sender to a receiver by pipes, under synctest.
type logRig struct {
	*LogSender
	receiver *logReceiver
	running  sync.WaitGroup
	serving  atomic.Int32

	mu    sync.Mutex
	lines []logs.Line
	lost  int
	// cut refuses connections. stall delays the hub's next read, and deaf loses its next receipt.
	cut, deaf bool
	stall     time.Duration
}

func newLogRig(t *testing.T) *logRig {
	r := &logRig{LogSender: NewLogSender()}
	r.receiver = &logReceiver{
		record: func(_ string, line logs.Line) bool {
			r.with(func() { r.lines = append(r.lines, line) })
			return true
		},
		note: func(_, message string) {
			n, _ := strconv.Atoi(regexp.MustCompile(`\d+`).FindString(message))
			r.with(func() { r.lost += n })
		},
	}
	r.running.Go(func() { r.run(t.Context(), r.dial) })
	t.Cleanup(r.running.Wait)
	return r
}

func (r *logRig) with(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *logRig) dial(ctx context.Context, _ string) (net.Conn, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cut {
		return nil, errors.New("no route")
	}
	board, hub := net.Pipe()
	r.running.Go(func() {
		r.serving.Add(1)
		defer r.serving.Add(-1)
		r.receiver.serve(ctx, "pi", faultyConn{hub, r})
		_ = hub.Close()
	})
	return board, nil
}

type faultyConn struct {
	net.Conn
	rig *logRig
}

func (c faultyConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	var stall time.Duration
	c.rig.with(func() { stall, c.rig.stall = c.rig.stall, 0 })
	time.Sleep(stall)
	return n, err
}

func (c faultyConn) Write(p []byte) (int, error) {
	var deaf bool
	if c.rig.with(func() { deaf, c.rig.deaf = c.rig.deaf, false }); deaf {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

// say logs on a board whose wall clock is a day ahead.
func (r *logRig) say(node, message string) {
	r.Add(logs.Line{Time: time.Now().Add(24 * time.Hour), Node: node, Level: logs.Info, Message: message})
}

func TestLinesKeepTheirTrueTimeAndComeOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newLogRig(t)
		var said []time.Time
		for _, fault := range []func(){
			func() { r.cut = true }, func() {}, func() { r.cut = false }, func() { r.stall = 10 * time.Second }, func() { r.deaf = true }, func() {},
		} {
			r.with(fault)
			r.say("led", strconv.Itoa(len(said)))
			said = append(said, time.Now())
			time.Sleep(time.Minute)
		}
		r.Flush(t.Context())
		if len(r.lines) != len(said) || r.lost != 0 {
			t.Fatalf("got %v, and %d lost", r.lines, r.lost)
		}
		for i, line := range r.lines {
			if off := line.Time.Sub(said[i]).Abs(); line.Message != strconv.Itoa(i) || off > 100*time.Millisecond {
				t.Errorf("line %d is %q, and %s off", i, line.Message, off)
			}
		}
	})
}

func TestAFloodIsPacedAndCountedAndSparesOtherNodes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const seconds, perSecond, size = 30, 200, 1 << 10
		r := newLogRig(t)
		for range seconds {
			r.say("quiet", "still here")
			for range perSecond {
				r.say("loud", strings.Repeat("x", size))
			}
			time.Sleep(time.Second)
		}
		r.with(func() {
			if most := (seconds*logRate + maxLogBacklog + maxLogFrame) / size; len(r.lines) > most || len(r.lines) < most/2 || r.lost == 0 {
				t.Errorf("the hub took %d lines, where the rate allows %d, and was told of %d lost", len(r.lines), most, r.lost)
			}
		})
		r.Flush(t.Context())
		if said := seconds * (perSecond + 1); len(r.lines)+r.lost != said {
			t.Errorf("of %d lines, %d came and %d were counted lost", said, len(r.lines), r.lost)
		}
		if quiet := slices.DeleteFunc(r.lines, func(l logs.Line) bool { return l.Node != "quiet" }); len(quiet) != seconds {
			t.Errorf("%d of the quiet node's %d lines came", len(quiet), seconds)
		}
	})
}

func TestAStuckTerminalHoldsUpNoConnectionAndLosesNoLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, freed := newLogRig(t), make(chan struct{})
		record := r.receiver.record
		r.receiver.record = func(machine string, line logs.Line) bool {
			<-freed
			return record(machine, line)
		}
		r.say("led", "first")
		time.Sleep(10 * receiptWait)
		r.say("led", "second")
		if r.serving.Load() > 1 {
			t.Errorf("%d connections are being served", r.serving.Load())
		}
		close(freed)
		if r.Flush(t.Context()); len(r.lines) != 2 {
			t.Errorf("got %v", r.lines)
		}
	})
}

func TestOfItsOwnLinesADaemonSendsOnlyErrors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newLogRig(t)
		for _, level := range logs.Levels() {
			r.Add(logs.Line{Node: graph.Core, Level: level})
		}
		if r.Flush(t.Context()); len(r.lines) != 1 || r.lines[0].Level != logs.Error {
			t.Errorf("got %v", r.lines)
		}
	})
}

func TestTheLongestLinesStillCross(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newLogRig(t)
		nearlyFull := strings.Repeat("x", maxLogLine-100)
		for _, message := range []string{nearlyFull, nearlyFull, strings.Repeat("\x00", 64<<10), strings.Repeat("厨", 20<<10)} {
			r.say("led", message)
		}
		r.Flush(t.Context())
		if len(r.lines) != 4 || r.lines[1].Message != nearlyFull || !strings.HasSuffix(r.lines[3].Message, "厨… (the whole line is in the board's own log)") {
			t.Errorf("got %.200v", r.lines)
		}
	})
}

func TestTheBacklogKeepsItsOrderAndItsBound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var backlog logBacklog
		var added, last, left int
		take := func(bytes int) {
			lines, lost := backlog.take(bytes)
			left += len(lines) + int(lost)
			for _, text := range lines {
				n, _ := strconv.Atoi(strings.TrimSpace(string(text)))
				if n <= last {
					t.Fatalf("line %d came after %d", n, last)
				}
				last = n
			}
		}
		for range rapid.IntRange(0, 200).Draw(t, "lines") {
			added++
			backlog.add(rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "node"), fmt.Appendf(nil, "%*d", rapid.IntRange(1, maxLogLine).Draw(t, "size"), added))
			if backlog.size > maxLogBacklog {
				t.Fatalf("it holds %d bytes", backlog.size)
			}
			if rapid.IntRange(0, 30).Draw(t, "take") == 30 {
				take(logBatchSize)
			}
		}
		if take(maxLogBacklog); left != added || len(backlog.byNode) > 0 {
			t.Fatalf("of %d lines, %d were taken or counted", added, left)
		}
	})
}

func FuzzAnyBatchGivesLinesThatCanBeStored(f *testing.F) {
	f.Add(`{"version":1,"boot":"a","number":1,"sent":5,"lines":[{"at":9,"node":"led","level":"info"},{"at":1,"level":"loud"}]}`)
	f.Add(`{"version":1,"boot":"a","sent":9223372036854775807,"lines":[{"level":"warn"},{"at":-9223372036854775808,"level":"warn"}]}`)
	f.Add(`{"version":2,"boot":"a","lines":[{"level":"from the future"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var last time.Time
		receiver := &logReceiver{note: func(string, string) {}, record: func(_ string, line logs.Line) bool {
			if _, err := json.Marshal(line); err != nil || line.Time.Before(last) || line.Time.After(time.Now()) || !line.AtLeast(logs.Stdout) {
				t.Errorf("after %v it took %v: %v", last, line, err)
			}
			last = line.Time
			return true
		}}
		board, hub := net.Pipe()
		go func() {
			receiver.serve(t.Context(), "pi", hub)
			_ = hub.Close()
		}()
		if link.WriteFrame(board, json.RawMessage(text), maxLogFrame) == nil {
			_ = link.ReadFrame(board, new(logReceipt), maxLogFrame) // or the hub hangs up
		}
		_ = board.Close()
	})
}
