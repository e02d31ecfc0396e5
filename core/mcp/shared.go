package mcp

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"agentkit/core/client"
	"agentkit/core/gate"
)

// shared is what the servers of one process remember together, since a client may have a new one for each request.
type shared struct {
	mu sync.Mutex
	// menus holds those of the latest revision, by scope.
	menus map[string]*menu
	// told holds the approvals that their caller has been told of, until each expires.
	told map[string]time.Time
}

func newShared() *shared { return &shared{menus: map[string]*menu{}, told: map[string]time.Time{}} }

func (s *shared) menuOf(scope gate.Scope, offer client.Offer) *menu {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.menus, func(_ string, m *menu) bool { return m.offer.Revision != offer.Revision })
	key := fmt.Sprintf("%t %q", scope.ReadOnly, scope.Globs)
	if s.menus[key] == nil {
		s.menus[key] = newMenu(offer)
	}
	return s.menus[key]
}

// tell reports whether an approval is news to its caller, which it then no longer is.
func (s *shared) tell(a gate.Approval) (news bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, told := s.told[a.ID]; told {
		return false
	}
	maps.DeleteFunc(s.told, func(_ string, expires time.Time) bool { return time.Now().After(expires) })
	s.told[a.ID] = a.Expires
	return true
}
