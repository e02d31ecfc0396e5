package node_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/internal/value"
)

// placeOf asks the kernel where items lie: "heap", or the rights of the shared memory.
func placeOf[E any](items []E) string {
	at := uintptr(unsafe.Pointer(&items[0]))
	mappings, _ := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(mappings)) {
		var from, to uintptr
		var rights string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &from, &to, &rights); err == nil && from <= at && at < to && strings.Contains(line, "memfd:agentkit-") {
			return fmt.Sprint(rights, " aligned:", at%64 == 0)
		}
	}
	return "heap"
}

// places reports where its input's items lie, and where the ones that it borrows do.
func places() *node.Kind {
	return define(func(d *node.Decl) func(context.Context) {
		in, out := node.Input[node.Array[float32]](d, "in", ""), node.Output[node.Array[float32]](d, "out", "")
		report := node.Output[[]string](d, "places", "")
		return func(context.Context) {
			in.On(func(ctx context.Context, got node.Array[float32]) error {
				return out.Borrow(ctx, len(got), nil, func(items node.Array[float32]) error {
					copy(items, got)
					return report.Send(ctx, []string{placeOf(got), placeOf(items)})
				})
			})
		}
	})
}

func TestALargeArrayIsReadAndFilledInSharedMemory(t *testing.T) {
	n := nodetest.Start(t, places(), nodetest.Setup{})
	for i := range 20 { // more than an input may hold
		sent := slices.Repeat(node.Array[float32]{float32(i)}, large)
		n.Send("in", sent)
		if got := nodetest.Next[[]string](n, "places"); !slices.Equal(got, []string{"r--s aligned:true", "rw-s aligned:true"}) {
			t.Errorf("message %d: read in and filled in %q", i, got)
		}
		if got := nodetest.Next[node.Array[float32]](n, "out"); !slices.Equal(got, sent) || placeOf(got) != "heap" {
			t.Errorf("message %d changed, or the test got it in %s", i, placeOf(got))
		}
	}
}

func TestACorruptArrayInSharedMemoryIsAnError(t *testing.T) {
	n := nodetest.Start(t, places(), nodetest.Setup{})
	good, err := value.Of(make(node.Array[float32], large))
	if err != nil {
		t.Fatal(err)
	}
	cut, scrambled, inflated := good, good, good
	cut.Data = good.Data[:len(good.Data)/2]
	scrambled.Data = bytes.Repeat([]byte{0xff}, len(good.Data))
	inflated.Data = bytes.ReplaceAll(good.Data, []byte{0xa0, 0x86, 0x01, 0}, []byte{0xa0, 0x86, 0x02, 0}) // its number of items
	for _, sent := range []value.Value{good, cut, scrambled, inflated, good} {
		n.Send("in", sent)
	}
	for range 2 {
		if got := nodetest.Next[[]string](n, "places"); got[0] == "heap" {
			t.Error("the array did not come through shared memory")
		}
	}
	if err := n.Stop(); err != nil || strings.Count(n.Logs(), "damaged Arrow data") != 3 {
		t.Errorf("got %v and:\n%s", err, n.Logs())
	}
}

// faultsHaveAddresses is false under qemu-arm, where a write to read-only memory looks like one through nil.
func faultsHaveAddresses(t *testing.T) (have bool) {
	page, err := syscall.Mmap(-1, 0, 1, syscall.PROT_READ, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Munmap(page) })
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _, have = recover().(interface{ Addr() uintptr }) }()
	page[0] = 1
	return false
}

func TestWritingToAnArrayInSharedMemoryFailsTheNode(t *testing.T) {
	if runtime.GOARCH == "arm" && !faultsHaveAddresses(t) {
		t.Skip("this emulator does not say where a fault was")
	}
	n := nodetest.Start(t, define(func(d *node.Decl) func(context.Context) {
		in := node.Input[node.Array[uint8]](d, "in", "")
		return func(context.Context) {
			in.On(func(_ context.Context, items node.Array[uint8]) error { items[7]++; return nil })
		}
	}), nodetest.Setup{})
	n.Send("in", make([]byte, large))
	if err := n.Wait(); !strings.Contains(fmt.Sprint(err), `input "in": the handler wrote to its message`) {
		t.Errorf("got %v", err)
	}
}

// keepsAll checks that a node can keep what an input of type T gives it, while the sender uses its buffers again.
func keepsAll[T any](t *testing.T, wrap func([]byte) any) {
	const count = 24 // more than the pool has before it reuses a buffer
	n := nodetest.Start(t, define(func(d *node.Decl) func(context.Context) {
		in, out, taken := node.Input[T](d, "in", ""), node.Output[T](d, "out", ""), node.Output[bool](d, "taken", "")
		return func(ctx context.Context) {
			var kept []T
			in.On(func(ctx context.Context, v T) error {
				if data, ok := any(v).([]byte); ok {
					slices.Reverse(data) // it may change it too
				}
				kept = append(kept, v)
				return taken.Send(ctx, true)
			})
			node.OnFinish(ctx, func(ctx context.Context) error {
				for _, v := range kept {
					if err := out.Send(ctx, v); err != nil {
						return err
					}
				}
				return nil
			})
		}
	}), nodetest.Setup{})
	frame := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, large) }
	for i := range count {
		n.Send("in", wrap(frame(i)))
		nodetest.Next[bool](n, "taken")
	}
	n.CloseInput("in")
	for i := range count {
		if !bytes.Equal(nodetest.Next[[]byte](n, "out"), frame(i)) {
			t.Errorf("frame %d changed", i)
		}
	}
}

func TestBytesAndValuesAreTheHandlersOwn(t *testing.T) {
	asBytes, asArray := func(data []byte) any { return data }, func(data []byte) any { return node.Array[uint8](data) }
	keepsAll[[]byte](t, asBytes)
	keepsAll[[]byte](t, asArray)
	keepsAll[node.Value](t, asArray)
}
