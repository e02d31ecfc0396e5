package bus

import (
	"context"
	"time"
)

// drainPatience is how long Drain goes on while nothing arrives.
const drainPatience = 2 * time.Second

// Drain returns once nothing that was sent before it depends on this process: the receivers
// have confirmed what waited for a link or a socket, or lies in shared memory, or they are gone.
// It gives up when ctx ends or, unless a backpressure receiver on this machine has yet to confirm,
// two seconds after they last confirmed anything.
func (s *Sender) Drain(ctx context.Context) {
	s.mu.Lock()
	last, lastShared, forTaps := s.sequence, s.lastShared, s.sharedAt.Add(tapGrace)
	if !s.sharedAt.Before(s.taps.mapping) {
		forTaps = time.Time{}
	}
	s.mu.Unlock()
	defer func() {
		select {
		case <-time.After(time.Until(forTaps)):
		case <-ctx.Done():
		}
	}()
	ends := map[*lane]uint64{}
	var before uint64
	var probed time.Time
	for moved := time.Now(); time.Since(moved) < drainPatience; {
		pending, confirmed := s.owing(last, ends)
		here, lossless, confirmedHere := s.owingHere(last, lastShared)
		if !pending && !here {
			return
		}
		if here && time.Since(probed) >= patience {
			probed = time.Now()
			s.Probe()
		}
		if confirmed += confirmedHere; confirmed != before || lossless {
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

// owingHere is owing for the receivers on this machine. It also reports whether one of those is lossless.
func (s *Sender) owingHere(last, lastShared uint64) (pending, lossless bool, confirmed uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.peers {
		has := p.latest.GetSequence()
		inSocket := p.isLocal() && p.socket != nil && has < last && p.socket.backlogged()
		if inSocket || p.mayMap() && has < lastShared {
			pending, lossless, confirmed = true, lossless || p.GetBackpressure(), confirmed+has
		}
	}
	return pending, lossless, confirmed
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
