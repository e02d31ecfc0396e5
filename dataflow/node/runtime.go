package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"agentkit/dataflow/bus"
	"agentkit/internal/version"
	pb "agentkit/proto/agentkit/v1"
)

var (
	errHalted   = Errorf(Denied, "the flow is halted; run `agentkit resume`")
	errStopping = Errorf(Transient, "the flow is stopping")
	errOrphaned = Errorf(Transient, "the node has lost its supervisor's heartbeat")
	errCutOff   = Errorf(Transient, "the node has lost the hub or a machine that drives it; see `agentkit status`")
)

// runtime is one run of one node.
type runtime struct {
	id      string
	launch  *pb.Launch
	decl    *Decl
	log     *slog.Logger
	clock   *bus.Clock
	conn    *bus.Conn
	inbox   *bus.Inbox
	wired   []*inlet // in the inbox's order
	calls   calls
	errands errands

	// These are set by the Opener.
	work   []func(context.Context) error
	finish func(context.Context) error
	opened atomic.Bool

	// ctx ends with the node, and its cause says why.
	ctx context.Context
	end context.CancelCauseFunc
	// started and stopping end when the supervisor says so.
	started, stopping context.Context
	start, stop       context.CancelFunc
	goroutines        sync.WaitGroup

	// handled is odd while a handler runs; sending counts the Sends in progress.
	handled atomic.Uint64
	sending atomic.Int32
	// cause is the message that a handler is working on.
	cause atomic.Pointer[pb.Envelope]
	// late is the lowest of the inputs' that is not zero.
	late atomic.Uint32
	// aftermath is what is left of late for the node's own goroutines.
	aftermath atomic.Pointer[aftermath]

	// changed asks for a report.
	changed chan struct{}
	mu      sync.Mutex
	control *pb.Control
	// heard is when that came.
	heard    time.Time
	watchdog *time.Timer
	// plea is nil unless the node is asking for a halt.
	plea *plea
}

// Run runs one node until it finishes, fails or ctx ends, and writes its log to
// logs as JSON lines. Programs call [Main], and tests use package nodetest.
func (k *Kind) Run(ctx context.Context, launch *pb.Launch, logs io.Writer) error {
	return k.run(ctx, launch, func(w io.Writer) slog.Handler {
		return slog.NewJSONHandler(w, &slog.HandlerOptions{Level: slog.LevelDebug})
	}, logs)
}

func (k *Kind) run(ctx context.Context, launch *pb.Launch, format func(io.Writer) slog.Handler, logs io.Writer) error {
	if err := version.Check(version.Current(), launch.GetVersion()); err != nil {
		return err
	}
	out := newLogQueue(logs)
	defer out.Close()
	r := &runtime{
		id: launch.GetSetup().GetId(), launch: launch, decl: k.declared(launch.GetSetup()),
		clock: bus.NewClock(), changed: make(chan struct{}, 1),
	}
	r.log = slog.New(newThrottle(format(out))).With("node", r.id)
	r.ctx, r.end = context.WithCancelCause(context.WithValue(ctx, runtimeKey{}, r))
	defer r.end(nil)
	r.started, r.start = context.WithCancel(context.Background())
	r.stopping, r.stop = context.WithCancel(r.ctx)
	defer r.stop()
	if launch.GetSafeOnly() {
		return r.driveSafe()
	}

	var err error
	if r.conn, err = bus.Dial(launch.GetBus()); err != nil {
		return err
	}
	defer r.conn.Close()
	r.inbox = bus.NewInbox(r.conn, r.id, r.clock, launch.GetFinishDespiteTimers())
	r.inbox.OnBoard = launch.GetOnBoard()
	defer r.inbox.Close()
	r.decl.guards.attach(r)
	defer r.stopWatchdog()
	if err := r.join(); err != nil {
		return err
	}
	closer, err := r.open()
	if err != nil {
		r.reportEnd(err, ClassOf(err) != Transient)
		return err
	}
	err = errors.Join(r.serve(), closer.Close())
	r.reportEnd(err, false)
	return err
}

