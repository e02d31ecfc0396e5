// Package broker runs a flow's embedded NATS server and issues its credentials.
// The node SDK never links it.
package broker

import (
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"agentkit/dataflow/bus"
	pb "agentkit/proto/agentkit/v1"
)

const (
	startTimeout = 30 * time.Second
	// maxPending bounds what the server holds for one client that does not read.
	maxPending = 16 << 20
	// Subjects is the prefix of a flow that has the server to itself.
	Subjects bus.Subjects = "agentkit"
)

// Broker is a NATS server on a loopback port that admits only the users it issued.
type Broker struct {
	server *server.Server
	users  *users
	// leafPort is where a hub's server takes leaves, on loopback.
	leafPort int
	// uplink is the way from a leaf's server to its hub.
	uplink *uplink
}

// Start returns once the server accepts connections.
func Start() (*Broker, error) { return start(func(*server.Options) {}) }

func start(adjust func(*server.Options)) (*Broker, error) {
	known := &users{byName: map[string]*server.User{}, byAddress: map[string]*server.User{}}
	options := &server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT,
		NoLog: true, NoSigs: true, NoSystemAccount: true,
		CustomClientAuthentication: known,
		AuthTimeout:                10,
		MaxPending:                 maxPending,
		// A frozen client loses messages, and never slows their sender.
		NoFastProducerStall: true,
		// The bus uses no headers, and some would make the server publish for their sender.
		NoHeaderSupport: true,
	}
	adjust(options)
	s, err := server.NewServer(options)
	if err != nil {
		return nil, fmt.Errorf("start the bus: %w", err)
	}
	s.Start()
	// Given longer, the server would look only every 25 ms.
	for began := time.Now(); !s.ReadyForConnections(100 * time.Microsecond); time.Sleep(time.Millisecond) {
		if time.Since(began) > startTimeout {
			s.Shutdown()
			return nil, errors.New("the bus cannot listen on 127.0.0.1; check that the loopback interface is up (ip link set lo up)")
		}
	}
	return &Broker{server: s, users: known, leafPort: options.LeafNode.Port}, nil
}

// Issue makes a user with a fresh password and exactly these rights.
func (b *Broker) Issue(name string, rights bus.Rights) *pb.BusAccess {
	user := &server.User{Username: name, Password: rand.Text(), Permissions: permissions(rights)}
	b.users.mu.Lock()
	defer b.users.mu.Unlock()
	b.users.byName[name] = user
	return &pb.BusAccess{Url: b.server.ClientURL(), Prefix: string(Subjects), User: name, Password: user.Password}
}

// Withdraw ends a user's connections, and admits it no more.
func (b *Broker) Withdraw(name string) {
	b.users.mu.Lock()
	delete(b.users.byName, name)
	b.users.mu.Unlock()
	connected, err := b.server.Connz(&server.ConnzOptions{User: name})
	if err != nil || name == "" {
		return // Connz fails only for bad options, and takes "" for everyone
	}
	for _, client := range connected.Conns {
		_ = b.server.DisconnectClientByID(client.Cid) // fails for one that has left
	}
}

func permissions(rights bus.Rights) *server.Permissions {
	return &server.Permissions{Publish: only(rights.Publish), Subscribe: only(rights.Subscribe)}
}

// only exists because the server takes an empty allow list to allow everything.
func only(subjects []string) *server.SubjectPermission {
	if len(subjects) == 0 {
		return &server.SubjectPermission{Deny: []string{">"}}
	}
	return &server.SubjectPermission{Allow: subjects}
}

// InProcess makes a client in this process connect without a socket.
func (b *Broker) InProcess() nats.Option { return nats.InProcessServer(b.server) }

// Close stops the server.
func (b *Broker) Close() {
	if b.uplink != nil {
		b.uplink.close()
	}
	b.server.Shutdown()
	b.server.WaitForShutdown()
}
