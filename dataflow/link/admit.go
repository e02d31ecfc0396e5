package link

import (
	"context"
	"crypto/tls"
	"net"
	"os"
	"slices"
	"time"

	"golang.org/x/time/rate"
)

const (
	// handshakeRate is how many handshakes a hub begins in a second.
	handshakeRate = 200
	// maxSessions bounds one machine's connections to one service. The oldest gives way.
	maxSessions = 4
	acceptRetry = 100 * time.Millisecond
)

func (h *Hub) accept(ctx context.Context) {
	pace := rate.NewLimiter(handshakeRate, handshakeRate)
	for pace.Wait(ctx) == nil {
		tcp, err := h.listener.AcceptTCP()
		if err != nil {
			pause(ctx, acceptRetry) // closed, or out of descriptors for now
			continue
		}
		leave := h.lobby.enter(tcp)
		h.running.Go(func() { h.serve(ctx, tcp, leave) })
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// serve takes one connection from its handshake to its end.
func (h *Hub) serve(ctx context.Context, tcp *net.TCPConn, leaveLobby func()) {
	raw := newSocket(tcp)
	c := &conn{Conn: tls.Server(raw, h.tls), socket: raw}
	hangUp := func() { _ = c.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()

	var said hello
	err := ReadFrame(c, &said, maxHello)
	leaveLobby()
	if err != nil {
		return
	}
	s := &session{conn: c, service: said.Service, pin: peerPin(c.ConnectionState())}
	var serve func(string, net.Conn)
	refusal := h.identify(said, s.pin)
	if refusal == nil {
		serve, refusal = h.open(said, s)
	}
	if refusal != nil {
		h.note(said, s.pin, refusal)
		_ = WriteFrame(c, welcome{h.build, refusal}, maxHello)
		return
	}
	defer h.end(said.Machine, s)
	if WriteFrame(c, welcome{build: h.build}, maxHello) == nil && c.trust() == nil {
		serve(said.Machine, c)
	}
}

// identify checks a machine's key, or spends its token on the key.
func (h *Hub) identify(said hello, pin digest) *Refusal {
	if said.Protocol != h.build.Protocol {
		return mismatch(said.Machine, said.build, h.build)
	}
	if !pin.valid() || checkName(said.Machine) != nil {
		return refuse(Unknown, "a machine needs a name and an Ed25519 key")
	}
	if h.reread() != nil {
		return refuse(Unavailable, "the hub cannot read its list of machines")
	}
	known := h.record(said.Machine)
	refusal := known.judge(said.Machine, pin, said.Secret, time.Now())
	if refusal != nil || known.admits(pin) {
		return refusal
	}
	// Under the file's lock, only one of those who show this token at once gets past.
	err := changeRegistry(h.config.Home, func(r *registry) error {
		known = r.Machines[said.Machine]
		if refusal = known.judge(said.Machine, pin, said.Secret, time.Now()); refusal != nil {
			return refusal
		}
		if !known.admits(pin) {
			r.Machines[said.Machine] = record{Key: pin, Spent: known.Invited}
		}
		return nil
	})
	if refusal == nil && (err != nil || h.reread() != nil) {
		return refuse(Unavailable, "the hub cannot save its list of machines; check its disk")
	}
	return refusal
}

func (h *Hub) record(name string) record {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.records[name]
}

// open enters a session, and returns what serves it.
func (h *Hub) open(said hello, s *session) (func(string, net.Conn), *Refusal) {
	h.mu.Lock()
	defer h.mu.Unlock()
	// A revocation since identify would not have found this session.
	if refusal := h.records[said.Machine].judge(said.Machine, s.pin, nil, time.Now()); refusal != nil {
		return nil, refusal
	}
	m, serve := h.machine(said.Machine), h.services[s.service]
	switch rights := m.rights; {
	case s.service == joining:
		return func(string, net.Conn) {}, nil
	case s.isLeaf():
		serve = func(name string, _ net.Conn) {
			if local, err := h.config.Broker.Attach("machine:"+name, rights); err == nil {
				relay(local, s.conn, func() { h.link(name, s) })
			}
		}
	case serve == nil:
		return nil, refuse(Unavailable, "the hub does not offer the service %.32q now", s.service)
	}
	if said.Instance != m.instance {
		if i := slices.IndexFunc(m.sessions, func(other *session) bool { return other.socket.lively() }); i >= 0 {
			return nil, refuse(Twin, "two daemons hold the credential of machine %q: the one at %s is connected, and the one at %s is refused; "+
				"stop one, or invite it under a name of its own", said.Machine, hostOf(m.sessions[i]), hostOf(s))
		}
		m.cut(func(*session) bool { return true })
		m.instance, m.refusal = said.Instance, nil
	}
	if m.refusal != nil && m.refusal.Reason != Twin {
		m.refusal = nil
	}
	m.makeRoom(s.service)
	m.sessions = append(m.sessions, s)
	return serve, nil
}

// makeRoom ends the oldest connection to a service that is at its limit.
func (m *machine) makeRoom(service string) {
	limit := maxSessions
	if service == Leaf {
		limit = 1
	}
	same := slices.DeleteFunc(slices.Clone(m.sessions), func(s *session) bool { return s.service != service })
	if len(same) >= limit {
		m.cut(func(s *session) bool { return s == same[0] })
	}
}

func (h *Hub) link(name string, s *session) {
	h.mu.Lock()
	s.linked, h.machine(name).graceEnd = true, time.Time{}
	h.mu.Unlock()
	h.changed(name)
}

func (h *Hub) end(name string, s *session) {
	h.mu.Lock()
	m := h.machine(name)
	m.sessions = slices.DeleteFunc(m.sessions, func(other *session) bool { return other == s })
	if len(m.sessions) == 0 && m.refusal != nil && m.refusal.Reason == Twin {
		m.refusal = nil // the other may come in now
	}
	h.mu.Unlock()
	if s.isLeaf() {
		h.changed(name)
	}
}

// note keeps a refusal for the owner to see, unless anyone at all could have caused it.
func (h *Hub) note(said hello, pin digest, refusal *Refusal) {
	known := h.record(said.Machine)
	if refusal.Reason == Unavailable || !known.Key.is(pin) && !known.Invited.is(digestOf(said.Secret)) {
		return
	}
	h.mu.Lock()
	m := h.machine(said.Machine)
	news := m.refusal == nil || *m.refusal != *refusal
	m.refusal, m.refusedAt = refusal, time.Now()
	h.mu.Unlock()
	if news {
		h.changed(said.Machine)
	}
}

func (h *Hub) watchRegistry(ctx context.Context) {
	for ctx.Err() == nil {
		_ = h.reread() // those who are in stay, and the next to come is refused
		pause(ctx, registryPoll)
	}
}

// reread takes in the registry if it has changed, and cuts off whom it no longer admits.
func (h *Hub) reread() error {
	changed, err := h.takeRegistry()
	for _, name := range changed {
		h.changed(name)
	}
	return err
}

func (h *Hub) takeRegistry() (changed []string, err error) {
	h.reading.Lock()
	defer h.reading.Unlock()
	path := registryFile(h.config.Home)
	// Inode numbers are reused and times are coarse, so only a file that has been still for a while is taken as read.
	info, err := os.Stat(path)
	if err == nil && h.read != nil && os.SameFile(info, h.read) && info.ModTime().Equal(h.read.ModTime()) && info.Size() == h.read.Size() {
		return nil, nil
	}
	if err != nil || time.Since(info.ModTime()).Abs() < 3*time.Second {
		info = nil
	}
	var r registry
	if err := load(path, &r); err != nil {
		return nil, err
	}
	h.read = info
	h.mu.Lock()
	defer h.mu.Unlock()
	for name := range r.Machines {
		h.machine(name)
	}
	for name, m := range h.machines {
		if was, is := h.records[name], r.Machines[name]; was.joined() != is.joined() || is.joined() && !is.Key.is(was.Key) {
			m.cut(func(s *session) bool { return !is.admits(s.pin) })
			m.refusal, m.graceEnd = nil, time.Time{}
			changed = append(changed, name)
		}
	}
	h.records = r.Machines
	return changed, nil
}
