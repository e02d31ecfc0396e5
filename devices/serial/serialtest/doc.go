// Package serialtest gives tests a pty that can be plugged in and unplugged. It needs Linux.
package serialtest
