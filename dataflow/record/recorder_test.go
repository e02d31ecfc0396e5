package record

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	pb "agentkit/proto/agentkit/v1"
)

// fakeDisk fails its writes with err, and holds them up while stall is open.
type fakeDisk struct {
	mu    sync.Mutex
	data  []byte
	err   error
	stall chan struct{}
}

func (d *fakeDisk) Write(p []byte) (int, error) {
	d.mu.Lock()
	stall, err := d.stall, d.err
	d.mu.Unlock()
	if stall != nil {
		<-stall
	}
	if err != nil {
		return 0, err
	}
	d.change(func() { d.data = append(d.data, p...) })
	return len(p), nil
}

func (d *fakeDisk) change(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
}

func (*fakeDisk) Sync() error  { return nil }
func (*fakeDisk) Close() error { return nil }

// story gives the messages and gaps on a disk, each in a word.
func (d *fakeDisk) story(t *testing.T) string {
	var data []byte
	d.change(func() { data = bytes.Clone(d.data) })
	_, entries := read(t, data)
	var words []string
	for _, e := range entries {
		if e.Message != nil {
			words = append(words, fmt.Sprint(nodeOf(e.Source), e.Message.GetSequence()))
		} else if e.Gap != nil {
			words = append(words, fmt.Sprintf("%s:%d", e.Gap.Reason, e.Gap.Missing))
		}
	}
	return strings.Join(words, " ")
}

func withRecorder(t *testing.T, test func(t *testing.T, r *Recorder, disk *fakeDisk)) {
	synctest.Test(t, func(t *testing.T) {
		disk := &fakeDisk{}
		r, err := NewRecorder(disk, Start{})
		must(t, err)
		test(t, r, disk)
	})
}

func sent(boot, sequence uint64) *pb.Envelope {
	return &pb.Envelope{Boot: boot, Sequence: sequence, TimeUnixNano: time.Now().UnixNano()}
}

func probe(boot, sequence uint64) *pb.Envelope {
	return &pb.Envelope{Boot: boot, Sequence: sequence, Probe: true}
}

func rollCall(boot, sequence uint64) *pb.Envelope {
	return &pb.Envelope{Boot: boot, Sequence: sequence, Probe: true, RollCall: true}
}

func finish(t *testing.T, r *Recorder, disk *fakeDisk, over bool, want string) {
	t.Helper()
	summary, err := r.Close(End{FlowEnded: over}, func(string) bool { return over })
	must(t, err)
	if got := disk.story(t); got != want || summary.Complete == strings.Contains(want, ":") {
		t.Errorf("got %q, complete: %v; want %q", got, summary.Complete, want)
	}
}

func TestEveryGapIsMarked(t *testing.T) {
	type frames = []*pb.Envelope
	for name, c := range map[string]struct {
		joined Joined
		frames frames
		cutOff bool
		want   string
	}{
		"whole":                 {frames: frames{rollCall(1, 0), sent(1, 1), sent(9, 0), sent(1, 2), probe(1, 2), rollCall(1, 2)}, want: "a1 a0 a2"},
		"never started":         {},
		"the first are lost":    {frames: frames{sent(1, 3), probe(1, 3)}, want: "lost:2 a3"},
		"lost between":          {frames: frames{sent(1, 1), probe(1, 2), sent(1, 5), probe(1, 5)}, want: "a1 lost:3 a5"},
		"the last are lost":     {frames: frames{sent(1, 1), probe(1, 4)}, want: "a1 lost:3"},
		"killed":                {frames: frames{sent(1, 1), rollCall(1, 1)}, want: "a1 unconfirmed:0"},
		"restarted":             {frames: frames{sent(1, 1), sent(3, 2), probe(3, 2)}, want: "a1 restart:0 lost:1 a2"},
		"late":                  {joined: During, frames: frames{rollCall(1, 7), sent(1, 8), probe(1, 8)}, want: "late:7 a8"},
		"in time":               {joined: During, frames: frames{rollCall(1, 0), sent(1, 1), probe(1, 1)}, want: "a1"},
		"never heard":           {joined: During, want: "unconfirmed:0"},
		"after its end":         {joined: After, want: "late:0"},
		"the connection failed": {frames: frames{sent(1, 1), probe(1, 1)}, cutOff: true, want: "a1 unconfirmed:0"},
	} {
		t.Run(name, func(t *testing.T) {
			withRecorder(t, func(t *testing.T, r *Recorder, disk *fakeDisk) {
				hear := r.Track("a/out", c.joined, true)
				for _, frame := range c.frames {
					hear(frame)
				}
				finish(t, r, disk, !c.cutOff, c.want)
			})
		})
	}
}

