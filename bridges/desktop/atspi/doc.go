// Package atspi reads the programs of a Linux desktop over AT-SPI, its accessibility protocol.
//
// A [Bus] keeps a mirror of each program's objects. The first read takes what it can from
// the program's cache and asks for the rest in pipelined calls, over a direct connection
// where the program offers one. Later reads ask again for what events have named, and for
// what changes with no event, such as where things are.
//
// All that a program sends is untrusted. Of one program it reads at most 20,000 objects,
// 200 deep, and 256 KiB of any one text. Of an object with more than 1,000 children it
// reads those from the first that is in view.
package atspi
