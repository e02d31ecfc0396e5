// Package agentkitv1 holds the messages that AgentKit's processes exchange.
// docs/protocol.md says how they are used.
package agentkitv1
