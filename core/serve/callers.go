package serve

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"agentkit/core/client"
	"agentkit/core/token"
	"agentkit/dataflow/logs"
)

// revocationPoll is how often the tokens are read while no request does it.
const revocationPoll = 250 * time.Millisecond

var (
	errWrongToken = errors.New("the token is wrong, or has been revoked")
	errNoTokens   = errors.New("the server cannot read its tokens, and refuses everyone; `agentkit token list` tells its owner why")
)

// callers keeps those who have shown a token in step with the token file.
type callers struct {
	ctx    context.Context
	store  *token.Store
	host   client.Host
	limits *limits
	note   func(level, message string)
	// anyone stands for all requests that need no token and show none.
	anyone    *caller
	attending sync.WaitGroup

	mu sync.Mutex
	// known is by the token's hash.
	known map[string]*caller
	// problem is why the file could not be read last time.
	problem string
}

// caller is one token in use.
type caller struct {
	token    token.Token
	identity client.Identity
	// valid ends when the token is revoked, or the server closes.
	valid  context.Context
	revoke context.CancelCauseFunc
	// requests is added to only while the caller is known.
	requests sync.WaitGroup

	pace               *rate.Limiter
	open, spare, bytes atomic.Int64
}

func newCallers(ctx context.Context, store *token.Store, host client.Host, limits *limits, note func(level, message string)) *callers {
	c := &callers{ctx: ctx, store: store, host: host, limits: limits, note: note, known: map[string]*caller{}}
	c.anyone = c.newCaller()
	return c
}

func (c *callers) newCaller() *caller {
	who := &caller{pace: rate.NewLimiter(c.limits.rate, c.limits.burst)}
	who.valid, who.revoke = context.WithCancelCause(c.ctx)
	return who
}

// enter returns the caller with this secret, whose requests.Done must then be called.
func (c *callers) enter(secret string) (*caller, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return nil, errStopping
	}
	tokens, err := c.refresh()
	if err != nil {
		return nil, err
	}
	t, ok := token.Match(tokens, secret)
	if !ok {
		return nil, errWrongToken
	}
	who := c.known[t.SHA256]
	if who == nil {
		who = c.newCaller()
		who.token, who.identity = t, client.Identity{Name: t.Caller(), Scope: t.Scope, Credential: t.ID()}
		c.known[t.SHA256] = who
		c.attending.Go(func() { c.attend(who) })
	}
	who.requests.Add(1)
	return who, nil
}

// attend cancels a caller's tasks once its token is no longer valid.
func (c *callers) attend(who *caller) {
	guest := c.host.Guest(who.identity)
	_ = guest.Attend(who.valid) // it fails only for a flow that is gone, with its tasks
	if !errors.Is(context.Cause(who.valid), errStopping) {
		// A request that was let in just before may have begun one more.
		who.requests.Wait()
		_ = guest.Attend(who.valid)
	}
}

// refresh reads the tokens, and dismisses every caller whose token is gone or changed.
// A file that cannot be read holds none, since none could be revoked in it.
func (c *callers) refresh() ([]token.Token, error) {
	tokens, err := c.store.List()
	problem, cause := "", errWrongToken
	if err != nil {
		problem, cause = err.Error(), errNoTokens
	}
	if problem != c.problem && err != nil {
		c.note(logs.Error, "every token is refused: "+problem)
	} else if problem != c.problem {
		c.note(logs.Info, "the tokens can be read again")
	}
	c.problem = problem
	for hash, who := range c.known {
		if !slices.ContainsFunc(tokens, who.holds) {
			delete(c.known, hash)
			who.revoke(cause)
			c.note(logs.Info, fmt.Sprintf("%s is no longer valid; its requests are ended and its open tasks cancelled", who.identity.Name))
		}
	}
	if err != nil {
		return nil, cause
	}
	return tokens, nil
}

func (who *caller) holds(t token.Token) bool {
	own := who.token
	return t.SHA256 == own.SHA256 && t.Name == own.Name && t.Scope.ReadOnly == own.Scope.ReadOnly && slices.Equal(t.Scope.Globs, own.Scope.Globs)
}

// watch returns when the server closes.
func (c *callers) watch() {
	defer c.attending.Wait()
	for tick := time.Tick(revocationPoll); ; {
		c.mu.Lock()
		closed := c.ctx.Err() != nil // seen under the lock, so that no caller enters later
		if !closed {
			_, _ = c.refresh() // it has logged the error
		}
		c.mu.Unlock()
		if closed {
			return
		}
		select {
		case <-tick:
		case <-c.ctx.Done():
		}
	}
}
