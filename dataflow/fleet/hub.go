package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/link"
	"agentkit/dataflow/logs"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/home"
)

// HubConfig is what a [Hub] works with.
type HubConfig struct {
	Home home.Home
	// Address is where to listen.
	Address string
	// Broker comes from [broker.StartHub], and Conn has the rights of the core on it.
	Broker *broker.Broker
	Conn   *bus.Conn
	Nodes  *supervisor.Supervisor
	// Simulated refuses every daemon that drives real hardware.
	Simulated bool
}

// Hub has the other machines follow a flow's supervisor. It is safe for concurrent use.
type Hub struct {
	config HubConfig
	run    string
	link   *link.Hub
	// alive ends when the hub hangs up.
	alive   context.Context
	unsaved chan struct{}
	// HangUp ends every connection, which leaves the boards as they are. What [Hub.MakeSafe]
	// is told is still saved for the next hub, until Close. Each may be called again.
	HangUp, Close func()
	// ConfirmStop returns when each machine in reach has stopped, after the supervisor has
	// begun to. Its error names those that may still run. It may be called again.
	ConfirmStop func() (Outcome, error)

	// mu is never held while the supervisor is called, which calls [Hub.Halt] under its own.
	mu       sync.Mutex
	started  time.Time
	flow     *graph.Flow
	machines map[string]*machine
	ledger   ledger
	// changed is closed, and replaced, when there is news for await.
	changed chan struct{}
}

// machine is what the hub knows of one board.
type machine struct {
	// part is what it should run, and offered what a reload has asked it to check.
	part, offered share
	// replaced says that part differs from the one before it.
	replaced bool
	session  *session
	// news is the latest, which outlasts the session.
	news News
	// connected is what the supervisor has been told.
	connected bool
	// trouble is why the last session ended, and refusal why the hub gives it no orders.
	trouble, refusal string
	// complaint is the reason for its absence that was last logged.
	complaint string
}

// inTouch reports whether the machine hears the hub's orders.
func (m *machine) inTouch() bool { return m != nil && m.session != nil && m.session.inTouch }

// Listen opens the hub. It gives no orders before [Hub.Start].
func Listen(ctx context.Context, config HubConfig) (_ *Hub, err error) {
	h := &Hub{
		config: config, run: rand.Text(), machines: map[string]*machine{},
		unsaved: make(chan struct{}, 1), changed: make(chan struct{}),
	}
	unlock, err := config.Home.HubLock().Take(ctx)
	if errors.Is(err, home.ErrHeld) {
		err = fmt.Errorf("another flow in %s is a hub already, and its machines can follow only one; stop it, or set AGENTKIT_HOME", config.Home)
	}
	if err != nil {
		return nil, err
	}
	if h.ledger, err = loadLedger(config.Home); err != nil {
		config.Nodes.Note(logs.Warn, fmt.Sprintf("%v, so every machine drops its commands once", err))
		h.ledger.Halts = uint64(time.Now().UnixMilli()) // any count that no board has will do
	}
	h.link, err = link.Listen(link.HubConfig{Home: config.Home, Address: config.Address, Broker: config.Broker, OnChange: h.onLink})
	if err != nil {
		unlock()
		return nil, err
	}
	var hangUp context.CancelFunc
	h.alive, hangUp = context.WithCancel(context.WithoutCancel(ctx))
	keeping, quit := context.WithCancel(context.WithoutCancel(ctx))
	var keeper sync.WaitGroup
	keeper.Go(func() { h.keepLedger(keeping) })
	h.ConfirmStop = sync.OnceValues(h.confirmStop)
	h.HangUp = sync.OnceFunc(func() {
		hangUp()
		h.link.Close()
	})
	h.Close = sync.OnceFunc(func() {
		h.HangUp()
		quit()
		keeper.Wait()
		unlock()
	})
	if err := errors.Join(h.Apply(config.Nodes.Flow()), bus.Listen(config.Conn, markUp(config.Conn.Subjects, bus.Any), h.onMark)); err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

// Start lets the boards in. The supervisor must have been launched, so that it knows of a saved halt.
func (h *Hub) Start() {
	h.update(func() { h.started = time.Now() })
	h.link.Handle(partService, h.servePart)
	h.link.Handle(link.Control, h.serveControl)
	lines := &logReceiver{record: h.config.Nodes.Record, note: h.config.Nodes.Note}
	h.link.Handle(link.Logs, func(machine string, conn net.Conn) { lines.serve(h.alive, machine, conn) })
}

// Link returns the hub's end of the link, for invitations and other services.
func (h *Hub) Link() *link.Hub { return h.link }

// update changes something under the lock, and tells all who may care.
func (h *Hub) update(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
	for _, m := range h.machines {
		if m.session != nil {
			m.session.line.poke()
		}
	}
	h.announce()
}

// announce is called under the lock.
func (h *Hub) announce() {
	close(h.changed)
	h.changed = make(chan struct{})
}

// await returns when done, which is called under the lock, does, or ctx ends.
func (h *Hub) await(ctx context.Context, done func() bool) {
	for ctx.Err() == nil && h.alive.Err() == nil {
		h.mu.Lock()
		ok, changed := done(), h.changed
		h.mu.Unlock()
		if ok {
			return
		}
		select {
		case <-changed:
		case <-time.After(beat): // done may depend on the time
		case <-ctx.Done():
		}
	}
}

func (h *Hub) onLink(name string) { h.withSession(name, func(*session) {}) }

func (h *Hub) onMark(name, mark string) {
	h.withSession(name, func(s *session) { s.mark = inert(mark) })
}

// withSession changes a machine's session, if it has one, under the lock.
func (h *Hub) withSession(name string, change func(*session)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if m := h.machines[name]; m != nil && m.session != nil {
		change(m.session)
		m.session.line.poke()
	}
}

// MakeSafe has an actuator of a machine drop its commands as soon as that is in reach, before it takes another.
func (h *Hub) MakeSafe(machine, node string) {
	h.update(func() {
		if h.ledger.Owed[machine] == nil {
			h.ledger.Owed[machine] = map[string]string{}
		}
		h.ledger.Owed[machine][node] = rand.Text()
		wake(h.unsaved)
	})
}
