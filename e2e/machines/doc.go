// Package machines tests a hub and its boards from outside, with the built binary: each
// machine is a network namespace, and the tests cut, stall and slow the links between
// them, kill and freeze processes, and set clocks wrong. docs/faults.md gives the method.
package machines
