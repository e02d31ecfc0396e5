//go:build !linux

package atspi

import "net"

func peerOf(net.Conn) int { return 0 }
