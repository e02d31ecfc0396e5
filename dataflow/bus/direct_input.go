package bus

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"
)

const (
	// helloSize is that of a socket's first record: the key's second half, and the sender's boot.
	helloSize = keySize/2 + 8
	// A caller has helloWait to prove itself, and at most maxCallers are given that chance at once.
	helloWait  = 2 * time.Second
	maxCallers = 16
	// connectWait is how long a sender's messages may come over the bus before that is worth a warning.
	connectWait = 2 * time.Second
)

// door is where the sender of a direct input connects. Any local process can, so
// the sender shows the key, which only it has been sent.
type door struct {
	input    *input
	key      []byte
	listener *net.UnixListener
	poller   *poller
	// line is nil while the edge is on the bus.
	line atomic.Pointer[line]
	// refused is set by the first caller with a wrong key, so that strangers cannot flood the log.
	refused atomic.Bool

	// These belong to the input's ear on the bus.
	busBoot  uint64
	busSince time.Time
	warned   bool
}

// line is a socket whose sender has proved itself.
type line struct {
	*socket
	boot uint64
}

func openDoor(in *input) (*door, error) {
	if !hasDirect {
		return nil, errors.New("only Linux has that")
	}
	d := &door{input: in, poller: in.inbox.lookout.poller, key: make([]byte, keySize)}
	_, _ = rand.Read(d.key) // never fails
	var err error
	if d.listener, err = net.ListenUnix("unix", addressOf(d.key)); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *door) serve() {
	callers := make(chan struct{}, maxCallers)
	for {
		conn, err := d.listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(patience) // out of descriptors
			continue
		}
		select {
		case callers <- struct{}{}:
		default:
			_ = conn.Close()
			continue
		}
		go func() {
			boot, proved := d.greet(conn)
			<-callers
			if !proved {
				_ = conn.Close()
			} else if socket, err := newSocket(conn, d.poller); err == nil {
				d.listen(&line{socket, boot})
			}
		}()
	}
}

func (d *door) greet(conn *net.UnixConn) (boot uint64, proved bool) {
	var record [prefixSize + helloSize]byte
	_ = conn.SetReadDeadline(time.Now().Add(helloWait))
	_, err := io.ReadFull(conn, record[:])
	_ = conn.SetReadDeadline(time.Time{})
	hello := record[prefixSize:]
	proved = err == nil && binary.LittleEndian.Uint32(record[:]) == helloSize &&
		subtle.ConstantTimeCompare(hello[:keySize/2], d.key[keySize/2:]) == 1
	if err == nil && !proved && !d.refused.Swap(true) {
		d.input.trouble(errors.New("turned away a process that called its socket without the key"))
	}
	return binary.LittleEndian.Uint64(hello[keySize/2:]), proved
}

// listen makes l the input's line, until it closes or another takes its place.
func (d *door) listen(l *line) {
	in := d.input
	if earlier := d.line.Swap(l); earlier != nil {
		earlier.hangUp()
		<-earlier.done
	}
	if in.isStopped() {
		l.hangUp()
	}
	e := &ear{input: in, reader: frameReader{copies: true}}
	err := l.read(func(record []byte) bool {
		if len(record) == 0 {
			l.noteEcho()
			return true
		}
		frame := e.reader.read(record)
		if frame != nil {
			in.inbox.lookout.active.Store(true)
			e.take(frame)
		}
		return frame != nil
	})
	if err != nil {
		in.trouble(fmt.Errorf("is back on the bus: %w", err))
	}
	if d.line.CompareAndSwap(l, nil) {
		in.sendFeedback()
	}
}

// current returns the line, if there is a door and a sender is connected to it.
func (d *door) current() *line {
	if d == nil {
		return nil
	}
	return d.line.Load()
}

// carries reports whether the sender with this boot is heard on the line, and so not on the bus.
func (d *door) carries(boot uint64) bool {
	l := d.current()
	return l != nil && l.boot == boot
}

// noteDetour warns, once, of a sender whose messages keep coming over the bus.
func (d *door) noteDetour(boot uint64) {
	switch {
	case d == nil || d.warned:
	case boot != d.busBoot:
		d.busBoot, d.busSince = boot, time.Now()
	case time.Since(d.busSince) > connectWait:
		d.warned = true
		d.input.trouble(errors.New("has `transport: direct`, but uses the bus: its sender has an older SDK, or cannot reach its socket"))
	}
}

func (d *door) sync(ctx context.Context) error {
	if l := d.current(); l != nil {
		return l.sync(ctx)
	}
	return nil
}

func (d *door) close() {
	if d == nil {
		return
	}
	_ = d.listener.Close()
	if l := d.current(); l != nil {
		l.hangUp()
	}
}
