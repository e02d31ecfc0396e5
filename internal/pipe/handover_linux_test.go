package pipe

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"
	"testing"
)

var sizes = map[string]int{"short": 10, "a page": os.Getpagesize(), "several pages": 5*os.Getpagesize() + 1}

func newWriter(t *testing.T) (*Writer, *os.File) {
	w, child, err := NewWriter()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close(); _ = child.Close() })
	return w, child
}

// hand gives Hand's result on a channel, and then ends the child's input.
func hand(ctx context.Context, w *Writer, line string, withdraw <-chan struct{}) <-chan bool {
	result := make(chan bool, 1)
	go func() {
		defer w.Close()
		taken, err := w.Hand(ctx, []byte(line), withdraw)
		result <- taken && err == nil
	}()
	return result
}

func TestUnreadLineIsTakenBack(t *testing.T) {
	for name, size := range sizes {
		t.Run(name, func(t *testing.T) {
			w, child := newWriter(t)
			withdraw := make(chan struct{})
			close(withdraw)
			if taken, err := w.Hand(t.Context(), []byte(strings.Repeat("x", size-1)+"\n"), withdraw); taken || err != nil {
				t.Fatalf("taken: %v, error: %v", taken, err)
			}
			taken := hand(t.Context(), w, "newer\n", nil)
			if line, err := bufio.NewReader(child).ReadString('\n'); line != "newer\n" || !<-taken {
				t.Errorf("the child read %.20q (%v)", line, err)
			}
		})
	}
}

func TestBegunLineIsFinished(t *testing.T) {
	for name, size := range sizes {
		t.Run(name, func(t *testing.T) {
			w, child := newWriter(t)
			line, withdraw := strings.Repeat("0123456", size)[:size-1]+"\n", make(chan struct{})
			taken := hand(t.Context(), w, line, withdraw)
			start := make([]byte, 3)
			if _, err := io.ReadFull(child, start); err != nil {
				t.Fatal(err)
			}
			close(withdraw)
			if rest, err := io.ReadAll(child); string(start)+string(rest) != line || !<-taken {
				t.Errorf("the child read %d of %d bytes (%v)", len(start)+len(rest), size, err)
			}
		})
	}
}

func TestHandEndsWithItsContext(t *testing.T) {
	w, child := newWriter(t)
	ctx, cancel := context.WithCancel(t.Context())
	taken := hand(ctx, w, "never read to its end\n", nil)
	if _, err := child.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	cancel()
	if <-taken {
		t.Error("a line that was not read counts as taken")
	}
}
