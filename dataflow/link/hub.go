package link

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
	"agentkit/internal/home"
)

const (
	// DefaultExpiry is how long a token lasts unless its maker says otherwise.
	DefaultExpiry = time.Hour
	// registryPoll is how soon a hub obeys a change that another process made.
	registryPoll = 500 * time.Millisecond
	// relinkGrace is how long a machine counts as linked after a change of its rights has cut its leaf.
	relinkGrace = 2 * time.Second
)

// HubConfig says where a hub listens and what it serves.
type HubConfig struct {
	Home home.Home
	// Address is HOST:PORT. With no host it is every interface, and with port 0 any free one.
	Address string
	// Broker must come from [broker.StartHub].
	Broker *broker.Broker
	// OnChange, if not nil, is called when a machine's [State] may have changed. It is
	// called from many goroutines with no lock held, and must not block.
	OnChange func(machine string)
}

// State is what a hub knows of one machine.
type State struct {
	// Joined is set while the machine holds a credential.
	Joined bool
	// Linked is set while the bus reaches it.
	Linked bool
	// Refusal is why the holder of its key or token was last turned away, while that still matters.
	Refusal *Refusal
}

// Hub lets machines in, and hands their connections to the services. It is safe for concurrent use.
type Hub struct {
	config   HubConfig
	build    build
	pin      digest
	tls      *tls.Config
	listener *net.TCPListener
	lobby    lobby
	cancel   context.CancelFunc
	running  sync.WaitGroup

	// reading orders the readings of the registry, so that an older one never replaces a newer.
	reading sync.Mutex
	read    os.FileInfo

	mu       sync.Mutex
	records  map[string]record
	machines map[string]*machine
	services map[string]func(machine string, conn net.Conn)
}

// machine is what a hub knows of one machine for as long as it runs.
type machine struct {
	rights bus.Rights
	// instance is the daemon that the sessions belong to.
	instance string
	sessions []*session
	// graceEnd is when the machine stops counting as linked without a leaf.
	graceEnd  time.Time
	grace     *time.Timer
	refusal   *Refusal
	refusedAt time.Time
}

// session is one admitted connection.
type session struct {
	*conn
	service string
	pin     digest
	linked  bool
}

func (s *session) isLeaf() bool { return s.service == Leaf }

// cut ends the sessions that match.
func (m *machine) cut(match func(*session) bool) {
	m.sessions = slices.DeleteFunc(m.sessions, func(s *session) bool {
		if !match(s) {
			return false
		}
		s.abort()
		return true
	})
}

func (m *machine) hasLink() bool {
	return slices.ContainsFunc(m.sessions, func(s *session) bool { return s.linked })
}

// Listen opens the hub. Its key is made on first use, and kept in the state folder.
func Listen(config HubConfig) (*Hub, error) {
	h := &Hub{config: config, build: thisBuild(), machines: map[string]*machine{}, services: map[string]func(string, net.Conn){}}
	own, err := hubKey(config.Home)
	if err != nil {
		return nil, err
	}
	h.pin = own.pin()
	if h.tls, err = own.tlsConfig(); err != nil {
		return nil, err
	}
	if err := h.reread(); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", config.Address)
	if err != nil {
		return nil, fmt.Errorf("open the hub: %w; give --listen a free HOST:PORT of this machine, or :PORT for all its addresses", err)
	}
	h.listener = listener.(*net.TCPListener)
	ctx, cancel := context.WithCancel(context.Background())
	h.cancel = cancel
	h.running.Go(func() { h.accept(ctx) })
	h.running.Go(func() { h.watchRegistry(ctx) })
	return h, nil
}

// hubKey writes nothing once there is a key, so that a hub starts on a full disk.
func hubKey(state home.Home) (key, error) {
	var found registry
	if err := load(registryFile(state), &found); err != nil || found.whole() {
		return found.Key, err
	}
	err := changeRegistry(state, func(r *registry) error {
		found = *r
		return nil
	})
	return found.Key, err
}

// Addr returns the address that the hub listens on.
func (h *Hub) Addr() net.Addr { return h.listener.Addr() }

// Close ends every connection, and waits for the services' handlers.
func (h *Hub) Close() {
	h.cancel()
	_ = h.listener.Close()
	h.running.Wait()
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, m := range h.machines {
		if m.grace != nil {
			m.grace.Stop()
		}
	}
}

