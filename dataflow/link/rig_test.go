package link

import (
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
	"agentkit/internal/home"
	pb "agentkit/proto/agentkit/v1"
)

const (
	subjects = broker.Subjects
	patience = time.Minute
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline, tick := time.After(patience), time.Tick(2*time.Millisecond); !holds(); {
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// refused checks that err is a refusal for this reason, and returns its message.
func refused(t *testing.T, err error, reason Reason) string {
	t.Helper()
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok || refusal.Reason != reason {
		t.Fatalf("got %v, and not a refusal for %q", err, reason)
	}
	return refusal.Message
}

func newHome(t *testing.T) home.Home { return home.Home(t.TempDir()) }

// testHub is a hub with a real NATS server, behind a wire that the test controls.
type testHub struct {
	*Hub
	t    *testing.T
	wire *wire
}

func startHub(t *testing.T) *testHub { return startHubIn(t, newHome(t)) }

func startHubIn(t *testing.T, state home.Home) *testHub {
	t.Helper()
	server, err := broker.StartHub()
	must(t, err)
	t.Cleanup(server.Close)
	h, err := Listen(HubConfig{Home: state, Address: "127.0.0.1:0", Broker: server})
	must(t, err)
	t.Cleanup(h.Close)
	h.Handle("echo", func(machine string, conn net.Conn) {
		if WriteFrame(conn, machine, maxHello) == nil {
			_, _ = io.Copy(conn, conn)
		}
	})
	return &testHub{h, t, newWire(t, h.Addr().String())}
}

func (h *testHub) token(name string) string {
	h.t.Helper()
	invitation, err := h.Invite(name, DefaultExpiry, h.wire.address())
	must(h.t, err)
	return invitation.Token
}

func (h *testHub) join(name string) *Spoke {
	h.t.Helper()
	s, err := Join(h.t.Context(), newHome(h.t), h.token(name))
	must(h.t, err)
	return s
}

// board joins a machine with these nodes, and returns it linked, with a client of its bus.
func (h *testHub) board(name string, nodes ...*pb.Setup) (*Spoke, *nats.Conn) {
	h.t.Helper()
	h.SetRights(name, broker.MachineRights(nodes))
	s := h.join(name)
	server, err := s.StartBroker()
	must(h.t, err)
	h.t.Cleanup(server.Close)
	s.Carry(true)
	h.awaitLink(s, true)
	return s, client(h.t, server)
}

func (h *testHub) awaitLink(s *Spoke, want bool) {
	h.t.Helper()
	await(h.t, "both ends agree on the link", func() bool {
		up, _ := s.Linked()
		return up == want && h.State(s.Machine()).Linked == want
	})
}

func (h *testHub) client() *nats.Conn { return client(h.t, h.config.Broker) }

// client may do anything on its own machine's server.
func client(t *testing.T, server *broker.Broker) *nats.Conn {
	t.Helper()
	access := server.Issue("core", bus.Rights{Publish: []string{">"}, Subscribe: []string{">"}})
	conn, err := nats.Connect(access.GetUrl(), nats.UserInfo(access.GetUser(), access.GetPassword()))
	must(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func subscribe(t *testing.T, conn *nats.Conn, subject string) *nats.Subscription {
	t.Helper()
	sub, err := conn.SubscribeSync(subject)
	must(t, err, conn.FlushTimeout(patience))
	return sub
}

// reach publishes until a subscriber has heard it, and returns the other subjects that it heard before.
func reach(t *testing.T, from *nats.Conn, subject string, to *nats.Subscription) (others []string) {
	t.Helper()
	mark := nats.NewInbox()
	await(t, subject+" gets through", func() bool {
		must(t, from.Publish(subject, []byte(mark)))
		for {
			switch m, err := to.NextMsg(10 * time.Millisecond); {
			case err != nil:
				return false
			case string(m.Data) == mark:
				return true
			case m.Subject != subject:
				others = append(others, m.Subject)
			}
		}
	})
	return others
}

func setup(id string, sources ...string) *pb.Setup {
	s := &pb.Setup{Id: id}
	for _, source := range sources {
		s.Inputs = append(s.Inputs, &pb.Wire{Input: source, Node: source, Output: "value"})
	}
	return s
}

// wire is a TCP relay that counts bytes, and can lose or slow them.
type wire struct {
	listener net.Listener
	target   atomic.Value
	bytes    atomic.Int64
	// dark loses everything, and delay is added for every 16 KiB.
	dark  atomic.Bool
	delay atomic.Int64
}

func newWire(t *testing.T, target string) *wire {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	w := &wire{listener: listener}
	w.target.Store(target)
	var running sync.WaitGroup
	var open []net.Conn
	accepting := make(chan struct{})
	go func() {
		defer close(accepting)
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", w.target.Load().(string))
			if err != nil {
				_ = near.Close()
				continue
			}
			open = append(open, near, far)
			running.Go(func() { w.pass(near, far) })
			running.Go(func() { w.pass(far, near) })
		}
	}()
	t.Cleanup(func() {
		_ = listener.Close()
		<-accepting
		for _, conn := range open {
			_ = conn.Close()
		}
		running.Wait()
	})
	return w
}

func (w *wire) address() string { return w.listener.Addr().String() }

func (w *wire) pass(from, to net.Conn) {
	_ = from.(*net.TCPConn).SetReadBuffer(sendBuffer)
	for buffer := make([]byte, 16<<10); ; {
		n, err := from.Read(buffer)
		if !w.dark.Load() {
			time.Sleep(time.Duration(w.delay.Load() * int64(n) / int64(len(buffer))))
			w.bytes.Add(int64(n))
			_, _ = to.Write(buffer[:n])
			if err != nil {
				_ = to.Close()
			}
		}
		if err != nil {
			return
		}
	}
}
