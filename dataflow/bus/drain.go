package bus

import (
	"context"
	"time"
)

// drainPatience is how long Drain goes on while nothing arrives.
const drainPatience = 2 * time.Second

// Drain returns once the receivers on other machines have confirmed all that was sent before
// it, or are gone. It gives up when ctx ends, or two seconds after they last confirmed anything.
func (s *Sender) Drain(ctx context.Context) {
	s.mu.Lock()
	last := s.sequence
	s.mu.Unlock()
	ends := map[*lane]uint64{}
	var before uint64
	for moved := time.Now(); time.Since(moved) < drainPatience; {
		pending, confirmed := s.owing(last, ends)
		if !pending {
			return
		}
		if confirmed != before {
			before, moved = confirmed, time.Now()
		}
		select {
		case <-s.confirmed:
		case <-time.After(patience):
		case <-ctx.Done():
			return
		}
	}
}

// owing reports whether a lane's receiver has yet to confirm the message last, and how far
// those have come. Ends keeps the position of each lane that the message has left.
func (s *Sender) owing(last uint64, ends map[*lane]uint64) (pending bool, confirmed uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.peers {
		if !p.reachedByLane() {
			continue
		}
		end, left := ends[p.lane]
		if !left && p.lane.sequence() >= last {
			end = p.lane.position
			ends[p.lane] = end
			p.lane.probe()
		}
		if settled := p.lane.sequence() - uint64(len(p.lane.held)); settled < last || p.latest.GetPosition() < end {
			pending, confirmed = true, confirmed+p.latest.GetPosition()
		}
	}
	return pending, confirmed
}
