package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"

	"golang.org/x/time/rate"

	"agentkit/dataflow/logs"
	"agentkit/dataflow/supervisor"
	pb "agentkit/proto/agentkit/v1"
)

const realHardware = "the hub runs with --sim, so it commands only daemons that have --sim too"

// session is the hub's end of one control connection.
type session struct {
	hub     *Hub
	name    string
	machine *machine
	line    *line
	end     context.CancelCauseFunc
	// ended is closed once the supervisor has been told of the loss.
	ended chan struct{}
	// courier belongs to tell, and events to hear.
	courier courier
	events  *rate.Limiter

	// The hub's lock guards the rest. greeted is set by the first frame, and inTouch by the first fresh one.
	greeted, inTouch bool
	// facts have been heard, and not yet observed.
	facts *supervisor.Facts
	// followed is the latest news that the supervisor has been told of.
	followed News
	// mark is the latest from the board, and crossed the latest of the hub's that it has seen.
	mark, crossed string
	lastQuestion  uint64
	asking        map[uint64]chan answer
}

func (h *Hub) serveControl(name string, conn net.Conn) {
	ctx, end := context.WithCancelCause(h.alive)
	defer end(nil)
	s := &session{
		hub: h, name: name, line: newLine(conn), end: end, ended: make(chan struct{}),
		events: rate.NewLimiter(eventRate, maxEvents), asking: map[uint64]chan answer{},
	}
	defer close(s.ended)
	s.courier = courier{to: name, post: func(mark string) {
		_ = h.config.Conn.Post(markDown(h.config.Conn.Subjects, name), mark) // it is sent again
	}}
	earlier, err := h.admit(s)
	if err != nil {
		h.config.Nodes.Note(logs.Error, err.Error())
		return
	}
	if earlier != nil {
		earlier.end(errors.New("it has connected anew"))
		<-earlier.ended
	}
	cause := s.line.run(ctx, s)
	h.mu.Lock()
	if s.machine.session == s {
		s.machine.session = nil
	}
	s.machine.trouble = cause.Error()
	h.announce()
	h.mu.Unlock()
	if h.alive.Err() == nil {
		s.lose(cause.Error())
	}
}

// admit makes s its machine's session, and returns the one that it replaces.
func (h *Hub) admit(s *session) (*session, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s.machine = h.machines[s.name]; s.machine == nil {
		part, err := h.shareOf(h.flow, s.name)
		if err != nil {
			return nil, err
		}
		s.machine = h.assign(s.name, part)
	}
	earlier := s.machine.session
	s.machine.session = s
	return earlier, nil
}

func (s *session) hear(f frame, fresh bool) {
	switch {
	case f.Answer != nil:
		s.onAnswer(*f.Answer)
	case f.News != nil && s.note(f.state, fresh):
		nodes := s.hub.config.Nodes
		for _, data := range allowed(f.Events, s.events) {
			if event := believe(data, s.name, nodes.Flow()); event != nil {
				if event.GetNode() == "" { // a node's event has a line of its own among the board's
					nodes.Note(logs.Warn, event.GetMessage())
				}
				nodes.Emit(event)
			}
		}
	}
}

// note takes a board's news, and reports whether it counts.
func (s *session) note(heard state, fresh bool) bool {
	h, m, news := s.hub, s.machine, heard.News.inert()
	h.mu.Lock()
	defer h.mu.Unlock()
	if !s.greeted {
		s.greeted, m.news.Simulated, m.refusal = true, news.Simulated, ""
		if h.config.Simulated && !news.Simulated {
			m.refusal = realHardware
		}
	}
	if !fresh || m.refusal != "" {
		return false
	}
	if heard.Facts != nil {
		for i := range heard.Facts.Nodes {
			n := &heard.Facts.Nodes[i]
			n.Problem, n.Unconfirmed = inert(n.Problem), inert(n.Unconfirmed)
		}
	}
	s.inTouch, s.crossed, s.facts, m.news = true, heard.Mark, heard.Facts, news
	s.account()
	return true
}

