// Package gate is the one way to an action. Every call is checked, decided,
// recorded, performed at most once, and its result recorded, in that order.
package gate

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"sync"

	"agentkit/core/catalog"
	"agentkit/core/journal"
	"agentkit/dataflow/graph"
	"agentkit/internal/secret"
	"agentkit/internal/version"
	pb "agentkit/proto/agentkit/v1"
)

// Actions is what the gate stands in front of: a [catalog.Catalog].
type Actions interface {
	Find(ctx context.Context, name string) (catalog.Found, error)
	Deliver(context.Context, catalog.Found, catalog.Delivery) (json.RawMessage, *pb.Escalation, error)
	MakeSafe(ctx context.Context, node string) error
	Halted() (halted bool, epoch uint64)
}

// Config is what a Gate works with. Its functions must not block.
type Config struct {
	Flow string
	// Policy returns the policy in force, which a reload may replace at any time.
	Policy  func() graph.Policy
	Actions Actions
	Journal *journal.Journal
	Secrets *secret.Store
	// Emit sends on core/events, and Log adds to the flow's log.
	Emit func(*pb.Event)
	Log  func(level, message string)
	// Alert draws the owner's attention to an approval.
	Alert func(Approval)
}

// Gate guards one flow's actions.
type Gate struct {
	Config
	build     string
	approvals approvals
	locks     locks
	guests    guests
	grants    sync.Map // grant to *grant
	running   sync.WaitGroup

	mu     sync.Mutex
	runs   map[*run]bool
	closed bool
	// verdicts counts the runs that have ended.
	verdicts map[Verdict]uint64
	// unrecorded is set while the journal fails, so that this is logged once.
	unrecorded bool
}

// New returns a gate with no run in progress.
func New(config Config) *Gate {
	return &Gate{Config: config, build: version.Build(), runs: map[*run]bool{}, verdicts: map[Verdict]uint64{}}
}

// Caller is who a run acts for. It stays the same through whatever that run starts.
type Caller struct {
	Name string
	// Trusted callers, the owner and the owner's skills, may act without asking.
	Trusted bool
	// Guest marks a caller that came by a protocol, such as MCP.
	Guest bool
	Scope Scope
	// Credential tells apart guests that have had one name.
	Credential string
	// Connection, if not "", names the guest's connection, for the rest of which the owner may approve an act.
	Connection string
	// modelled is set where a model chooses on a guest's behalf.
	modelled bool
}

// planner is the caller of what a model chooses on the owner's behalf.
const planner = "planner"

// Owner is whoever can read the state folder.
func Owner() Caller { return Caller{Name: "owner", Trusted: true} }

// Holder names a guest, with its credential, for what is kept of it.
func (c Caller) Holder() string {
	if c.Credential == "" {
		return c.Name
	}
	return c.Name + " " + c.Credential
}

// limited returns the caller for what a model chose on c's behalf. One that is not
// trusted keeps its own name, or a rule for the planner would widen its rights.
func (c Caller) limited() Caller {
	if c.Trusted {
		return Caller{Name: planner}
	}
	c.modelled = c.Guest
	return c
}

// Halt cancels the runs in progress. A lone read goes on.
func (g *Gate) Halt() {
	defer g.guests.forgetApprovals() // last, so that an approval which was given just now goes too
	g.mu.Lock()
	defer g.mu.Unlock()
	for r := range g.runs {
		if !r.loneRead.Load() {
			r.cancel(errHalted)
		}
	}
}

// Close cancels the runs in progress and refuses new ones. The channel is closed when all have ended.
func (g *Gate) Close() <-chan struct{} {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
	for r := range g.runs {
		r.cancel(errStopping)
	}
	ended := make(chan struct{})
	go func() {
		g.running.Wait()
		close(ended)
	}()
	return ended
}

// noteJournal logs the first of a series of failures to record, and their end.
func (g *Gate) noteJournal(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err != nil && !g.unrecorded {
		g.Log("error", "changes are refused, and reads may go unrecorded: "+err.Error())
	} else if err == nil && g.unrecorded {
		g.Log("info", "the journal can be written again")
	}
	g.unrecorded = err != nil
}

// NewRunID returns an id for [RunSpec.ID].
func NewRunID() string { return newID(runIDLength) }

func newID(length int) string { return strings.ToLower(rand.Text()[:length]) }
