package gpio

import (
	"context"
	"encoding/binary"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/warthog618/go-gpiocdev/uapi"
	"golang.org/x/sys/unix"
)

// A pipe stands in for the line. What the kernel sends is tested in e2e/kernel.
func TestQueuedEdgesAreReadWithoutWaiting(t *testing.T) {
	var pipe [2]int
	if err := syscall.Pipe2(pipe[:], syscall.O_NONBLOCK|syscall.O_CLOEXEC); err != nil {
		t.Fatal(err)
	}
	kernel := os.NewFile(uintptr(pipe[1]), "kernel")
	defer kernel.Close()
	in := &input{file: os.NewFile(uintptr(pipe[0]), "line"), fd: uintptr(pipe[0]), events: make([]byte, eventSize)}
	defer func() { _ = in.Close() }()
	ended, cancel := context.WithCancel(t.Context())
	cancel()

	if edges, err := in.Edges(ended); len(edges) > 0 || err != nil {
		t.Fatalf("an empty queue gave %v, %v", edges, err)
	}
	for _, ctx := range []context.Context{ended, t.Context()} {
		var now unix.Timespec
		if err := unix.ClockGettime(unix.CLOCK_MONOTONIC, &now); err != nil {
			t.Fatal(err)
		}
		event := uapi.LineEvent{Timestamp: uint64(now.Nano() - int64(time.Hour)), ID: uapi.LineEventRisingEdge, LineSeqno: 7}
		if err := binary.Write(kernel, binary.NativeEndian, event); err != nil {
			t.Fatal(err)
		}
		if edges, err := in.Edges(ctx); err != nil || len(edges) != 1 || !edges[0].On || edges[0].Sequence != 7 || edges[0].Age.Truncate(time.Minute) != time.Hour {
			t.Errorf("got %v, %v", edges, err)
		}
	}
}
