//go:build !linux

package bus

import (
	"errors"
	"net"
	"os"
	"time"
)

// hasDirect is false where there are no abstract sockets. No socket or poller is then made.
const hasDirect = false

func detach(*net.UnixConn) (*os.File, error) { return nil, errors.ErrUnsupported }
func sendNow(int, []byte) int                { return 0 }
func receiveNow(int, []byte) (int, bool)     { return 0, false }
func unreadBytes(int) int                    { return 0 }
func shutDown(int)                           {}

type poller struct{}

func newBell() (*poller, error)                         { return nil, errors.ErrUnsupported }
func newPoller() (*poller, error)                       { return nil, errors.ErrUnsupported }
func (*poller) onRing(func() bool)                      {}
func (*poller) add(int) error                           { return errors.ErrUnsupported }
func (*poller) wait(time.Duration, []int) ([]int, bool) { return nil, false }
func (*poller) interrupt()                              {}
func (*poller) close()                                  {}
