//go:build !linux

package bus

// hasDirect is false where there are no abstract sockets. No socket is then made.
const hasDirect = false

func sendNow(uintptr, []byte) int            { return 0 }
func receiveNow(uintptr, []byte) (int, bool) { return 0, false }
func unreadBytes(uintptr) int                { return 0 }
