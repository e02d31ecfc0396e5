package library

import "errors"

// A Proposal is a skill, or a new version of one, that waits for the owner.
type Proposal struct {
	ID string `json:"skill_id"`
	// File is where Text is kept.
	File string `json:"file"`
	Text string `json:"text"`
	// Diff is against the skill in use, and empty for a new skill.
	Diff     string   `json:"diff,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Propose saves text for the owner to accept.
func (l *Library) Propose(id string, text []byte, why string) (Proposal, error) {
	return Proposal{}, errors.ErrUnsupported
}
