// Package link joins machines to a hub over one TLS 1.3 port.
//
// Each side is known by its key alone, so no check depends on a board's clock.
// A [Hub] invites a machine with a one-time token. The machine [Join]s with a key
// of its own, and from then on its [Spoke] dials named services, each over its own
// connection. The package serves [Leaf] itself: it carries the NATS leaf protocol
// between the two machines' brokers. docs/link.md describes the formats.
package link

// The services that a machine can dial.
const (
	// Leaf carries the bus.
	Leaf = "leaf"
	// Control carries the hub's orders and the machine's news.
	Control = "control"
	// Logs carries the log lines of the machine's nodes.
	Logs = "logs"
	// Deploy carries a binary to the machine.
	Deploy = "deploy"

	// joining does nothing beyond the handshake.
	joining = "join"
)
