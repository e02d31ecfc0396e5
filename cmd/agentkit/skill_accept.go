package main

import (
	"errors"

	"github.com/spf13/cobra"

	"agentkit/core/library"
)

// offerProposal shows a proposal on stderr. At a terminal it asks whether to accept it, and else says how.
func offerProposal(*cobra.Command, library.Proposal) error { return errors.ErrUnsupported }
