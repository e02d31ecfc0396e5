package bus_test

import (
	"context"
	"crypto/rand"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
	pb "agentkit/proto/agentkit/v1"
)

// link carries a receiver's connections to the broker, as badly as a test wants.
type link struct {
	// rate is in bytes a second toward the receiver, or 0. Carried counts those bytes.
	rate, carried atomic.Int64
	// stall is locked to hold all traffic.
	stall sync.RWMutex

	mu    sync.Mutex
	conns []net.Conn
}

// cut loses all that is under way. The receiver then dials again.
func (l *link) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.conns {
		_ = conn.Close()
	}
	l.conns = nil
}

func (l *link) carry(to io.WriteCloser, from io.Reader, paced bool) {
	defer func() { _ = to.Close() }()
	buffer := make([]byte, 4<<10)
	for {
		n, err := from.Read(buffer)
		if rate := l.rate.Load(); paced && rate > 0 {
			time.Sleep(time.Duration(int64(n) * int64(time.Second) / rate))
		}
		if paced {
			l.carried.Add(int64(n))
		}
		l.stall.RLock()
		_, writeErr := to.Write(buffer[:n])
		l.stall.RUnlock()
		if err != nil || writeErr != nil {
			return
		}
	}
}

// far is a receiver on another machine, whose epoch is farEpoch.
type far struct {
	*receiver
	*link
}

const farEpoch = 7

func remote(wire *pb.Wire) *pb.Wire {
	wire.Remote = true
	return wire
}

func (r *rig) far(node string, wire *pb.Wire) far {
	r.Helper()
	l, access := new(link), r.broker.Issue(rand.Text(), broker.Subjects.NodeRights(&pb.Setup{Id: node, Inputs: []*pb.Wire{wire}}))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	server := strings.TrimPrefix(access.GetUrl(), "nats://")
	access.Url = "nats://" + listener.Addr().String()
	ctx, stop := context.WithCancel(r.ctx)
	var running sync.WaitGroup
	r.Cleanup(func() { stop(); _ = listener.Close(); l.cut(); running.Wait() })
	running.Go(func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			other, err := net.Dial("tcp", server)
			if err != nil {
				_ = near.Close()
				continue
			}
			l.mu.Lock()
			l.conns = append(l.conns, near, other)
			l.mu.Unlock()
			running.Go(func() { l.carry(near, other, true) })
			running.Go(func() { l.carry(other, near, false) })
		}
	})

	rx := &receiver{rig: r, clock: bus.NewClock(), link: l}
	rx.clock.SetEpoch(farEpoch)
	rx.conn, err = bus.Dial(access)
	r.must(err)
	rx.Inbox = bus.NewInbox(rx.conn, node, rx.clock, false)
	r.Cleanup(rx.kill)
	r.must(rx.Add(wire, bus.Hooks{}))
	r.sync(rx)
	running.Go(func() { // as a node does, but more often
		for ticks := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-ticks {
			rx.Beacon()
		}
	})
	return far{rx, l}
}
