package bus

import (
	"context"
	"slices"
	"time"
)

// Settle returns once each backpressure receiver has queued all that was sent, or is gone.
// What another output sends after that cannot overtake it.
func (s *Sender) Settle(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.takeTurn(ctx); err != nil {
		return err
	}
	defer func() { <-s.turn }()
	behind := func(p *peer) bool { return p.GetBackpressure() && !p.gone && p.latest.GetSequence() < s.sequence }
	if !slices.ContainsFunc(s.peers, behind) {
		return nil
	}
	s.probe()
	impatience := time.NewTicker(patience)
	defer impatience.Stop()
	for slices.ContainsFunc(s.peers, behind) {
		if err := s.wait(ctx, impatience.C); err != nil {
			return err
		}
	}
	return nil
}
