package link

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"agentkit/internal/home"
	"agentkit/internal/suggest"
)

// ErrNotInvited is the cause of an error about a machine that the hub has never heard of.
var ErrNotInvited = errors.New("was never invited here")

// registry is a hub's key and all that it knows of its machines. It belongs to
// the state folder, so it serves whichever flow listens.
type registry struct {
	versioned
	Key      key               `json:"key"`
	Machines map[string]record `json:"machines"`
}

// record is one machine's entry.
type record struct {
	// Key is the pin of the machine that joined, and Spent the secret that it joined with.
	Key     digest `json:"key,omitempty"`
	Spent   digest `json:"spent,omitempty"`
	Revoked bool   `json:"revoked,omitempty"`
	// Invited is the secret of the token that is out.
	Invited digest    `json:"invited,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
}

func (r record) joined() bool { return r.Key.valid() && !r.Revoked }

func (r record) admits(pin digest) bool { return r.joined() && r.Key.is(pin) }

func registryFile(state home.Home) string { return filepath.Join(state.Link(), "hub.json") }

func (r *registry) whole() bool { return r.Key.valid() && r.Machines != nil }

func (r *registry) remedy() string { return "delete it and invite every machine again" }

// changeRegistry saves what change makes of the registry, unless it fails.
func changeRegistry(state home.Home, change func(*registry) error) error {
	path := registryFile(state)
	unlock, err := lock(path)
	if err != nil {
		return err
	}
	defer unlock()
	r := new(registry)
	if err := load(path, r); err != nil {
		return err
	}
	if !r.whole() {
		*r = registry{versioned{storeVersion}, newKey(), map[string]record{}}
	}
	if err := change(r); err != nil {
		return err
	}
	return save(path, r)
}

// Joined lists the machines that hold a credential, with no hub running.
func Joined(state home.Home) ([]string, error) {
	var r registry
	err := load(registryFile(state), &r)
	return joinedOf(r.Machines), err
}

func joinedOf(records map[string]record) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(records)), func(name string) bool { return !records[name].joined() })
}

// Revoke ends a machine's credential, and any token that is out for it, with no hub running.
// One that does run notices within a second.
func Revoke(state home.Home, machine string) error {
	return changeRegistry(state, func(r *registry) error {
		known, ok := r.Machines[machine]
		if !ok {
			return fmt.Errorf("machine %q %w%s", machine, ErrNotInvited, suggest.Hint(machine, slices.Sorted(maps.Keys(r.Machines))))
		}
		r.Machines[machine] = record{Key: known.Key, Spent: known.Spent, Revoked: true}
		return nil
	})
}

// judge returns why a machine that holds this key and shows this secret may not come in, or nil.
// Only one that holds the machine's key or token learns anything about it.
func (r record) judge(machine string, pin digest, secret []byte, now time.Time) *Refusal {
	again := fmt.Sprintf("run `agentkit invite %s` on the hub, and join with the new token", machine)
	shown := digestOf(secret)
	switch {
	case r.admits(pin):
		return nil
	case r.Key.is(pin):
		return refuse(Revoked, "the hub has revoked machine %q; %s", machine, again)
	case len(secret) == 0:
		return refuse(Unknown, "the hub does not know this machine's key: another has joined as %q since; %s", machine, again)
	case r.Spent.is(shown):
		return refuse(TokenUsed, "the token has been used already; %s", again)
	case !r.Invited.is(shown):
		return refuse(Unknown, "the hub does not know this token: it was revoked, or a newer one replaced it; %s", again)
	case !now.Before(r.Expires):
		return refuse(TokenExpired, "the token expired %s ago; %s", now.Sub(r.Expires).Round(time.Second), again)
	}
	return nil
}
