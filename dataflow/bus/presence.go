package bus

import (
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	pb "agentkit/proto/agentkit/v1"
)

// taps is what a sender knows of its taps. It keeps one lease for all of a sort, so that their number costs nothing.
type taps struct {
	// mapping and plain are when the word runs out of those that can map shared memory, and those that cannot.
	mapping, plain time.Time
	// heard is the same for both, if they are counted.
	heard   time.Time
	counted bool
	// answered is set once mapping is a tap's word, and not an assumption.
	answered bool
}

func (s *Sender) listenToTaps() error {
	if err := s.conn.subscribe(s.presence, s.hearTap); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// One that was there first has yet to answer, and must not miss the first messages.
	s.taps.mapping = time.Now().Add(joinPatience)
	s.callRoll()
	return nil
}

// CountTaps makes taps count for [Sender.Heard] and for resync, which must not be nil.
// They are still never waited for.
func (s *Sender) CountTaps() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taps.counted = true
	s.callRoll()
}

// Heard reports whether a counted tap, or a receiver that is not gone, listens.
func (s *Sender) Heard() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.peers, func(p *peer) bool { return !p.gone }) || time.Now().Before(s.taps.heard)
}

func (s *Sender) hearTap(m *nats.Msg) {
	presence := new(pb.Presence)
	if proto.Unmarshal(m.Data, presence) != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	until := now.Add(tapLease)
	if presence.GetMaps() {
		s.taps.mapping, s.taps.answered = until, true
	} else {
		s.taps.plain = until
	}
	if presence.GetResync() {
		s.callRoll()
	}
	if !s.taps.counted {
		return
	}
	lapsed := !now.Before(s.taps.heard)
	s.taps.heard = until
	if lapsed || presence.GetResync() {
		s.resync()
	}
}

// callRoll asks the taps for their word, and shows them the offer of shared memory.
func (s *Sender) callRoll() {
	probe := s.newProbe()
	probe.RollCall = true
	_ = s.broadcast(probe, true) // a tap that misses it renews its word anyway
}
