// Package agents holds the tests in which the official TypeScript clients of MCP and A2A,
// and the MCP conformance suite, work the built binary on loopback.
package agents