// open runs the Opener, and drives the safe value before anything else can happen.
func (r *runtime) open() (io.Closer, error) {
	if problems := r.decl.description.GetProblems(); len(problems) > 0 {
		return nil, fmt.Errorf("%s: %s", strings.Join(problems[0].GetPath(), "."), problems[0].GetMessage())
	}
	var closer io.Closer
	if r.decl.open != nil {
		var err error
		if closer, err = r.decl.open(r.ctx); err != nil {
			return nil, err
		}
	}
	r.opened.Store(true)
	if closer == nil {
		closer = io.NopCloser(nil)
	}
	if err := r.decl.guards.gather(guarded.begin); err != nil {
		r.decl.guards.each(guarded.stop)
		return nil, errors.Join(err, closer.Close())
	}
	return closer, nil
}

// driveSafe is the whole life of a node that was started only to make it safe.
func (r *runtime) driveSafe() error {
	if len(r.decl.guards) == 0 {
		return nil
	}
	// Or a device that misses the first write would be given on_fault next.
	r.decl.guards.each(func(g guarded) { g.setHalted(true) })
	closer, err := r.open()
	if err != nil {
		return err
	}
	r.decl.guards.each(guarded.stop)
	return errors.Join(r.decl.guards.gather(guarded.failure), closer.Close())
}

// serve runs an open node to its end. Its actuators are safe when it returns, or panics.
func (r *runtime) serve() error {
	defer r.decl.guards.each(guarded.stop)
	// Not left to the loop, where a handler may be stuck.
	context.AfterFunc(r.stopping, func() { r.decl.guards.each(guarded.stop) })
	if err := r.connect(); err != nil {
		return err
	}
	r.goroutines.Go(r.keepInTouch)
	r.goroutines.Go(func() { r.inbox.RunTimers(r.stopping, r.started.Done()) })
	r.goroutines.Go(r.runWork)
	context.AfterFunc(r.stopping, r.inbox.Wake)

	err := r.loop()
	if err == nil && r.finish != nil {
		err = r.finish(r.ctx)
	}
	r.endAfterDrain(cmp.Or(err, ErrDone))
	r.decl.guards.each(guarded.finish)
	r.goroutines.Wait()
	r.mu.Lock()
	r.stop() // no call is let in from here on
	r.mu.Unlock()
	for r.serveCall() { // each is refused, now that the node has ended
	}
	r.calls.concurrent.Wait()
	for _, out := range r.decl.outputs {
		out.sender.Probe()
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), lastStateWait)
	defer cancel()
	r.drain(last)
	if cause := context.Cause(r.ctx); !errors.Is(cause, ErrDone) {
		return cause
	}
	return r.decl.guards.gather(guarded.failure)
}

// endAfterDrain lets a node that has done its work deliver it, while it still reports to its supervisor.
func (r *runtime) endAfterDrain(cause error) {
	if errors.Is(cause, ErrDone) {
		r.decl.guards.each(guarded.stop)
		r.drain(r.ctx)
	}
	r.end(cause)
}

// connect opens the node's outputs, inputs and actions on the bus.
func (r *runtime) connect() (err error) {
	for _, out := range r.decl.outputs {
		name := out.port.GetName()
		if slices.Contains(r.launch.GetCapturedOutputs(), name) {
			return fmt.Errorf("output %q is also named by send_stdout_as or send_logs_as; rename one", name)
		}
		var resync func()
		if out.resync != nil {
			resync = func() { out.resyncDue.Store(true); r.inbox.Wake() }
		}
		if out.sender, err = r.conn.NewSender(r.id, name, r.launch.GetReceivers(), resync); err != nil {
			return err
		}
		if resync != nil && out.countsTaps {
			out.sender.CountTaps()
		}
		out.sender.Epoch, out.sender.Cause, out.sender.Stalled = r.clock.Epoch, r.sendCause, r.voidBacklog
		out.running.Store(r)
	}
	for i, wire := range r.launch.GetSetup().GetInputs() {
		in := r.decl.inputs[wire.GetInput()]
		if in == nil {
			return fmt.Errorf("the node has no input %q", wire.GetInput())
		}
		in.runtime, in.index = r, i
		r.wired = append(r.wired, in)
		if err := r.inbox.Add(wire, r.hooks(in)); err != nil {
			return err
		}
	}
	if len(r.decl.actions) > 0 {
		if err := bus.Listen(r.conn, r.conn.ErrandResult(r.id), r.errands.onResult); err != nil {
			return err
		}
	}
	if err := bus.Listen(r.conn, r.conn.Request(r.id), r.onRequest); err != nil {
		return err
	}
	// A busy machine may be slow to answer, and the supervisor bounds the wait.
	for r.inbox.Sync(r.ctx) != nil {
		if err := pause(r.ctx, helloInterval); err != nil {
			return err
		}
	}
	return nil
}

