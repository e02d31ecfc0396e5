// Package lab makes hosts and the cables between them, on Linux, for a test that must not
// change the machine that it runs on. [Enter] moves the test into user, network, mount and
// process namespaces of its own, so it needs no privilege and leaves nothing behind.
package lab
