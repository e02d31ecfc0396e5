package machine

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"sync"
)

// The PL061's registers on QEMU's virt board, one bit for each of 8 lines.
const (
	pl061Data      = 0x09030000 + 0x3fc
	pl061Direction = 0x09030000 + 0x400
)

// Level is what a pin does.
type Level string

// The levels of a pin.
const (
	Floating Level = "floating"
	Low      Level = "low"
	High     Level = "high"
)

// PL061 reads a line of the board's GPIO controller, the guest's gpiochip0,
// without the guest's help. Like a Raspberry Pi's, and unlike gpio-sim's, its
// lines stay driven when their owner is killed.
func (m *Machine) PL061(ctx context.Context, offset int) (Level, error) {
	direction, err := m.qtest.readWord(ctx, pl061Direction)
	if err != nil {
		return "", err
	}
	data, err := m.qtest.readWord(ctx, pl061Data)
	switch {
	case err != nil:
		return "", err
	case direction>>offset&1 == 0:
		return Floating, nil
	case data>>offset&1 == 0:
		return Low, nil
	}
	return High, nil
}

// qtest speaks QEMU's line protocol for reaching into the guest's address space.
type qtest struct {
	mu      sync.Mutex
	conn    net.Conn
	replies *bufio.Reader
}

func newQtest(conn net.Conn) *qtest {
	return &qtest{conn: conn, replies: bufio.NewReader(conn)}
}

func (q *qtest) readWord(ctx context.Context, address uint64) (uint64, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	// After an abandoned request, every reply would answer the one before.
	defer context.AfterFunc(ctx, func() { _ = q.conn.Close() })()
	if _, err := fmt.Fprintf(q.conn, "readl %#x\n", address); err != nil {
		return 0, fmt.Errorf("qtest: %w", err)
	}
	reply, err := q.replies.ReadString('\n')
	if err != nil {
		return 0, fmt.Errorf("qtest: %w", err)
	}
	var word uint64
	if _, err := fmt.Sscanf(reply, "OK %v", &word); err != nil {
		return 0, fmt.Errorf("qtest answered %q: %w", reply, err)
	}
	return word, nil
}
