package report

import (
	"cmp"
	"slices"

	"agentkit/core/journal"
)

// A round is one time that a step ran. Its entry is nil on the side that lacks it.
type round struct {
	*entry
	trace *trace
	// index is its place among the trace's entries, and number that among the rounds of its step, or 0 for the only one.
	index, number int
}

type pair struct{ a, b round }

// match pairs the steps of two runs, either of which may be nil. The pairs are in the order
// of b, and what only a has follows the step that it followed there.
func match(a, b *trace) []pair {
	roundsA, roundsB := a.rounds(), b.rounds()
	var pairs []pair
	for key, ofB := range roundsB {
		pairs = append(pairs, matchRounds(roundsA[key], ofB)...)
	}
	for key, ofA := range roundsA {
		if roundsB[key] == nil {
			pairs = append(pairs, matchRounds(ofA, nil)...)
		}
	}
	// follows holds, for each entry of a, the place in b of the last one up to it that has a partner.
	var follows []int
	if a != nil {
		follows = slices.Repeat([]int{-1}, len(a.entries))
	}
	for _, p := range pairs {
		if p.a.entry != nil && p.b.entry != nil {
			follows[p.a.index] = p.b.index
		}
	}
	for i := 1; i < len(follows); i++ {
		if follows[i] < 0 {
			follows[i] = follows[i-1]
		}
	}
	place := func(p pair) (inB, inA int) {
		if p.b.entry != nil {
			return p.b.index, -1
		}
		return follows[p.a.index], p.a.index
	}
	slices.SortFunc(pairs, func(p, q pair) int {
		pb, pa := place(p)
		qb, qa := place(q)
		return cmp.Or(cmp.Compare(pb, qb), cmp.Compare(pa, qa))
	})
	return pairs
}

func (t *trace) rounds() map[stepKey][]round {
	if t == nil {
		return nil
	}
	all := map[stepKey][]round{}
	for i, e := range t.entries {
		all[e.key()] = append(all[e.key()], round{entry: e, trace: t, index: i})
	}
	return all
}

// matchRounds pairs the rounds of one step: first those with the same input, so that an item
// which is added to a list does not shift the others, and then the rest in their order.
func matchRounds(a, b []round) (pairs []pair) {
	if len(a) > 1 || len(b) > 1 {
		for _, rounds := range [][]round{a, b} {
			for i := range rounds {
				rounds[i].number = i + 1
			}
		}
	}
	alikeA, alikeB := byInput(a), byInput(b)
	var restA, restB []round
	for input, ofB := range alikeB {
		matched, leftA, leftB := zip(alikeA[input], ofB, true)
		pairs, restA, restB = append(pairs, matched...), append(restA, leftA...), append(restB, leftB...)
		delete(alikeA, input)
	}
	for _, ofA := range alikeA {
		restA = append(restA, ofA...)
	}
	for _, rest := range [][]round{restA, restB} {
		slices.SortFunc(rest, func(x, y round) int { return cmp.Compare(x.index, y.index) })
	}
	matched, restA, restB := zip(restA, restB, false)
	pairs = append(pairs, matched...)
	for _, r := range restA {
		pairs = append(pairs, pair{a: r})
	}
	for _, r := range restB {
		pairs = append(pairs, pair{b: r})
	}
	return pairs
}

func byInput(rounds []round) map[string][]round {
	alike := map[string][]round{}
	for _, r := range rounds {
		input := string(r.Input)
		if r.Action == "" {
			input = "" // a note holds what was found
		}
		alike[input] = append(alike[input], r)
	}
	return alike
}

// zip pairs rounds in their order. A call that is repeated with the same input is taken for
// a poll, whose last round has the answer, and so goes with the other's last.
func zip(a, b []round, sameInput bool) (pairs []pair, restA, restB []round) {
	polls := func(rounds []round) bool {
		n := len(rounds)
		return n > 0 && rounds[n-1].Outcome == journal.OK && rounds[n-1].kind() == ""
	}
	if sameInput && polls(a) && polls(b) {
		pairs = append(pairs, pair{a[len(a)-1], b[len(b)-1]})
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	n := min(len(a), len(b))
	for i := range n {
		pairs = append(pairs, pair{a[i], b[i]})
	}
	return pairs, a[n:], b[n:]
}
