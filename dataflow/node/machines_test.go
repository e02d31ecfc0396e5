package node_test

import (
	"context"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
	"agentkit/dataflow/node"
	"agentkit/internal/value"
	"agentkit/internal/version"
	pb "agentkit/proto/agentkit/v1"
)

// board runs the node "n" in epoch 5, and plays its supervisor and the neighbour "test".
type board struct {
	*testing.T
	ctx    context.Context
	conn   *bus.Conn
	report atomic.Pointer[pb.Report]
	ended  chan struct{}

	mu      sync.Mutex
	control *pb.Control
}

const boardEpoch = 5

func startOnBoard(t *testing.T, kind *node.Kind, inputs []*pb.Wire, receivers ...*pb.Receiver) *board {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	b := &board{T: t, ctx: ctx, ended: make(chan struct{}), control: &pb.Control{Started: true, Epoch: boardEpoch}}
	server, err := broker.Start()
	b.must(err)
	t.Cleanup(server.Close)
	b.conn, err = bus.Dial(server.Issue("core", broker.Subjects.CoreRights()))
	b.must(err)
	t.Cleanup(b.conn.Close)
	b.must(bus.Listen(b.conn, b.conn.Report("n"), func(_ string, report *pb.Report) { b.report.Store(report) }))

	launch := &pb.Launch{Version: version.Current(), Setup: &pb.Setup{Id: "n", Inputs: inputs}, Receivers: receivers, OnBoard: true}
	launch.Bus = server.Issue("n", broker.Subjects.NodeRights(launch.GetSetup()))
	var running sync.WaitGroup
	t.Cleanup(func() { cancel(); running.Wait() })
	running.Go(func() { defer close(b.ended); _ = kind.Run(ctx, launch, io.Discard) })
	running.Go(func() {
		for ticks := time.Tick(20 * time.Millisecond); ctx.Err() == nil; <-ticks {
			b.order(func(*pb.Control) {})
		}
	})
	b.await("the node is ready", func() bool { return b.report.Load().GetPhase() >= pb.Phase_PHASE_READY })
	return b
}

func (b *board) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *board) order(change func(*pb.Control)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.control.Boot = b.report.Load().GetBeacon().GetBoot()
	change(b.control)
	_ = b.conn.Post(b.conn.Control("n"), b.control) // the next one repeats it
}

func (b *board) await(what string, holds func() bool) {
	b.Helper()
	for ticks := time.Tick(time.Millisecond); !holds(); <-ticks {
		if b.ctx.Err() != nil {
			b.Fatalf("gave up waiting until %s", what)
		}
	}
}

// inject sends to an input, with the node's latest beacon if the message is to be fresh.
func (b *board) inject(input, text string, fresh bool) {
	var beacons []*pb.Beacon
	if fresh {
		beacons = append(beacons, b.report.Load().GetBeacon())
	}
	b.must(b.conn.Inject("test", input, value.FromJSON([]byte(text)), 1, beacons))
}

func (b *board) inbox(wire *pb.Wire) *bus.Inbox {
	inbox := bus.NewInbox(b.conn, "test", bus.NewClock(), false)
	b.Cleanup(inbox.Close)
	b.must(inbox.Add(wire, bus.Hooks{}))
	b.await("the inbox listens", func() bool { return inbox.Sync(b.ctx) == nil })
	return inbox
}

func (b *board) next(inbox *bus.Inbox) *pb.Envelope {
	b.Helper()
	event, err := inbox.Next(b.ctx)
	b.must(err)
	return event.Envelope
}

func wireTo(input string, remote bool) *pb.Wire {
	return &pb.Wire{Input: input, Node: "test", Output: input, QueueSize: 100, Remote: remote}
}

// keeper sends its latest value at each message of either input, as a rule does.
var keeper = node.Define("keeper", "Keeps a value.", func(d *node.Decl, _ struct{}) node.Opener {
	in, tick, out := node.Input[int](d, "in", "A value."), node.Input[int](d, "tick", "Repeats it."), node.Output[int](d, "out", "The value.")
	return func(context.Context) (io.Closer, error) {
		kept := 0
		in.On(func(ctx context.Context, v int) error { kept = v; return out.Send(ctx, kept) })
		tick.On(func(ctx context.Context, _ int) error { return out.Send(ctx, kept) })
		return nil, nil
	}
})

