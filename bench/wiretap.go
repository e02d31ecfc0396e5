package main

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
)

// wiretap stands between daemons and their hub on loopback, and counts the bytes that cross.
type wiretap struct {
	net.Listener
	bytes   atomic.Int64
	copying sync.WaitGroup
}

func newWiretap(hub string) (*wiretap, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	w := &wiretap{Listener: listener}
	w.copying.Go(func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", hub)
			if err != nil {
				_ = near.Close() // the hub is away, and the daemon tries again
				continue
			}
			w.copying.Go(func() { w.carry(far, near) })
			w.copying.Go(func() { w.carry(near, far) })
		}
	})
	return w, nil
}

// carry passes the end of a connection on, whatever its cause.
func (w *wiretap) carry(to, from net.Conn) {
	_, _ = io.Copy(to, io.TeeReader(from, w))
	_ = to.Close()
}

// Write only counts.
func (w *wiretap) Write(p []byte) (int, error) {
	w.bytes.Add(int64(len(p)))
	return len(p), nil
}

// close returns once the connections have been ended from outside.
func (w *wiretap) close() error {
	defer w.copying.Wait()
	return w.Close()
}
