package link

import (
	"context"
	"errors"
	"path/filepath"

	"agentkit/internal/home"
)

// ErrNotJoined is the error of [Open] on a machine that has no credential.
var ErrNotJoined = errors.New("this machine has not joined a hub; run `agentkit invite MACHINE` on the hub, and `agentkit daemon --join TOKEN` here")

// membership is a machine's file.
type membership struct {
	versioned
	Joined *credential `json:"joined,omitempty"`
	// Joining is saved before the hub hears of it, so that a join whose answer was lost can be finished.
	Joining *credential `json:"joining,omitempty"`
}

// credential is one machine's standing with one hub.
type credential struct {
	Machine   string   `json:"machine"`
	Addresses []string `json:"addresses"`
	Hub       digest   `json:"hub"`
	Key       key      `json:"key"`
	// Token is the secret that the key was made for.
	Token digest `json:"token"`
}

func membershipFile(state home.Home) string { return filepath.Join(state.Link(), "machine.json") }

func (m *membership) whole() bool {
	for _, c := range []*credential{m.Joined, m.Joining} {
		if c != nil && (!c.Hub.valid() || !c.Key.valid() || checkName(c.Machine) != nil || checkAddresses(c.Addresses) != nil) {
			return false
		}
	}
	return m.Joined != nil || m.Joining != nil
}

func (m *membership) remedy() string { return "delete it and join with a new token" }

func (c *credential) isFor(t token) bool { return c != nil && c.Token.is(digestOf(t.secret)) }

// Open returns the spoke of a machine that has joined. It needs no hub in reach.
func Open(state home.Home) (*Spoke, error) {
	var m membership
	if err := load(membershipFile(state), &m); err != nil {
		return nil, err
	}
	if m.Joined == nil {
		return nil, ErrNotJoined
	}
	return newSpoke(*m.Joined)
}

// unanswered is the error of a join that may not have reached the hub.
type unanswered struct{ error }

func (u unanswered) Unwrap() error { return u.error }

// Passing reports whether a [Join] that has failed with err is worth trying again.
func Passing(err error) bool {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Reason == Unavailable
	}
	_, ok := errors.AsType[unanswered](err)
	return ok
}

// Join makes this machine a key, and spends the token on it. It tries once: after an error that is
// [Passing], call it again. With the token that the machine joined by, it is [Open].
// An earlier credential is kept until the hub has accepted the new one.
func Join(ctx context.Context, state home.Home, text string) (*Spoke, error) {
	t, err := parseToken(text)
	if err != nil {
		return nil, err
	}
	path := membershipFile(state)
	unlock, err := lock(path)
	if err != nil {
		return nil, err
	}
	defer unlock()
	m := &membership{versioned: versioned{storeVersion}}
	if err := load(path, m); err != nil {
		return nil, err
	}
	if m.Joined.isFor(t) {
		return newSpoke(*m.Joined)
	}
	if !m.Joining.isFor(t) {
		m.Joining = &credential{Machine: t.machine, Addresses: t.addresses, Hub: t.hub, Key: newKey(), Token: digestOf(t.secret)}
		if err := save(path, m); err != nil {
			return nil, err
		}
	}
	s, err := newSpoke(*m.Joining)
	if err != nil {
		return nil, err
	}
	c, err := s.dial(ctx, joining, t.secret)
	if err != nil {
		return nil, unanswered{err}
	}
	_ = c.Close()
	m.Joined, m.Joining = m.Joining, nil
	if err := save(path, m); err != nil {
		return nil, err
	}
	return s, nil
}