func TestALateValueCommandsNothingForAsLongAsItIsKept(t *testing.T) {
	b := startOnBoard(t, keeper, []*pb.Wire{wireTo("in", true), wireTo("tick", false)})
	out := b.inbox(&pb.Wire{Input: "in", Node: "n", Output: "out", QueueSize: 100})
	ticks, err := b.conn.NewSender("test", "tick", nil, nil)
	b.must(err)
	cause := bus.Cause{Epoch: boardEpoch}
	ticks.Epoch, ticks.Cause = func() uint64 { return boardEpoch }, func(context.Context) bus.Cause { return cause }
	tick := func(what string, epoch uint64, late uint32) {
		t.Helper()
		b.must(ticks.Send(b.ctx, value.FromJSON([]byte("0")), nil))
		if e := b.next(out); e.GetEpoch() != epoch || e.GetLate() != late {
			t.Errorf("%s gives epoch %d and late %d, want %d and %d", what, e.GetEpoch(), e.GetLate(), epoch, late)
		}
	}

	b.inject("in", "1", false)
	if e := b.next(out); e.GetEpoch() != 0 || string(e.GetPayload()) != "1" {
		t.Errorf("a late value gives %v", e)
	}
	tick("a tick after a late value", 0, 2)
	b.await("a value comes in time", func() bool { b.inject("in", "2", true); return b.next(out).GetEpoch() == boardEpoch })
	tick("a tick after a fresh value", boardEpoch, 0)

	cause = bus.Cause{Late: 8}
	tick("the last wire that holds lateness", 0, 9)
	cause = bus.Cause{Late: 9}
	tick("the one after it", 0, 0)
}

func TestALoopGoesOnWithoutALateValue(t *testing.T) {
	b := startOnBoard(t, keeper, []*pb.Wire{wireTo("in", true), wireTo("tick", false)})
	out := b.inbox(&pb.Wire{Input: "in", Node: "n", Output: "out", QueueSize: 100})
	b.await("a value comes in time", func() bool { b.inject("in", "1", true); return b.next(out).GetEpoch() == boardEpoch })
	b.order(func(c *pb.Control) { c.DropLate, c.Epoch = true, boardEpoch+1 })
	b.await("it has its orders", func() bool { return b.report.Load().GetBeacon().GetEpoch() > boardEpoch })
	b.inject("in", "2", false)
	b.await("the late value is counted", func() bool { return b.report.Load().GetInputs()[0].GetDropped() == 1 })

	ticks, err := b.conn.NewSender("test", "tick", nil, nil)
	b.must(err)
	ticks.Epoch = func() uint64 { return boardEpoch + 1 }
	b.must(ticks.Send(b.ctx, value.FromJSON([]byte("0")), nil))
	if e := b.next(out); e.GetEpoch() != boardEpoch+1 || string(e.GetPayload()) != "1" {
		t.Errorf("the next tick gives %v", e)
	}
}

func TestAnAnswerToALateValueCommandsNothingAfterATimelyOne(t *testing.T) {
	// As a program under exec may, it answers each value when it has been handed the next.
	laggard := node.Define("laggard", "Answers one value behind.", func(d *node.Decl, _ struct{}) node.Opener {
		in, out, handed := node.Input[int](d, "in", "A value."), node.Output[int](d, "out", "The one before."), make(chan int, 100)
		return func(ctx context.Context) (io.Closer, error) {
			in.On(func(_ context.Context, v int) error { handed <- v; return nil })
			node.Go(ctx, func(ctx context.Context) (err error) {
				for before := 0; err == nil; {
					select {
					case v := <-handed:
						err, before = out.Send(ctx, before), v
					case <-ctx.Done():
						return nil
					}
				}
				return err
			})
			return nil, nil
		}
	})
	b := startOnBoard(t, laggard, []*pb.Wire{wireTo("in", true)})
	out := b.inbox(&pb.Wire{Input: "in", Node: "n", Output: "out", QueueSize: 100})
	b.inject("in", "1", false)
	b.next(out)
	b.await("it commands again", func() bool {
		b.inject("in", "2", true)
		e := b.next(out)
		if string(e.GetPayload()) == "1" && e.GetEpoch() != 0 {
			t.Errorf("the answer to the late value is %v", e)
		}
		return e.GetEpoch() == boardEpoch
	})
}

