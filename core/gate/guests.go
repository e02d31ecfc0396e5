package gate

import (
	"crypto/sha256"
	"maps"
	"sync"
	"time"
)

const (
	// doubtLifetime is how long a guest needs approval to repeat a call whose outcome is unknown.
	doubtLifetime = 10 * time.Minute
	maxDoubts     = 4096
)

// guests is what outlasts the runs of guests, each of whose calls is a run of its own.
type guests struct {
	mu sync.Mutex
	// approved holds, by connection and action, who allowed it for the rest of that connection.
	approved map[string]map[string]string
	// doubts holds when each lapses.
	doubts map[doubtKey]time.Time
}

type doubtKey [sha256.Size]byte

func (c *call) doubtKey() doubtKey { return sha256.Sum256([]byte(c.caller.Name + " " + c.identity())) }

func (g *guests) approver(connection, action string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.approved[connection][action]
}

func (g *guests) approve(connection, action, by string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.approved == nil {
		g.approved = map[string]map[string]string{}
	}
	if g.approved[connection] == nil {
		g.approved[connection] = map[string]string{}
	}
	g.approved[connection][action] = by
}

func (g *guests) forgetApprovals() {
	g.mu.Lock()
	defer g.mu.Unlock()
	clear(g.approved)
}

// Disconnect forgets what was approved for a [Caller.Connection], whose runs have ended.
func (g *Gate) Disconnect(connection string) {
	g.guests.mu.Lock()
	defer g.guests.mu.Unlock()
	delete(g.guests.approved, connection)
}

func (g *guests) doubt(key doubtKey) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.doubts == nil {
		g.doubts = map[doubtKey]time.Time{}
	}
	now := time.Now()
	maps.DeleteFunc(g.doubts, func(_ doubtKey, lapses time.Time) bool { return now.After(lapses) })
	if len(g.doubts) < maxDoubts {
		g.doubts[key] = now.Add(doubtLifetime)
	}
}

func (g *guests) doubted(key doubtKey) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return time.Now().Before(g.doubts[key])
}

func (g *guests) settle(key doubtKey) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.doubts, key)
}
