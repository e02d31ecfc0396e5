// Package node is the SDK for writing a node in Go.
//
// A node is declared, then opened. [Define] takes a function that declares ports
// and actions from the config, and touches nothing else: it also runs when a file
// is only validated. That function returns an [Opener], which takes hold of the
// hardware and attaches handlers. [Main] runs the result as a program.
//
// The handlers of one node, for inputs and actions alike, run one at a time, so
// they need no locks among themselves. Work that is not caused by an input runs
// under [Go].
//
// An error from an input's handler is logged, and the node goes on. The node fails
// on an error of class [Fatal], and finishes on [ErrDone] or when all of its
// inputs have closed.
//
// A node that drives something declares an [Actuator], and gets its safe state,
// holds, command expiry and halt from this package.
package node
