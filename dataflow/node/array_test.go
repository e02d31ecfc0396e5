package node_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
)

// large is a number of items that is enough for shared memory.
const large = 100_000

func TestAnArrayOfAnySizePassesThrough(t *testing.T) {
	n := nodetest.Start(t, relay[node.Array[float32]](), nodetest.Setup{})
	for _, size := range []int{0, 1, 3, large, large, 3} {
		sent := make(node.Array[float32], size)
		for i := range sent {
			sent[i] = float32(i) / 2
		}
		n.Send("in", sent)
		if got := nodetest.Next[node.Array[float32]](n, "out"); !slices.Equal(got, sent) {
			t.Errorf("%d items changed", size)
		}
	}
}

// counter borrows as many items as it is told, and fills them with their number. It leaves 13 unsent.
func counter[T ~[]uint8]() *node.Kind {
	return define(func(d *node.Decl) func(context.Context) {
		in, out, failures := node.Input[int](d, "in", ""), node.Output[T](d, "out", ""), node.Output[string](d, "failures", "")
		return func(context.Context) {
			in.On(func(ctx context.Context, count int) error {
				if err := out.Borrow(ctx, count, in.Message().Metadata, func(items T) error {
					copy(items, bytes.Repeat([]byte{byte(count)}, cap(items)))
					if count == 13 {
						return errors.New("unlucky")
					}
					return nil
				}); err != nil {
					return failures.Send(ctx, err.Error())
				}
				return nil
			})
		}
	})
}

func TestBorrow(t *testing.T) {
	for _, kind := range []*node.Kind{counter[node.Array[uint8]](), counter[[]byte]()} {
		n := nodetest.Start(t, kind, nodetest.Setup{})
		for count, want := range map[int]string{13: "unlucky", -1: `output "out": the number of items is negative`, 256<<20 + 1: "over the limit", math.MaxInt: "over the limit"} {
			n.Send("in", count)
			if got := nodetest.Next[string](n, "failures"); got != want && (count < large || !strings.Contains(got, want)) {
				t.Errorf("%d items: got %s, want %s", count, got, want)
			}
		}
		// Each is checked only after later ones have used the sender's buffers.
		kept := map[int]node.Array[uint8]{}
		for _, count := range []int{0, 5, large, large + 1, large + 2, large + 3} {
			n.SendWith("in", count, map[string]string{"count": fmt.Sprint(count)})
			var metadata map[string]string
			if kept[count], metadata = nodetest.NextWith[node.Array[uint8]](n, "out"); metadata["count"] != fmt.Sprint(count) {
				t.Errorf("%d items came with %v", count, metadata)
			}
		}
		for count, got := range kept {
			if !bytes.Equal(got, bytes.Repeat([]byte{byte(count)}, count)) {
				t.Errorf("%d items changed", count)
			}
			clear(got) // it is the test's own
		}
	}
}

func TestOnlyArraysAndBytesCanBeBorrowed(t *testing.T) {
	type text []uint8
	n := nodetest.Start(t, counter[text](), nodetest.Setup{})
	n.Send("in", 1)
	if got := nodetest.Next[string](n, "failures"); !strings.Contains(got, "only a node.Array or []byte can be borrowed") {
		t.Errorf("got %s", got)
	}
}

// The texts are those that python/src/agentkit/_metadata.py reads.
func TestMetadata(t *testing.T) {
	got, err := node.Metadata(map[string]any{
		"width": uint16(640), "encoding": "rgb8", "gain": 2.0, "on": true, "k": []any{1, 0.5, "x"}, "rgb": []byte{1, 2},
		"at": time.Date(2026, 1, 2, 12, 0, 0, 5e8, time.FixedZone("", 3600)),
	})
	want := map[string]string{
		"width": "640", "encoding": "rgb8", "gain": "2.0", "on": "true", "k": `[1,0.5,"x"]`, "rgb": "[1,2]", "at": "2026-01-02T11:00:00.500000+00:00",
		"agentkit.types": `{"at":"time","gain":"json","k":"json","on":"json","rgb":"json","width":"json"}`,
	}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, _ := node.Metadata(map[string]any{"a": "b"}); len(got) != 1 {
		t.Errorf("plain text became %v", got)
	}
	for key, bad := range map[string]any{"agentkit.types": "", "nil": nil, "nan": math.NaN(), "nested": [][]int{{1}}, "hole": []any{nil}, "map": map[string]int{}} {
		if _, err := node.Metadata(map[string]any{key: bad}); !strings.HasPrefix(fmt.Sprint(err), fmt.Sprintf("metadata %q: ", key)) {
			t.Errorf("%s: got %v", key, err)
		}
	}
}
