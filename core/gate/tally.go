package gate

import "maps"

// Verdicts returns how many runs have ended in each verdict since the gate was made.
func (g *Gate) Verdicts() map[Verdict]uint64 {
	counts := map[Verdict]uint64{Pass: 0, Fail: 0, Inconclusive: 0, ManualReview: 0}
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.Copy(counts, g.verdicts)
	return counts
}

func (g *Gate) count(verdict Verdict) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.verdicts[verdict]++
}
