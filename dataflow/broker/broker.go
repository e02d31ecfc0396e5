// Package broker runs a flow's embedded NATS server and issues its credentials.
// The node SDK never links it.
package broker

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"sync"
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
}

// Start returns once the server accepts connections.
func Start() (*Broker, error) {
	known := &users{byName: map[string]*server.User{}}
	s, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT,
		NoLog: true, NoSigs: true, NoSystemAccount: true,
		CustomClientAuthentication: known,
		AuthTimeout:                10,
		MaxPending:                 maxPending,
		// A frozen client loses messages, and never slows their sender.
		NoFastProducerStall: true,
	})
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
	return &Broker{server: s, users: known}, nil
}

// Issue makes a user with a fresh password and exactly these rights.
func (b *Broker) Issue(name string, rights bus.Rights) *pb.BusAccess {
	user := &server.User{
		Username: name, Password: rand.Text(),
		Permissions: &server.Permissions{Publish: only(rights.Publish), Subscribe: only(rights.Subscribe)},
	}
	b.users.mu.Lock()
	defer b.users.mu.Unlock()
	b.users.byName[name] = user
	return &pb.BusAccess{Url: b.server.ClientURL(), Prefix: string(Subjects), User: name, Password: user.Password}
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
	b.server.Shutdown()
	b.server.WaitForShutdown()
}

type users struct {
	mu     sync.Mutex
	byName map[string]*server.User
}

// Check admits a client that gives an issued name and its password.
func (u *users) Check(client server.ClientAuthentication) bool {
	given := client.GetOpts()
	u.mu.Lock()
	user := u.byName[given.Username]
	u.mu.Unlock()
	if user == nil || client.Kind() != server.CLIENT || subtle.ConstantTimeCompare([]byte(given.Password), []byte(user.Password)) != 1 {
		return false
	}
	client.RegisterUser(user)
	return true
}