func (r *runtime) hooks(in *inlet) bus.Hooks {
	hooks := bus.Hooks{Silence: func() {
		if in.watcher != nil {
			in.watcher.checkWire()
		}
		r.askReport()
	}}
	hooks.Late = func() {
		r.log.Warn(fmt.Sprintf("dropped a message from %s that came late from another machine, and goes on without it", in.source()))
	}
	hooks.Trouble = func(err error) { r.log.Warn(fmt.Sprintf("input %q %v", in.name, err)) }
	if in.vet != nil {
		hooks.Command = func(e *pb.Envelope) bool {
			err := in.vet(e)
			if err != nil {
				in.logRefusal(err)
			}
			return err == nil
		}
	}
	return hooks
}

func (r *runtime) runWork() {
	if len(r.work) == 0 {
		return
	}
	select {
	case <-r.started.Done():
	case <-r.ctx.Done():
		return
	}
	var running sync.WaitGroup
	for _, work := range r.work {
		running.Go(func() {
			if err := work(context.WithValue(r.ctx, workKey{}, true)); err != nil {
				r.endAfterDrain(err)
			}
		})
	}
	running.Wait()
	if len(r.wired) == 0 && len(r.decl.actions) == 0 {
		r.endAfterDrain(ErrDone)
	}
}

// loop runs the handlers. It returns nil when the node has run out of input.
func (r *runtime) loop() error {
	idle := len(r.wired) == 0
	for !idle || r.stopping.Err() == nil {
		event, err := r.inbox.Next(r.ctx)
		if errors.Is(err, bus.ErrDrained) {
			if !slices.ContainsFunc(r.decl.guards, guarded.holdsFault) {
				return nil
			}
			idle = true
			continue
		}
		if err != nil {
			return err
		}
		r.handled.Add(1)
		err = r.handle(event)
		r.handled.Add(1)
		switch {
		case errors.Is(err, ErrDone) || ClassOf(err) == Fatal:
			return err
		case err != nil && r.ctx.Err() == nil:
			r.log.Error(errorText(err))
		}
	}
	return context.Cause(r.ctx)
}

func (r *runtime) handle(event bus.Event) error {
	if event.Kind == bus.Woken {
		if r.serveCall() {
			r.inbox.Wake()
		}
		return r.resync()
	}
	in := r.wired[event.Input]
	in.event = event
	r.cause.Store(event.Envelope)
	if event.Kind == bus.Received && r.noteLate(in, event.Envelope.GetLate()) {
		defer r.beginAftermath()
	}
	defer func() {
		in.event = bus.Event{}
		r.cause.Store(nil)
	}()
	if event.Kind == bus.Closed && in.watcher != nil {
		in.watcher.wireClosed(event.Failed, r.inbox.Drained())
	}
	switch {
	case event.Kind == bus.Received && in.handle != nil:
		return in.handle(r.ctx, event.Value())
	case (event.Kind == bus.TimedOut || event.Failed) && in.lost != nil:
		return in.lost(r.ctx, event.Failed)
	}
	return nil
}

func (r *runtime) resync() (err error) {
	for _, out := range r.decl.outputs {
		if out.resyncDue.Swap(false) {
			err = errors.Join(err, out.resync(r.ctx))
		}
	}
	return err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
