package sim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"agentkit/devices/serial"
)

const (
	serialPoll = 20 * time.Millisecond
	// maxSerialFile bounds a reply, and the record of what was sent.
	maxSerialFile = 1 << 20
)

// serialPort is a port whose far end is files.
type serialPort struct {
	path    string
	replies chan []byte
	closed  chan struct{}
	close   func()

	// These belong to Read.
	unread   []byte
	incoming *os.File
}

// Serial opens a port that is played through files named serial/NODE_ID and an
// extension. What is written to ".in" arrives, and the file is removed. What is sent
// is added to ".out", and is answered with the content of ".reply", if that
// exists. While ".unplugged" exists, so is the port.
func (b Board) Serial(nodeID string) (serial.Port, error) {
	path, err := b.file("serial", nodeID)
	if err != nil {
		return nil, err
	}
	p := &serialPort{path: path, replies: make(chan []byte, 64), closed: make(chan struct{})}
	p.close = sync.OnceFunc(func() { close(p.closed) })
	if err := p.plugged(); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *serialPort) plugged() error {
	if _, err := os.Stat(p.path + ".unplugged"); err == nil {
		return fmt.Errorf("the simulated port is unplugged while %s.unplugged exists", p.path)
	}
	return nil
}

func (p *serialPort) Read(buffer []byte) (n int, err error) {
	for err = p.plugged(); err == nil; err = p.plugged() {
		if n = copy(buffer, p.unread); n > 0 {
			p.unread = p.unread[n:]
			return n, nil
		}
		if n = p.readIncoming(buffer); n > 0 {
			return n, nil
		}
		select {
		case p.unread = <-p.replies:
		case <-time.After(serialPoll):
		case <-p.closed:
			p.incoming.Close()
			return 0, fs.ErrClosed
		}
	}
	p.incoming.Close()
	return 0, err
}

// readIncoming moves ".in" aside and keeps it open until there is another, so that
// both ">" and ">>" work, and a writer that holds it open loses nothing.
func (p *serialPort) readIncoming(buffer []byte) int {
	if n, _ := p.incoming.Read(buffer); n > 0 { // a nil file reads nothing
		return n
	}
	if info, err := os.Stat(p.path + ".in"); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return 0
	}
	p.incoming.Close()
	if os.Rename(p.path+".in", p.path+".taken") == nil {
		p.incoming, _ = os.Open(p.path + ".taken")
	}
	n, _ := p.incoming.Read(buffer)
	return n
}

func (p *serialPort) Send(_ context.Context, data []byte) error {
	if err := p.plugged(); err != nil {
		return err
	}
	if err := p.record(data); err != nil {
		return err
	}
	if info, err := os.Stat(p.path + ".reply"); err == nil && info.Mode().IsRegular() {
		return p.answer()
	}
	return nil
}

func (p *serialPort) answer() error {
	file, err := os.Open(p.path + ".reply")
	if err != nil {
		return err
	}
	defer file.Close()
	reply, err := io.ReadAll(io.LimitReader(file, maxSerialFile))
	if err != nil {
		return err
	}
	select {
	case p.replies <- reply:
	default: // an overrun, as on a real port
	}
	return nil
}

func (p *serialPort) record(data []byte) error {
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if info, err := os.Stat(p.path + ".out"); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s.out is not a plain file", p.path)
	} else if err == nil && info.Size() > maxSerialFile {
		flags |= os.O_TRUNC
	}
	file, err := os.OpenFile(p.path+".out", flags, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

func (p *serialPort) Close() error {
	p.close()
	return nil
}
