package graph

import "fmt"

// Overlap says whether two claims that differ in their text take the same resource, as
// two names of one thing do. If they may, it returns the reason, such as "they are one
// line on this board", and otherwise "". What is not certain is only a warning.
type Overlap func(claim, other string) (reason string, certain bool)

// holdings are the claims seen so far, each with the first node that made it.
type holdings struct {
	claims []string
	holder map[string]*Node
}

func (h *holdings) add(n *Node, claims []string) {
	if h.holder == nil {
		h.holder = map[string]*Node{}
	}
	for _, claim := range claims {
		if h.holder[claim] == nil {
			h.claims, h.holder[claim] = append(h.claims, claim), n
		}
	}
}

func (l *loader) checkAllClaims() {
	var held holdings
	for _, d := range l.drafts {
		if !d.configUnsure {
			l.checkClaims(d.Node, d.Declared.GetClaims(), &held)
			held.add(d.Node, d.Declared.GetClaims())
		}
	}
}

// checkClaims reports at most one problem for each of a node's claims.
func (r *report) checkClaims(n *Node, claims []string, held *holdings) {
	for _, claim := range claims {
		if holder := held.holder[claim]; holder != nil {
			r.add(n.at(), 0, false, fmt.Sprintf("%s is already used by %.80q on line %d", claim, holder.ID, holder.Line))
			continue
		}
		other, reason, certain := held.overlapping(claim, r.flow.overlap)
		if reason == "" {
			continue
		}
		verb, holder := "may already be", held.holder[other]
		if certain {
			verb = "is already"
		}
		r.add(n.at(), 0, !certain, fmt.Sprintf("%s %s used by %.80q on line %d, as %s: %s", claim, verb, holder.ID, holder.Line, other, reason))
	}
}

// overlapping returns the first claim that certainly overlaps, or else the first that may.
func (h *holdings) overlapping(claim string, overlap Overlap) (other, reason string, certain bool) {
	if overlap == nil {
		return "", "", false
	}
	for _, candidate := range h.claims {
		switch why, sure := overlap(claim, candidate); {
		case why != "" && sure:
			return candidate, why, true
		case reason == "":
			other, reason = candidate, why
		}
	}
	return other, reason, false
}
