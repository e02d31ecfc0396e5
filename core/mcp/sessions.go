package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"agentkit/core/client"
)

// The limits, which docs/mcp.md states.
const (
	maxSessions        = 512
	maxSessionsOfToken = 128
	idleTime           = 30 * time.Minute
)

// sessions are kept here as well as in the SDK, which sets no limit, and calls one idle while its client listens.
type sessions struct {
	life    context.Context
	end     context.CancelFunc
	closing sync.WaitGroup

	mu   sync.Mutex
	byID map[string]*session
}

type session struct {
	id     string
	as     client.Identity
	server *server
	// requests counts those that are open. With none, expiry runs from idleSince.
	requests  int
	idleSince time.Time
	expiry    *time.Timer
}

func newSessions() *sessions {
	all := &sessions{byID: map[string]*session{}}
	all.life, all.end = context.WithCancel(context.Background())
	return all
}

// add returns a session that is held. Many clients leave without a word, so at a limit the token's longest idle one makes room.
func (all *sessions) add(as client.Identity, serve func(id string) *server) (*session, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	var oldest *session
	own := 0
	for _, s := range all.byID {
		if s.as.Name != as.Name {
			continue
		}
		if own++; s.requests == 0 && (oldest == nil || s.idleSince.Before(oldest.idleSince)) {
			oldest = s
		}
	}
	switch full := own >= maxSessionsOfToken || len(all.byID) >= maxSessions; {
	case all.life.Err() != nil:
		return nil, errors.New("the flow is stopping")
	case full && oldest == nil:
		return nil, fmt.Errorf("too many MCP sessions are open: the limits are %d for a token and %d in all", maxSessionsOfToken, maxSessions)
	case full:
		all.drop(oldest)
	}
	s := &session{id: rand.Text(), as: as, requests: 1}
	s.server, all.byID[s.id] = serve(s.id), s
	return s, nil
}

// hold keeps a session from being idle until release. It returns nil for one that another token made.
func (all *sessions) hold(as client.Identity, id string) *session {
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.byID[id]
	if s == nil || !reflect.DeepEqual(s.as, as) {
		return nil
	}
	if s.requests++; s.expiry != nil {
		s.expiry.Stop()
	}
	return s
}

func (all *sessions) release(s *session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if s.requests--; s.requests > 0 || all.byID[s.id] == nil {
		return
	}
	s.idleSince, s.expiry = time.Now(), time.AfterFunc(idleTime, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		if s.requests == 0 && time.Since(s.idleSince) >= idleTime {
			all.drop(s)
		}
	})
}

func (all *sessions) remove(s *session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.drop(s)
}

// drop begins to close a session. The caller holds mu.
func (all *sessions) drop(s *session) {
	if all.byID[s.id] == nil {
		return
	}
	if delete(all.byID, s.id); s.expiry != nil {
		s.expiry.Stop()
	}
	all.closing.Go(s.server.close)
}

func (all *sessions) close() {
	all.mu.Lock()
	all.end()
	for _, s := range all.byID {
		all.drop(s)
	}
	all.mu.Unlock()
	all.closing.Wait()
}