// Handle has serve called, in a goroutine of its own, for each connection to a service.
// The connection is closed when serve returns, and when the machine is revoked, its daemon
// starts again or the hub closes; serve must return then.
func (h *Hub) Handle(service string, serve func(machine string, conn net.Conn)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.services[service] = serve
}

// machine is called under the lock, and only with a name that the owner gave.
func (h *Hub) machine(name string) *machine {
	if h.machines[name] == nil {
		h.machines[name] = new(machine)
	}
	return h.machines[name]
}

func (h *Hub) changed(name string) {
	if h.config.OnChange != nil {
		h.config.OnChange(name)
	}
}

// SetRights says what a machine may do on the bus: see [broker.MachineRights]. Until
// then it may do nothing. NATS fixes a leaf's rights when it connects, so a change cuts
// the leaf. It is back in a few round trips, and counts as linked meanwhile.
func (h *Hub) SetRights(name string, rights bus.Rights) {
	h.mu.Lock()
	defer h.mu.Unlock()
	m := h.machine(name)
	if slices.Equal(m.rights.Publish, rights.Publish) && slices.Equal(m.rights.Subscribe, rights.Subscribe) {
		return
	}
	m.rights = bus.Rights{Publish: slices.Clone(rights.Publish), Subscribe: slices.Clone(rights.Subscribe)}
	if m.hasLink() {
		if m.grace != nil {
			m.grace.Stop()
		}
		m.graceEnd = time.Now().Add(relinkGrace)
		m.grace = time.AfterFunc(relinkGrace, func() { h.changed(name) })
	}
	m.cut((*session).isLeaf)
}

// State returns what the hub knows of a machine now.
func (h *Hub) State(name string) State {
	h.mu.Lock()
	defer h.mu.Unlock()
	state := State{Joined: h.records[name].joined()}
	if m := h.machines[name]; m != nil {
		state.Linked = state.Joined && (m.hasLink() || time.Now().Before(m.graceEnd))
		if !state.Linked || time.Since(m.refusedAt) < 3*refusedRetry {
			state.Refusal = m.refusal
		}
	}
	return state
}

// Joined lists the machines that hold a credential.
func (h *Hub) Joined() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return joinedOf(h.records)
}

// Invitation is a token, and what it holds that is no secret.
type Invitation struct {
	Machine   string    `json:"machine"`
	Token     string    `json:"token"`
	Addresses []string  `json:"addresses"`
	Expires   time.Time `json:"expires"`
	// Replaces is set if a machine has joined under this name. It is cut off when the token is used.
	Replaces bool `json:"replaces"`
}

// CheckInvite says what is wrong with these arguments of [Hub.Invite].
func CheckInvite(expiry time.Duration, addresses []string) error {
	if expiry <= 0 {
		return fmt.Errorf("a token cannot expire in %s; give a time such as 10m", expiry)
	} else if len(addresses) > 0 {
		return checkAddresses(addresses)
	}
	return nil
}

// Invite makes a token that lets one machine join once, and voids any earlier one for
// that name. With no addresses, the token holds those that the hub listens on.
func (h *Hub) Invite(name string, expiry time.Duration, addresses ...string) (Invitation, error) {
	if len(addresses) == 0 {
		addresses = ownAddresses(h.listener.Addr().(*net.TCPAddr))
	}
	if err := errors.Join(checkName(name), CheckInvite(expiry, addresses)); err != nil {
		return Invitation{}, err
	}
	t := token{hub: h.pin, secret: random(secretSize), machine: name, addresses: addresses}
	invitation := Invitation{Machine: name, Token: t.String(), Addresses: addresses, Expires: time.Now().Add(expiry).Round(0)}
	err := changeRegistry(h.config.Home, func(r *registry) error {
		if !r.Key.pin().is(h.pin) {
			return fmt.Errorf("%s no longer holds the key that this hub started with; start the hub again", registryFile(h.config.Home))
		}
		entry := r.Machines[name]
		entry.Invited, entry.Expires = digestOf(t.secret), invitation.Expires
		r.Machines[name], invitation.Replaces = entry, entry.joined()
		return nil
	})
	if err != nil {
		return Invitation{}, err
	}
	return invitation, h.reread()
}

// Revoke is [Revoke], and the machine's connections have ended when it returns.
func (h *Hub) Revoke(name string) error {
	if err := Revoke(h.config.Home, name); err != nil {
		return err
	}
	return h.reread()
}
