package fleet

import (
	"context"
	"errors"
	"net"
	"sync"

	"agentkit/dataflow/bus"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/link"
	"agentkit/dataflow/supervisor"
)

// Board is the daemon that an [Uplink] works for.
type Board interface {
	// Obey is given all orders in turn. It must have begun a halt when it returns, and must
	// not block. Stale orders may halt, and nothing else.
	Obey(orders Orders, fresh bool)
	// Lose says that there is no hub to obey, and why. It is called after each failed attempt too.
	Lose(cause error)
	// Report returns the news, and the supervisor of the latest part to run, if any.
	Report() (News, *supervisor.Supervisor)
	// Check says why the board would not run a part.
	Check(*graph.Part) error
	// Lift ends the board's own halt, if its [News.OwnHalt] is still this token.
	Lift(ctx context.Context, token string) error
}

// UplinkConfig is what an [Uplink] works with.
type UplinkConfig struct {
	Spoke *link.Spoke
	// Conn has the rights of the core on the spoke's broker.
	Conn    *bus.Conn
	Board   Board
	Methods map[string]Method
	// Logs, if not nil, sends while the hub gives orders.
	Logs *LogSender
}

// Uplink keeps a board in touch with its hub. It is safe for concurrent use.
type Uplink struct {
	config UplinkConfig

	// mu is never held while the board or its supervisor is called.
	mu     sync.Mutex
	line   *line
	mark   string
	events []queuedEvent
}

// NewUplink makes one that does nothing until it is run.
func NewUplink(config UplinkConfig) (*Uplink, error) {
	u := &Uplink{config: config}
	return u, bus.Listen(config.Conn, markDown(config.Conn.Subjects, config.Spoke.Machine()), func(_, mark string) {
		u.update(func() { u.mark = inert(mark) })
	})
}

// Run connects to the hub again and again, until ctx ends.
func (u *Uplink) Run(ctx context.Context) {
	for ctx.Err() == nil {
		conn, err := u.config.Spoke.Dial(ctx, link.Control)
		if err == nil {
			err = u.visit(ctx, conn)
		}
		if ctx.Err() == nil {
			u.config.Board.Lose(err)
		}
		pause(ctx, link.RetryAfter(err))
	}
}

// Poke has the board's news sent if they have changed. It never blocks.
func (u *Uplink) Poke() { u.update(func() {}) }

func (u *Uplink) update(change func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	change()
	if u.line != nil {
		u.line.poke()
	}
}

// visit is the board's end of one control connection.
type visit struct {
	uplink    *Uplink
	line      *line
	ctx       context.Context
	answering chan struct{}
	working   sync.WaitGroup
	logging   sync.Once

	// heard is the latest fresh state, under the uplink's lock.
	heard *state

	// The rest belongs to tell. ready is set once the board has done all that must
	// come before a command, and observed is what observer was last given.
	courier  courier
	ready    bool
	observed *state
	observer *supervisor.Supervisor
}

// visit returns why the hub was lost.
func (u *Uplink) visit(ctx context.Context, conn net.Conn) error {
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	v := &visit{uplink: u, line: newLine(conn), ctx: ctx, answering: make(chan struct{}, maxAnswering)}
	v.courier = courier{to: graph.Local, post: func(mark string) {
		_ = u.config.Conn.Post(markUp(u.config.Conn.Subjects, u.config.Spoke.Machine()), mark) // it is sent again
	}}
	u.update(func() { u.line = v.line })
	cause := v.line.run(ctx, v)
	if _, nodes := u.config.Board.Report(); nodes != nil {
		nodes.SetLost(graph.Local, true)
	}
	u.config.Spoke.Carry(false)
	u.update(func() { u.line = nil })
	leave()
	v.working.Wait()
	return cause
}

func (v *visit) hear(f frame, fresh bool) {
	board := v.uplink.config.Board
	switch {
	case f.Question != nil:
		v.onQuestion(*f.Question, fresh)
	case f.Orders == nil:
	case f.Orders.Refusal != "":
		board.Lose(Refused{errors.New(inert(f.Orders.Refusal))})
	default:
		board.Obey(*f.Orders, fresh)
		if fresh {
			v.uplink.update(func() { v.heard = &f.state })
			v.logging.Do(v.sendLogs)
		}
	}
}

func (v *visit) sendLogs() {
	if config := v.uplink.config; config.Logs != nil {
		v.working.Go(func() { config.Logs.run(v.ctx, config.Spoke.Dial) })
	}
}

// Refused is the cause of a loss when the hub is in reach, and gives no orders.
type Refused struct{ error }

func (v *visit) tell(onBeat bool) (state, [2]<-chan struct{}) {
	u := v.uplink
	u.mu.Lock()
	heard, mark := v.heard, u.mark
	u.mu.Unlock()
	news, nodes := u.config.Board.Report()
	news = news.inert()
	if heard == nil {
		return state{News: &news}, [2]<-chan struct{}{}
	}
	orders := *heard.Orders
	runs := nodes != nil && news.runs(orders)
	v.ready = !news.refuses(orders.Digest) && (v.ready || runs && contains(news.MadeSafe, orders.MakeSafe))
	u.config.Spoke.Carry(v.ready)
	linked, relinked := u.config.Spoke.Linked()

	var source factSource
	if runs {
		source = nodes
		if heard.Facts != nil && (heard != v.observed || nodes != v.observer) {
			nodes.Observe(graph.Local, *heard.Facts)
			v.observed, v.observer = heard, nodes
		}
	}
	if nodes != nil {
		news.Linked = v.ready && linked && v.observer == nodes
		nodes.SetLost(graph.Local, !news.Linked)
	}
	told := state{News: &news, Mark: mark, Facts: v.courier.facts(source, news.Digest, heard.Mark, onBeat), Events: u.takeEvents()}
	return told, [2]<-chan struct{}{v.courier.changed, relinked}
}

func contains(all, some map[string]string) bool {
	for key, value := range some {
		if all[key] != value {
			return false
		}
	}
	return true
}