func TestWhatWaitedBehindAStalledLinkCommandsNothing(t *testing.T) {
	b := startOnBoard(t, keeper, []*pb.Wire{wireTo("in", false)},
		&pb.Receiver{Output: "out", Node: "test", Input: "in", Remote: true, Backpressure: true})
	values, err := b.conn.NewSender("test", "in", nil, nil)
	b.must(err)
	values.Epoch = func() uint64 { return boardEpoch }
	send := func() { b.must(values.Send(b.ctx, value.FromJSON([]byte("1")), nil)) }
	uptime := func() time.Duration { return time.Duration(b.report.Load().GetBeacon().GetUptimeNanos()) }
	send()
	send()
	b.await("both have arrived", func() bool { return b.report.Load().GetInputs()[0].GetReceived() == 2 })
	since := uptime()
	b.await("they are old", func() bool { return uptime() > since+1500*time.Millisecond })

	clock := bus.NewClock()
	clock.SetEpoch(1)
	far := bus.NewInbox(b.conn, "test", clock, false)
	defer far.Close()
	b.must(far.Add(&pb.Wire{Input: "in", Node: "n", Output: "out", QueueSize: 100, Remote: true, Backpressure: true}, bus.Hooks{}))
	for _, which := range []string{"held up", "queued"} {
		if e := b.next(far); e.GetEpoch() != 0 {
			t.Errorf("the message that was %s gives %v", which, e)
		}
	}
	b.await("a new one counts", func() bool { far.Beacon(); send(); return b.next(far).GetEpoch() == 1 })
}

func TestANodeThatIsCutOffGoesSafeAndRefusesCalls(t *testing.T) {
	var on atomic.Bool
	lamp := node.Define("lamp", "A lamp.", func(d *node.Decl, c node.Safety[bool]) node.Opener {
		driver := node.Actuator(d, c)
		return func(context.Context) (io.Closer, error) {
			driver.Drive(func(v bool) error { on.Store(v); return nil })
			return nil, nil
		}
	})
	b := startOnBoard(t, lamp, []*pb.Wire{wireTo("set", true)})
	switchOn := func() bool { b.inject("set", "true", true); return on.Load() }
	b.await("it is on", switchOn)
	b.order(func(c *pb.Control) { c.CutOff = true })
	b.await("it is off", func() bool { return !on.Load() })

	var result atomic.Pointer[pb.ActionResult]
	b.must(bus.Listen(b.conn, b.conn.Result("n"), func(_ string, r *pb.ActionResult) { result.Store(r) }))
	b.must(b.conn.Post(b.conn.Request("n"), &pb.ActionRequest{
		Action: "set", Params: `{"state":true}`, Risk: pb.Risk_RISK_ACT, Beacon: b.report.Load().GetBeacon(), Timeout: durationpb.New(time.Minute),
	}))
	b.await("it answers", func() bool { return result.Load() != nil })
	if got := result.Load().GetError(); got.GetClass() != pb.ErrorClass(node.Transient) || !strings.Contains(got.GetMessage(), "lost the hub") || on.Load() {
		t.Errorf("got %v, and on is %v", got, on.Load())
	}
	b.order(func(c *pb.Control) { c.CutOff = false })
	b.await("it is on again", switchOn)
}

func TestARewiredNodeDeliversItsLastMessageBeforeItEnds(t *testing.T) {
	const size = 2 << 20 // many windows
	send := make(chan struct{})
	camera := node.Define("camera", "Takes one picture.", func(d *node.Decl, _ struct{}) node.Opener {
		out := node.Output[[]byte](d, "out", "The picture.")
		return func(ctx context.Context) (io.Closer, error) {
			out.OnResync(func(context.Context) error { send <- struct{}{}; return nil })
			node.Go(ctx, func(ctx context.Context) error {
				select {
				case <-send:
				case <-ctx.Done():
				}
				return out.Send(ctx, make([]byte, size))
			})
			return nil, nil
		}
	})
	b := startOnBoard(t, camera, nil)
	out := b.inbox(&pb.Wire{Input: "in", Node: "n", Output: "out", QueueSize: 1, Remote: true})
	b.order(func(c *pb.Control) {
		c.Rewiring = &pb.Rewiring{Receivers: []*pb.Receiver{{Output: "out", Node: "test", Input: "in", Remote: true}}}
	})
	<-b.ended
	if e := b.next(out); len(e.GetPayload()) != size {
		t.Errorf("got %d bytes", len(e.GetPayload()))
	}
}
