package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"agentkit/bench/internal/gauge"
)

// send is where a message is made.
type send string

const (
	// A copied message is in the sender's own memory when the clock starts.
	copied send = "copied"
	// A borrowed one has just been written into a buffer that the SDK lent.
	borrowed send = "borrowed"
)

const (
	// pace leaves every process asleep again before the next timed message.
	pace = time.Millisecond
	// A mark that has not come after markWait may have been dropped, and is sent again.
	markWait = 250 * time.Millisecond
	// A flow has done its work when it uses under a quarter of a core for lull. One that never does gets mostLulls.
	lull, mostLulls = 3 * time.Millisecond, 500
)

// order asks the sender for messages: for length, with a pause before each, or else one mark.
type order struct {
	size          int
	send          send
	pause, length time.Duration
	mark          int
}

// outcome is what came of one turn.
type outcome struct {
	sent, handled float64
	// took runs from the first send to the last receipt, and cpu is what all processes used.
	took, cpu time.Duration
	// micros holds one-way latencies, but for the first message, which finds the flow cold.
	micros []float64
}

// report is the receiver's answer to a mark.
type report struct {
	// now is when the mark came, and last when the message before it did.
	now, last time.Duration
	// address is where the mark's bytes lay.
	address, handled, bytes uint64
	ages                    []uint64
}

func (f *flow) tell(o order) (sent uint64, began time.Duration, err error) {
	if err := f.sender.greet(); err != nil {
		return 0, 0, err
	}
	lend := 0
	if o.send == borrowed {
		lend = 1
	}
	if _, err := fmt.Fprintln(f.sender.conn, o.size, lend, int64(o.pause), int64(o.length), o.mark); err != nil {
		return 0, 0, err
	}
	answer, err := f.sender.hear(2, o.length+patience)
	if err != nil {
		return 0, 0, err
	}
	return answer[0], time.Duration(answer[1]), nil
}

// mark sends one message, which the receiver checks in full.
func (f *flow) mark(size int, how send) (report, error) {
	f.marks++
	for began := time.Now(); ; {
		if _, _, err := f.tell(order{size: size, send: how, mark: f.marks}); err != nil {
			return report{}, err
		}
		if err := f.receiver.greet(); err != nil {
			return report{}, err
		}
		n, err := f.receiver.hear(6, markWait)
		switch {
		case errors.Is(err, errSilent) && time.Since(began) < patience:
			continue
		case err != nil:
			return report{}, err
		case n[2] > 0:
			return report{}, fmt.Errorf("%d messages of %s arrived damaged", n[2], sizeText(size))
		}
		return report{now: time.Duration(n[0]), address: n[1], handled: n[3], bytes: n[4], last: time.Duration(n[5]), ages: n[6:]}, nil
	}
}

func (f *flow) turn(o order) (seen outcome, err error) {
	pids, err := f.pids()
	if err != nil {
		return seen, err
	}
	before, err := gauge.CPUTime(pids)
	if err != nil {
		return seen, err
	}
	sent, began, err := f.tell(o)
	if err != nil {
		return seen, err
	}
	after, err := settle(pids)
	if err != nil {
		return seen, err
	}
	r, err := f.mark(o.size, o.send)
	if err != nil {
		return seen, err
	}
	if r.handled == 0 || r.handled > sent || r.bytes != r.handled*uint64(o.size) {
		return seen, fmt.Errorf("%d messages of %s were sent, and %d came, with %d bytes", sent, sizeText(o.size), r.handled, r.bytes)
	}
	seen = outcome{sent: float64(sent), handled: float64(r.handled), took: r.last - began, cpu: after - before}
	seen.micros = gauge.Column(r.ages[min(1, len(r.ages)-1):], func(nanos uint64) float64 { return float64(nanos) / 1000 })
	return seen, nil
}

// settle waits until the processes have worked off a turn, so that it is charged to them and not
// to the next side, and returns their CPU time.
func settle(pids []int) (time.Duration, error) {
	used, err := gauge.CPUTime(pids)
	for range mostLulls {
		before := used
		time.Sleep(lull)
		if used, err = gauge.CPUTime(pids); err != nil || used-before < lull/4 && !slices.ContainsFunc(pids, wantsCore) {
			break
		}
	}
	return used, err
}

// wantsCore reports whether a thread of the process runs or waits to, as on a busy machine.
func wantsCore(pid int) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid)) // the pattern is well formed
	return slices.ContainsFunc(threads, func(thread string) bool {
		stat, _ := os.ReadFile(thread) // one that has ended wants nothing
		return bytes.Contains(stat, []byte(") R "))
	})
}
