// Package deploy replaces a daemon's binary from its hub.
//
// The installed binary is never touched. A new one is kept in the state folder, and the
// daemon that runs now tries it as a child process. Only when that has come up and
// rejoined is it recorded as current, in one atomic write. So a crash, a hang or a power
// cut before then leaves the old binary in charge, and rolling back takes no step of its own.
package deploy

import (
	"time"

	"agentkit/internal/version"
)

// The methods that a [Board] answers on the control connection.
const (
	// MethodInspect takes nothing, and returns a [Report].
	MethodInspect = "inspect"
	methodOffer   = "deploy"
)

const (
	// MaxSize is the largest binary that can be deployed.
	MaxSize = 256 << 20
	// DefaultTrial is how long a new binary has to come up and rejoin.
	DefaultTrial = time.Minute
	// MinTrial is the least that it can be given.
	MinTrial = steadyTime + time.Second
	// MaxTrial is the most.
	MaxTrial = 10 * time.Minute

	// stallTime is how long a transfer may make no progress.
	stallTime = 30 * time.Second
	maxFrame  = 16 << 10
)

// Report is what a machine says of the binary that it runs.
type Report struct {
	version.Identity
	// Deployed is set if that came from the hub, and is not the installed one.
	Deployed bool `json:"deployed"`
	// Busy is set from an offer until the new binary has been kept or dropped.
	Busy bool    `json:"busy"`
	Last attempt `json:"last,omitzero"`
}

// attempt is how a deploy ended, or how it will have ended if nothing more is heard of it.
type attempt struct {
	ID    string `json:"id"`
	Error string `json:"error,omitempty"`
}

// offer asks a machine to fetch a binary.
type offer struct {
	ID     string `json:"id"`
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
	// Head is the start of the file, which names its architecture.
	Head  []byte        `json:"head"`
	Trial time.Duration `json:"trial"`
}
