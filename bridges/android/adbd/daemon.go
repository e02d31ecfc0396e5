// Package adbd simulates the phone's side of the adb protocol, so that a real adb server
// can connect to a simulated phone. It offers the shell, single files and TCP ports.
//
// It listens on loopback and checks no key: any user of this machine can reach the phone behind it.
package adbd

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"strings"
	"sync"
	"time"

	"agentkit/bridges/android/internal/loopback"
	"agentkit/bridges/android/link"
)

// patience bounds the wait for a server to notice a change, and for the port to be free.
const patience = 10 * time.Second

// Options say what kind of phone the server sees.
type Options struct {
	// Model is the phone's name in the server's list.
	Model string
	// Unauthorized has the phone ask its owner about the server, until [Daemon.Authorize].
	Unauthorized bool
	// NoShellV2 makes it a phone before Android 7: no shell protocol, and packets of 4,096 bytes.
	NoShellV2 bool
}

// Daemon serves one phone to any adb server that connects.
type Daemon struct {
	phone   link.Link
	options Options
	port    *loopback.Port
	work    sync.WaitGroup

	mu         sync.Mutex
	listener   net.Listener // nil while unplugged
	transports map[*transport]bool
	authorized bool
	closed     bool
	err        error
}

// Listen serves phone on a free port of loopback.
func Listen(phone link.Link, o Options) (*Daemon, error) {
	port, err := loopback.Reserve()
	if err != nil {
		return nil, fmt.Errorf("find a port for the simulated phone: %w", err)
	}
	d := &Daemon{phone: phone, options: o, port: port, transports: map[*transport]bool{}, authorized: !o.Unauthorized}
	if d.Plug(); d.err != nil {
		return nil, d.Close()
	}
	return d, nil
}

// Address returns HOST:PORT, which is also the phone's serial. It stays the same after [Daemon.Plug].
func (d *Daemon) Address() string { return d.port.Address }

// Plug takes connections again. If it cannot, [Daemon.Close] says why.
func (d *Daemon) Plug() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.listener != nil || d.closed {
		return
	}
	// A child process that is just being started holds a copy of the last listener for a moment.
	listener, err := net.Listen("tcp", d.Address())
	for deadline := time.Now().Add(patience); err != nil && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
		listener, err = net.Listen("tcp", d.Address())
	}
	if err != nil {
		d.err = errors.Join(d.err, fmt.Errorf("plug the simulated phone in: %w", err))
		return
	}
	d.listener = listener
	d.work.Go(func() { d.accept(listener) })
}

// Unplug drops every connection, hangs up on every command, and refuses new connections. Nothing more
// is sent, and when it returns the servers have noticed. A command may call it.
func (d *Daemon) Unplug() {
	d.mu.Lock()
	if d.listener != nil {
		_ = d.listener.Close()
		d.listener = nil
	}
	dropped := d.transports
	d.transports = map[*transport]bool{}
	d.mu.Unlock()
	for t := range dropped {
		t.drop()
	}
}

// Authorize is the owner's yes to "Allow USB debugging?". When it returns, the servers that were asking know.
func (d *Daemon) Authorize() {
	d.mu.Lock()
	d.authorized = true
	transports := maps.Clone(d.transports)
	d.mu.Unlock()
	for t := range transports {
		if t.asking.Swap(false) {
			t.welcome()
			t.awaitServer()
		}
	}
}

// Close unplugs the phone for good, and waits for its commands to end. The phone itself stays open.
func (d *Daemon) Close() error {
	d.mu.Lock()
	d.closed = true
	d.mu.Unlock()
	d.Unplug()
	d.work.Wait()
	d.port.Release()
	return d.err
}

func (d *Daemon) accept(listener net.Listener) {
	for {
		socket, err := listener.Accept()
		if err != nil {
			return
		}
		d.mu.Lock()
		if d.listener == listener {
			t := newTransport(d, socket.(*net.TCPConn))
			d.transports[t] = true
			d.work.Go(func() {
				t.serve()
				d.mu.Lock()
				defer d.mu.Unlock()
				delete(d.transports, t)
			})
		} else {
			_ = socket.Close()
		}
		d.mu.Unlock()
	}
}

func (d *Daemon) isAuthorized() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.authorized
}

// banner is how the phone introduces itself.
func (d *Daemon) banner() string {
	model := strings.NewReplacer(":", " ", ";", " ", "=", " ").Replace(cmp.Or(d.options.Model, "Simulated phone"))
	banner := "device::ro.product.name=simulated;ro.product.model=" + model + ";ro.product.device=simulated;"
	if !d.options.NoShellV2 {
		banner += "features=shell_v2,cmd,fixed_push_mkdir"
	}
	return banner
}
