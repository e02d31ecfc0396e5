package broker

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"

	"github.com/nats-io/nats-server/v2/server"

	"agentkit/dataflow/bus"
	pb "agentkit/proto/agentkit/v1"
)

// maxSubscriptions bounds what one connection, and so one machine, can make a hub remember.
const maxSubscriptions = 1 << 16

// uncompressed saves a board the memory of a compressor.
var uncompressed = server.CompressionOpts{Mode: server.CompressionOff}

// StartHub is [Start] for a server that other machines' servers can be attached to.
func StartHub() (*Broker, error) {
	return start(func(o *server.Options) {
		o.MaxSubs = maxSubscriptions
		o.LeafNode = server.LeafNodeOpts{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoAdvertise: true, AuthTimeout: 10, Compression: uncompressed}
	})
}

// MachineRights are what a machine with these nodes may do across its link: all that
// the nodes may, less what passes only between them and their own supervisor.
func MachineRights(setups []*pb.Setup) bus.Rights {
	var all bus.Rights
	for _, setup := range setups {
		rights := Subjects.NodeRights(setup)
		all.Publish = append(all.Publish, rights.Publish...)
		all.Subscribe = append(all.Subscribe, slices.DeleteFunc(rights.Subscribe, func(subject string) bool {
			return subject == Subjects.Control(setup.GetId())
		})...)
	}
	slices.Sort(all.Publish)
	slices.Sort(all.Subscribe)
	return bus.Rights{Publish: slices.Compact(all.Publish), Subscribe: slices.Compact(all.Subscribe)}
}

// Attach returns a connection on which the server speaks to one leaf. The leaf has
// exactly these rights, whoever it claims to be: the caller has established that.
func (b *Broker) Attach(name string, rights bus.Rights) (net.Conn, error) {
	if b.leafPort == 0 {
		return nil, errors.New("this bus was not started as a hub")
	}
	conn, err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: b.leafPort})
	if err != nil {
		return nil, fmt.Errorf("attach %s to the bus: %w", name, err)
	}
	address := conn.LocalAddr().String()
	b.users.mu.Lock()
	defer b.users.mu.Unlock()
	b.users.byAddress[address] = &server.User{Username: name, Permissions: permissions(rights)}
	vetting := guard{name: address, hears: slices.Sorted(slices.Values(rights.Subscribe))}
	return &attached{Conn: conn, guard: vetting, forget: sync.OnceFunc(func() {
		b.users.mu.Lock()
		defer b.users.mu.Unlock()
		delete(b.users.byAddress, address)
	})}, nil
}

type attached struct {
	net.Conn
	guard  guard
	passed []byte
	forget func()
}

// Write is for one goroutine at a time.
func (a *attached) Write(b []byte) (n int, err error) {
	if a.passed, err = a.guard.pass(a.passed[:0], b); err != nil {
		return 0, err
	}
	if _, err := a.Conn.Write(a.passed); err != nil {
		return 0, err
	}
	return len(b), nil
}

// Close forgets the address while no other socket can have it yet.
func (a *attached) Close() error {
	a.forget()
	return a.Conn.Close()
}
