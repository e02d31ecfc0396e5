package gate

import (
	"context"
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
	// approved holds who allowed an action for the rest of a connection.
	approved map[allowance]string
	// doubts holds when each lapses.
	doubts map[doubtKey]time.Time
	// doubtAll is when the last doubt lapses for which there was no room.
	doubtAll time.Time
}

type allowance struct{ holder, connection, action string }

func (c *call) allowance() allowance {
	return allowance{c.caller.Holder(), c.caller.Connection, c.Action}
}

type doubtKey [sha256.Size]byte

func (c *call) doubtKey() doubtKey { return sha256.Sum256([]byte(c.caller.Name + " " + c.identity())) }

func (g *guests) approver(a allowance) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.approved[a]
}

// approve does nothing for a call that has been cut short, perhaps by a halt.
func (g *guests) approve(ctx context.Context, a allowance, by string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.approved == nil {
		g.approved = map[allowance]string{}
	}
	if ctx.Err() == nil {
		g.approved[a] = by
	}
}

func (g *guests) forgetApprovals() {
	g.mu.Lock()
	defer g.mu.Unlock()
	clear(g.approved)
}

// Disconnect forgets what was approved for a guest's connection, or for all of them if it names none. Their runs have ended.
func (g *Gate) Disconnect(guest Caller) {
	g.guests.mu.Lock()
	defer g.guests.mu.Unlock()
	maps.DeleteFunc(g.guests.approved, func(a allowance, _ string) bool {
		return a.holder == guest.Holder() && (guest.Connection == "" || a.connection == guest.Connection)
	})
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
	} else {
		g.doubtAll = now.Add(doubtLifetime)
	}
}

func (g *guests) doubted(key doubtKey) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return time.Now().Before(g.doubts[key]) || time.Now().Before(g.doubtAll)
}

func (g *guests) settle(key doubtKey) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.doubts, key)
}
