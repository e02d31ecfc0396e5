package graph

import "fmt"

// Overlap says whether two claims that differ in their text take the same resource, as
// two names of one thing do. If they may, it returns the reason, such as "they are one
// line on this board", and otherwise "". What is not certain is only a warning.
// Unless the claims are made here, this machine's hardware says nothing about them.
type Overlap func(claim, other string, here bool) (reason string, certain bool)

// holdings are the claims seen so far on one machine, each with the first node that made it.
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
	machines := map[string]holdings{}
	for _, d := range l.drafts {
		if held := machines[d.Machine]; !d.configUnsure && !d.machineUnsure {
			l.checkClaims(d.Node, d.Declared.GetClaims(), &held)
			held.add(d.Node, d.Declared.GetClaims())
			machines[d.Machine] = held
		}
	}
}

// checkClaims reports at most one problem for each of a node's claims.
func (r *report) checkClaims(n *Node, claims []string, held *holdings) {
	for _, claim := range claims {
		if holder := held.holder[claim]; holder != nil {
			r.add(n.at(), 0, false, fmt.Sprintf("%s is already used by %s", claim, holder.mention()))
			continue
		}
		other, reason, certain := held.overlapping(claim, !n.Remote, r.flow.overlap)
		if reason == "" {
			continue
		}
		verb, holder := "may already be", held.holder[other]
		if certain {
			verb = "is already"
		}
		r.add(n.at(), 0, !certain, fmt.Sprintf("%s %s used by %s, as %s: %s", claim, verb, holder.mention(), other, reason))
	}
}

// mention names a node in a problem of another. One from a [Part] has no line.
func (n *Node) mention() string {
	if n.Line == 0 {
		return fmt.Sprintf("%.80q", n.ID)
	}
	return fmt.Sprintf("%.80q on line %d", n.ID, n.Line)
}

// overlapping returns the first claim that certainly overlaps, or else the first that may.
func (h *holdings) overlapping(claim string, here bool, overlap Overlap) (other, reason string, certain bool) {
	if overlap == nil {
		return "", "", false
	}
	for _, candidate := range h.claims {
		switch why, sure := overlap(claim, candidate, here); {
		case why != "" && sure:
			return candidate, why, true
		case reason == "":
			other, reason = candidate, why
		}
	}
	return other, reason, false
}
