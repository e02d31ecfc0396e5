//go:build unix

package pipe

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func newPipe(t interface {
	Fatal(...any)
	Cleanup(func())
},
) (*Reader, *os.File) {
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = write.Close() })
	return NewReader(read), write
}

func TestLinesComeWholeOrInMarkedPieces(t *testing.T) {
	const limit = 8192
	line := rapid.Custom(func(t *rapid.T) string {
		size := rapid.SampledFrom([]int{0, 1, 4094, 4095, 4096, limit - 2, limit - 1, limit, 3 * limit}).Draw(t, "size")
		return strings.Repeat(rapid.SampledFrom([]string{"x", "\r", "\x00"}).Draw(t, "filler"), size) + "."
	})
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(line, 1, 5).Draw(t, "lines")
		reader, write := newPipe(t)
		go func() {
			_, _ = write.WriteString(strings.Join(want, "\n") + "\n") // a failure shows as missing lines
			_ = write.Close()
		}()
		var got []string
		pieces := ""
		err := reader.Lines(limit, func(line []byte, cut bool) error {
			if len(line) > limit || cut && len(line) < limit {
				t.Errorf("a piece of %d bytes has cut = %v", len(line), cut)
			}
			if pieces += string(line); !cut {
				got, pieces = append(got, pieces), ""
			}
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%d lines became %d others (%v)", len(want), len(got), err)
		}
	})
}

func TestLinesAfterTheChildHasExited(t *testing.T) {
	// The pipe stays open, as it does when the child has left something behind.
	reader, write := newPipe(t)
	if _, err := write.WriteString("one\r\n\nlast"); err != nil {
		t.Fatal(err)
	}
	reader.ChildExited()
	time.Sleep(2 * linger) // a reader that comes late must lose nothing
	var got []string
	err := reader.Lines(100, func(line []byte, _ bool) error {
		got = append(got, string(line))
		return nil
	})
	if want := []string{"one", "", "last"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}

func TestLinesEndThoughALeftoverGoesOnPrinting(t *testing.T) {
	reader, write := newPipe(t)
	broken := make(chan struct{})
	go func() {
		defer close(broken)
		for err := error(nil); err == nil; {
			_, err = write.WriteString("more\n")
		}
	}()
	reader.ChildExited()
	deadline := time.Now().Add(time.Minute)
	if err := reader.Lines(100, func([]byte, bool) error {
		if time.Now().After(deadline) {
			return errors.New("still reading")
		}
		return nil
	}); err != nil {
		t.Error(err)
	}
	<-broken
}
