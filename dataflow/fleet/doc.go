// Package fleet keeps the machines of one flow in step. A [Hub] gives [Orders] and each
// board's [Uplink] answers with [News], on a connection that carries nothing else, so that a
// halt never queues behind a stream.
//
// Both are whole state, sent at every change and twice a second. Each echoes the other
// side's monotonic clock, so that either can tell a stale word from a fresh one with no wall clock.
package fleet
