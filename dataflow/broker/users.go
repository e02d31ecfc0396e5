package broker

import (
	"crypto/subtle"
	"sync"

	"github.com/nats-io/nats-server/v2/server"
)

// users are those whom the server admits.
type users struct {
	mu     sync.Mutex
	byName map[string]*server.User
	// byAddress holds the leaves, by the near end of the socket that [Broker.Attach] made for each.
	byAddress map[string]*server.User
}

// Check admits a client that gives an issued name and its password, and a leaf that was attached.
func (u *users) Check(client server.ClientAuthentication) bool {
	user := u.find(client)
	if user != nil {
		client.RegisterUser(user)
	}
	return user != nil
}

func (u *users) find(client server.ClientAuthentication) *server.User {
	given, kind, address := client.GetOpts(), client.Kind(), client.RemoteAddress()
	u.mu.Lock()
	defer u.mu.Unlock()
	if kind == server.LEAF && address != nil {
		return u.byAddress[address.String()]
	}
	user := u.byName[given.Username]
	if user == nil || kind != server.CLIENT || subtle.ConstantTimeCompare([]byte(given.Password), []byte(user.Password)) != 1 {
		return nil
	}
	return user
}
