package link

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// connectTime is how long a dial waits for any address to answer at all.
	connectTime = 3 * time.Second
	// redial spaces the attempts at one address. TCP's own would leave a healed link idle for seconds.
	redial = 500 * time.Millisecond
	// headStart is what the address that last worked gets over the others.
	headStart = 100 * time.Millisecond
	// refusedRetry spaces the attempts of a machine that was refused.
	refusedRetry = 2 * time.Second
)

// Spoke is a machine's end of the link. It is safe for concurrent use. A daemon must
// have only one: the hub takes each for another daemon.
type Spoke struct {
	credential credential
	build      build
	instance   string
	tls        *tls.Config
	leaf       leaf

	mu sync.Mutex
	// preferred is the address that last worked.
	preferred string
}

func newSpoke(c credential) (*Spoke, error) {
	config, err := c.Key.tlsConfig()
	if err != nil {
		return nil, err
	}
	// This runs before the machine shows its own key, or a token.
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if !c.Hub.is(peerPin(state)) {
			return errWrongKey
		}
		return nil
	}
	return &Spoke{credential: c, build: thisBuild(), instance: rand.Text(), tls: config, preferred: c.Addresses[0]}, nil
}

var errWrongKey = errors.New("wrong key")

// Machine returns the name that the hub knows this machine by.
func (s *Spoke) Machine() string { return s.credential.Machine }

// Addresses returns where the hub is looked for.
func (s *Spoke) Addresses() []string { return slices.Clone(s.credential.Addresses) }

// Dial connects to one of the hub's services. It tries once, for a few seconds: see [Refusal]
// and [RetryAfter]. The context covers only the dial. Closing the connection never waits.
func (s *Spoke) Dial(ctx context.Context, service string) (net.Conn, error) {
	c, err := s.dial(ctx, service, nil)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// RetryAfter returns how long to wait after a dial has failed with err.
func RetryAfter(err error) time.Duration {
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Reason != Unavailable {
		return refusedRetry
	}
	return redial / 2
}

func (s *Spoke) dial(ctx context.Context, service string, secret []byte) (*conn, error) {
	c, err := s.findHub(ctx)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, c.abort)
	err = s.greet(c, hello{build: s.build, Machine: s.Machine(), Service: service, Instance: s.instance, Secret: secret})
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		c.abort()
		return nil, err
	}
	return c, nil
}

func (s *Spoke) greet(c *conn, said hello) error {
	var answer welcome
	err := WriteFrame(c, said, maxHello)
	if err == nil {
		err = ReadFrame(c, &answer, maxHello)
	}
	switch {
	case err != nil:
		return fmt.Errorf("the hub at %s did not answer: %w", c.RemoteAddr(), err)
	case answer.Protocol != s.build.Protocol:
		return mismatch(s.Machine(), s.build, answer.build)
	case answer.Refusal != nil:
		return refuse(answer.Refusal.Reason, "%s", answer.Refusal.Message)
	}
	return c.trust()
}

// findHub tries all addresses, and returns the first connection on which the hub has proved itself.
func (s *Spoke) findHub(ctx context.Context) (*conn, error) {
	s.mu.Lock()
	preferred := s.preferred
	s.mu.Unlock()
	addresses := s.credential.Addresses
	failures := make([]error, len(addresses))
	c, found := first(ctx, len(addresses), func(ctx context.Context, i int) (c *conn, ok bool) {
		if addresses[i] != preferred {
			pause(ctx, headStart)
		}
		c, failures[i] = s.secure(ctx, addresses[i])
		return c, failures[i] == nil
	})
	if found >= 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.preferred = addresses[found]
		return c, nil
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	var reasons []string
	for i, err := range failures {
		if errors.Is(err, errWrongKey) {
			return nil, refuse(WrongHub, "the certificate at %s is not that of the hub that invited this machine; "+
				"if the hub's state folder is new, join again with a new token", addresses[i])
		}
		if op, ok := errors.AsType[*net.OpError](err); ok {
			err = op.Err
		}
		reasons = append(reasons, fmt.Sprintf("%s (%v)", addresses[i], err))
	}
	return nil, fmt.Errorf("cannot reach the hub at %s; check that it runs with --listen, and that no firewall is in the way", strings.Join(reasons, ", "))
}

func (s *Spoke) secure(ctx context.Context, address string) (*conn, error) {
	tcp, err := connect(ctx, address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	raw := newSocket(tcp)
	c := &conn{Conn: tls.Client(raw, s.tls), socket: raw}
	if err := c.HandshakeContext(ctx); err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

// connect begins another attempt each time that the earlier ones have had no answer for a while.
func connect(ctx context.Context, address string) (*net.TCPConn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTime)
	defer cancel()
	var failure error
	var failed sync.Once
	c, found := first(ctx, int(connectTime/redial), func(ctx context.Context, i int) (net.Conn, bool) {
		pause(ctx, time.Duration(i)*redial)
		c, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			failed.Do(func() { failure = err; cancel() })
		}
		return c, err == nil
	})
	if found < 0 {
		return nil, failure
	}
	return c.(*net.TCPConn), nil
}

// first runs n attempts at once. It returns the connection and number of the first to
// succeed, or -1, when the others have been cancelled and have ended.
func first[C net.Conn](ctx context.Context, n int, attempt func(ctx context.Context, i int) (C, bool)) (winner C, found int) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	found = -1
	var mu sync.Mutex
	var attempts sync.WaitGroup
	for i := range n {
		attempts.Go(func() {
			c, ok := attempt(ctx, i)
			mu.Lock()
			defer mu.Unlock()
			if ok && found >= 0 {
				_ = c.Close()
			} else if ok {
				winner, found = c, i
				cancel()
			}
		})
	}
	attempts.Wait()
	return winner, found
}
