package client

import (
	"context"
	"time"

	"agentkit/dataflow/link"
	"agentkit/internal/version"
)

// Machines is how the owner of a hub looks after the machines that join it.
type Machines interface {
	Invite(context.Context, Invite) (link.Invitation, error)
	// Revoke returns when the machine's connections have ended.
	Revoke(ctx context.Context, machine string) error
	// Deploy returns when the machine runs the binary, or has refused it or rolled back.
	Deploy(context.Context, Deployment) (Deployed, error)
}

// Invite asks for a machine's token.
type Invite struct {
	Machine string        `json:"machine"`
	Expiry  time.Duration `json:"expiry"`
	// Addresses, if any, take the place of those that the hub listens on.
	Addresses []string `json:"addresses,omitempty"`
}

// Build is what one machine runs.
type Build struct {
	Name string `json:"name"`
	version.Identity
	// Deployed is set for a binary that came from the hub, and is not the installed one.
	Deployed bool `json:"deployed"`
	// Error says why the rest is empty.
	Error string `json:"error,omitempty"`
}

// Deployment asks that a machine run another binary.
type Deployment struct {
	Machine string `json:"machine"`
	// Parcel names a copy of the binary in the state folder, since a service cannot read its user's files.
	Parcel string `json:"parcel"`
	// SHA256 is what the copy must have.
	SHA256 string `json:"sha256"`
	// Trial is how long the binary has to come up and rejoin.
	Trial time.Duration `json:"trial"`
}

// Deployed is what a machine runs after a [Deployment].
type Deployed struct {
	Build
	// Changed is false if it ran that before.
	Changed bool `json:"changed"`
}

const (
	methodInspect = "inspect"
	methodInvite  = "invite"
	methodRevoke  = "revoke"
	methodDeploy  = "deploy"
)

// Inspect implements [API].
func (c *Client) Inspect(ctx context.Context) ([]Build, error) {
	return ask[[]Build](ctx, c, methodInspect, nil)
}

// Invite implements [API].
func (c *Client) Invite(ctx context.Context, invite Invite) (link.Invitation, error) {
	return ask[link.Invitation](ctx, c, methodInvite, invite)
}

// Revoke implements [API].
func (c *Client) Revoke(ctx context.Context, machine string) error {
	return tell(ctx, c, methodRevoke, machine)
}

// Deploy implements [API].
func (c *Client) Deploy(ctx context.Context, d Deployment) (Deployed, error) {
	return exchange[Deployed](ctx, c, methodDeploy, d, nil)
}
