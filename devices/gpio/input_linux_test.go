package gpio

import (
	"context"
	"encoding/binary"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/warthog618/go-gpiocdev/uapi"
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
	defer in.Close()
	ended, cancel := context.WithCancel(t.Context())
	cancel()

	if edges, err := in.Edges(ended); len(edges) > 0 || err != nil {
		t.Fatalf("an empty queue gave %v, %v", edges, err)
	}
	for _, ctx := range []context.Context{ended, t.Context()} {
		if err := binary.Write(kernel, binary.NativeEndian, uapi.LineEvent{ID: uapi.LineEventRisingEdge, LineSeqno: 7}); err != nil {
			t.Fatal(err)
		}
		if edges, err := in.Edges(ctx); err != nil || !slices.Equal(edges, []Edge{{true, 7}}) {
			t.Errorf("got %v, %v", edges, err)
		}
	}
}
