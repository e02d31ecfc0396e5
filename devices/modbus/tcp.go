package modbus

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"
)

const (
	// mbapSize is the header up to the unit: transaction, protocol 0 and length.
	mbapSize = 6
	// maxMessage is a unit and the longest PDU.
	maxMessage = 254
)

var errNotModbus = errors.New("the reply is garbled, or is not Modbus TCP; check host, and that a gateway is not set to pass RTU through")

// tcp gives its connection up at any failure, so no reply can outlive its request.
type tcp struct {
	address     string
	conn        *net.TCPConn
	transaction uint16
}

// TCP returns the device at host:port. It connects on first use, and again after a failure.
func TCP(address string, timeout time.Duration) Device {
	return newClient(&tcp{address: address}, address, timeout)
}

func (t *tcp) exchange(ctx context.Context, r request) ([]byte, error) {
	reused := t.conn != nil
	reply, err := t.try(ctx, r)
	if err != nil && reused && ctx.Err() == nil && !errors.Is(err, errNotModbus) {
		reply, err = t.try(ctx, r) // devices close a connection that has been idle
	}
	if err != nil && ctx.Err() != nil {
		if err = context.Cause(ctx); errors.Is(err, errNoReply) {
			err = fmt.Errorf("%w in time; check host and unit, or raise timeout", err)
		}
	}
	return reply, err
}

func (t *tcp) try(ctx context.Context, r request) ([]byte, error) {
	if t.conn == nil {
		// Without the deadline, which could end the dial a moment before it ends ctx.
		dialing, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		conn, err := new(net.Dialer).DialContext(dialing, "tcp", t.address)
		if err != nil {
			return nil, fmt.Errorf("cannot connect: %w", withoutAddresses(err))
		}
		t.conn = conn.(*net.TCPConn)
	}
	conn := t.conn
	stop := context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })
	t.transaction++
	reply, err := exchangeMBAP(conn, t.transaction, r)
	if !stop() || err != nil {
		// Or the kernel would go on trying, and might deliver a write minutes late.
		_ = conn.SetLinger(0)
		t.close()
	}
	if err != nil && !errors.Is(err, errNotModbus) {
		err = fmt.Errorf("the connection was lost: %w", withoutAddresses(err))
	}
	return reply, err
}

// withoutAddresses drops the local port, which would make each repeat of an error look new.
func withoutAddresses(err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err
	}
	return err
}

func exchangeMBAP(conn io.ReadWriter, transaction uint16, r request) ([]byte, error) {
	sent := append(binary.BigEndian.AppendUint16(nil, transaction), 0, 0, 0, byte(len(r.message)))
	if _, err := conn.Write(append(sent, r.message...)); err != nil {
		return nil, err
	}
	var got [mbapSize]byte
	if _, err := io.ReadFull(conn, got[:]); err != nil {
		return nil, err
	}
	length := int(got[mbapSize-1])
	if !bytes.HasPrefix(got[:], sent[:mbapSize-1]) || length == 0 || length > maxMessage {
		return nil, errNotModbus
	}
	reply := make([]byte, length)
	if _, err := io.ReadFull(conn, reply); err != nil {
		return nil, err
	}
	if r.replyLength(reply) != length {
		return nil, errNotModbus
	}
	return reply, nil
}

func (t *tcp) close() {
	if t.conn != nil {
		_ = t.conn.Close()
		t.conn = nil
	}
}