// account brings the ledger into line with the news. The lock is held.
func (s *session) account() {
	h, m := s.hub, s.machine
	owed := h.ledger.Owed[s.name]
	debts, before := len(owed), h.ledger.Running[s.name]
	maps.DeleteFunc(owed, func(node, token string) bool { return m.news.MadeSafe[node] == token })
	switch {
	case m.news.Stopped == h.run, m.part.empty && m.news.Digest == m.part.digest:
		delete(h.ledger.Running, s.name)
	case !m.part.empty:
		h.ledger.Running[s.name] = h.flow.Name
	}
	if len(owed) != debts || h.ledger.Running[s.name] != before {
		wake(h.unsaved)
	}
}

func (s *session) tell(onBeat bool) (state, [2]<-chan struct{}) {
	h, m, nodes := s.hub, s.machine, s.hub.config.Nodes
	h.mu.Lock()
	orders := Orders{Run: h.run, Digest: m.part.digest, Halts: h.ledger.Halts, MakeSafe: maps.Clone(h.ledger.Owed[s.name])}
	greeted, refusal, mark, crossed := s.greeted, m.refusal, s.mark, s.crossed
	var news News
	if s.inTouch {
		news = m.news
	}
	facts := s.facts
	s.facts = nil
	h.mu.Unlock()
	if !greeted {
		return state{}, [2]<-chan struct{}{}
	} else if refusal != "" {
		s.complain(refusal)
		return state{Orders: &Orders{Refusal: refusal}}, [2]<-chan struct{}{}
	}
	// Read after the count, so that a new count never goes out without its halt.
	orders.Halted, _ = nodes.Halted()
	stopping := nodes.Stopping()
	if orders.Stopping = isClosed(stopping); orders.Stopping {
		stopping = nil
	}
	s.follow(orders, news, facts)
	h.mu.Lock()
	s.followed = news
	h.announce()
	h.mu.Unlock()
	told := s.courier.facts(nodes, orders.Digest, crossed, onBeat)
	return state{Orders: &orders, Facts: told, Mark: mark}, [2]<-chan struct{}{s.courier.changed, stopping}
}

// follow tells the supervisor how the machine stands. One that is only taking up a new part stays as it was.
func (s *session) follow(orders Orders, news News, facts *supervisor.Facts) {
	nodes := s.hub.config.Nodes
	observed := facts != nil && news.runs(orders)
	if observed {
		nodes.Observe(s.name, *facts)
	}
	switch {
	case news.refuses(orders.Digest):
		s.lose("it refuses its part of the flow")
		s.complain(news.Problem)
	case !news.Linked || !s.hub.link.State(s.name).Linked:
		s.lose("the link for its streams is down")
	case observed:
		nodes.SetLost(s.name, false)
		if s.hub.setConnected(s.machine, true) {
			message := fmt.Sprintf("machine %q is connected", s.name)
			if news.Simulated && !s.hub.config.Simulated {
				message += ", and is SIMULATED"
			}
			s.announce(logs.Info, "machine_connected", message)
		}
	}
}

func (s *session) lose(why string) {
	s.hub.config.Nodes.SetLost(s.name, true)
	if s.hub.setConnected(s.machine, false) {
		s.announce(logs.Warn, "machine_lost", fmt.Sprintf("machine %q is lost: %s", s.name, why))
	}
}

// setConnected reports whether that is a change.
func (h *Hub) setConnected(m *machine, connected bool) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if m.connected == connected {
		return false
	}
	m.connected, m.complaint = connected, ""
	h.announce()
	return true
}

// complain logs why the machine does not take part, once for each reason.
func (s *session) complain(why string) {
	s.hub.mu.Lock()
	known := s.machine.complaint == why
	s.machine.complaint = why
	s.hub.mu.Unlock()
	if !known {
		s.hub.config.Nodes.Note(logs.Error, fmt.Sprintf("machine %q does not run its part of the flow: %s", s.name, why))
	}
}

func (s *session) announce(level, kind, message string) {
	s.hub.config.Nodes.Note(level, message)
	s.hub.config.Nodes.Emit(&pb.Event{Type: kind, Machine: s.name, Message: message})
}
