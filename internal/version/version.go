// Package version identifies this build to the processes that it talks to.
package version

import (
	"fmt"

	pb "agentkit/proto/agentkit/v1"
)

// Release names this build for people.
const Release = "0.1.0"

// protocol changes only when older nodes can no longer be served.
const protocol = 1

// Revision counts the additions to that protocol. From 1, a node can have wires to
// other machines, be rewired while it runs, and use a NATS server of the owner's.
// From 2, it knows shared memory and direct edges. From 3, it gives an output's last message.
const Revision = 3

// Build names the release and, where the binary knows it, the commit.
func Build() string {
	build := Release
	revision, dirty := commit()
	if revision != "" {
		build += fmt.Sprintf("+%.12s", revision)
	}
	if dirty {
		build += ".dirty"
	}
	return build
}

// Current is this build's half of the handshake.
func Current() *pb.Version {
	return &pb.Version{Protocol: protocol, Release: Release, Revision: Revision}
}

// Check reports whether a node and a supervisor can work together.
func Check(node, supervisor *pb.Version) error {
	if node.GetProtocol() == supervisor.GetProtocol() {
		return nil
	}
	return fmt.Errorf("the node speaks protocol %d (release %s) and agentkit speaks protocol %d (release %s); upgrade the older one",
		node.GetProtocol(), node.GetRelease(), supervisor.GetProtocol(), supervisor.GetRelease())
}