func TestALastWordFromBeforeAReconnectionDoesNotCount(t *testing.T) {
	withRecorder(t, func(t *testing.T, r *Recorder, disk *fakeDisk) {
		r.Track("a/out", Before, false)(probe(1, 0))
		r.Track("b/out", Before, false)
		r.unsettle()
		finish(t, r, disk, true, "unconfirmed:0 unconfirmed:0")
	})
}

func TestMessagesAreInTheOrderOfSendingAndSoonOnDisk(t *testing.T) {
	withRecorder(t, func(t *testing.T, r *Recorder, disk *fakeDisk) {
		frames, results := r.Track("frame/out", Before, false), r.Track("result/out", Before, false)
		time.Sleep(writeInterval - 10*time.Millisecond)
		frame := sent(1, 1)
		time.Sleep(5 * time.Millisecond)
		results(sent(1, 1))
		time.Sleep(50 * time.Millisecond)
		frames(frame)
		time.Sleep(2 * writeInterval)
		if got := disk.story(t); got != "frame1 result1 cut:0" {
			t.Errorf("while it records, the disk has %q", got)
		}

		early := sent(1, 2)
		r.Stop()
		time.Sleep(time.Millisecond)
		results(sent(1, 2))
		frames(early)
		if waiting := r.unconfirmed(func(string) bool { return false }); fmt.Sprint(waiting) != "[frame/out]" {
			t.Errorf("it waits for %v", waiting)
		}
		frames(rollCall(1, 2))
		finish(t, r, disk, false, "frame1 result1 frame2")
	})
}

func TestASlowDiskCostsFramesButNotMemoryOrSmallMessages(t *testing.T) {
	withRecorder(t, func(t *testing.T, r *Recorder, disk *fakeDisk) {
		const size = 2 * smallEntry
		r.room = 3*size + size/2
		stall := make(chan struct{})
		disk.change(func() { disk.stall = stall })
		frames, small := r.Track("f/out", Before, false), r.Track("s/out", Before, false)
		send := func(sequence uint64) {
			frame := sent(1, sequence)
			frame.Payload = make([]byte, size)
			frames(frame)
			time.Sleep(writeInterval)
		}
		for i := range uint64(9) {
			send(i + 1)
		}
		small(sent(1, 1))
		close(stall)
		time.Sleep(time.Second)
		send(10)
		frames(probe(1, 10))
		small(probe(1, 1))
		finish(t, r, disk, true, "f1 f2 f3 s1 overflow:6 f10")
	})
}

func TestAFullDiskIsAnErrorAndLeavesACutFile(t *testing.T) {
	withRecorder(t, func(t *testing.T, r *Recorder, disk *fakeDisk) {
		hear := r.Track("a/out", Before, false)
		hear(sent(1, 1))
		time.Sleep(time.Second)
		disk.change(func() { disk.err = syscall.ENOSPC })
		hear(sent(1, 2))
		<-r.failed
		disk.change(func() { disk.err = nil })
		summary, err := r.Close(End{}, func(string) bool { return true })
		if summary != nil || err == nil || !strings.HasPrefix(err.Error(), "the disk is full") || disk.story(t) != "a1 cut:0" {
			t.Errorf("got %v, %v and %q", summary, err, disk.story(t))
		}
	})
}

func TestSettingTheWallClockDoesNotMoveTheRecording(t *testing.T) {
	const s, year = int64(time.Second), int64(365 * 24 * time.Hour)
	c := clock{origin: 100 * s}
	for _, step := range []struct{ sent, wall, elapsed, want int64 }{
		{101 * s, 102 * s, 2 * s, 1 * s},
		{102 * s, year + 103*s, 3 * s, 3 * s}, // sent before the clock was set, so timed on arrival
		{year + 104*s, year + 105*s, 5 * s, 4 * s},
		{year + 105*s, 6 * s, 6 * s, 6 * s},
		{7 * s, 8 * s, 8 * s, 7 * s},
	} {
		if got := c.place(step.sent, step.wall, time.Duration(step.elapsed)); got != time.Duration(step.want) {
			t.Errorf("%+v: got %v", step, got)
		}
	}
}
