// Package clib calls the functions of a C library, as a config declares them.
//
// The library is loaded by the program agentkit-native, so that the importer stays
// static, and can end a call that hangs and outlive one that crashes.
package clib
