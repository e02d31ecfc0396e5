// Package loopback holds on to a TCP port while nothing listens on it.
package loopback

import (
	"errors"
	"net"
)

// Port refuses connections until its owner listens on it, and again afterwards.
type Port struct {
	Address string

	near, far net.Conn
}

// Reserve picks a free port. An idle connection to it keeps the system from giving it
// to anyone who asks for any port, and does not hinder a listener that names it.
func Reserve() (*Port, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer func() { _ = listener.Close() }()
	p := &Port{Address: listener.Addr().String()}
	if p.far, err = net.Dial("tcp", p.Address); err != nil {
		return nil, err
	}
	if p.near, err = listener.Accept(); err != nil {
		return nil, errors.Join(err, p.far.Close())
	}
	return p, nil
}

// Release gives the port up.
func (p *Port) Release() {
	_ = p.near.Close()
	_ = p.far.Close()
}
