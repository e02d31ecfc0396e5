// Package bus is the client side of a flow's NATS bus: its subjects, the
// framing of messages, flow control, and the bounded queues of a node's inputs.
//
// No NATS reply subject is ever used, because the server does not check one
// against the sender's rights. Each party answers on a subject of its own.
package bus
