//go:build unix

package adb_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"agentkit/bridges/android/adb/adbtest"
	"agentkit/bridges/android/adbd"
	"agentkit/bridges/android/link"
)

// shellPhone is a phone made of this machine's shell, with a scratch folder for its /data/local/tmp.
type shellPhone struct {
	link.Link
	scratch *strings.Replacer
	dir     string
	ended   chan struct{} // gets a value when a command was hung up on
}

func newShellPhone(t *testing.T) shellPhone {
	dir := t.TempDir()
	return shellPhone{link.Local(), strings.NewReplacer("/data/local/tmp", dir), dir, make(chan struct{}, 100)}
}

func (p shellPhone) Run(ctx context.Context, c link.Command) (int, error) {
	c.Line = p.scratch.Replace(c.Line)
	status, err := p.Link.Run(ctx, c)
	if err != nil {
		p.ended <- struct{}{}
	}
	return status, err
}

func (p shellPhone) Push(ctx context.Context, path string, mode fs.FileMode, content io.Reader) error {
	return p.Link.Push(ctx, p.scratch.Replace(path), mode, content)
}

// rig is a link under test, and the phone at its far end.
type rig struct {
	link.Link
	phone shellPhone
	old   bool
}

// eachLink runs a test on the local link, and through the real adb server on a new phone and an old one.
func eachLink(t *testing.T, test func(*testing.T, rig)) {
	t.Parallel()
	t.Run("local", func(t *testing.T) {
		t.Parallel()
		phone := newShellPhone(t)
		test(t, rig{Link: phone, phone: phone})
	})
	t.Run("adb", func(t *testing.T) {
		t.Parallel()
		server := adbtest.Start(t)
		for name, old := range map[string]bool{"Android 7": false, "Android 5": true} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				phone := newShellPhone(t)
				test(t, rig{server.Client().Link(server.Attach(t, phone, adbd.Options{NoShellV2: old}).Address()), phone, old})
			})
		}
	})
}

// namedPhone answers every command with its name, and counts them.
type namedPhone struct {
	link.Link
	name     string
	commands atomic.Int32
	during   func()
}

func (p *namedPhone) Run(_ context.Context, c link.Command) (int, error) {
	if p.commands.Add(1); p.during != nil {
		p.during()
	}
	_, err := io.WriteString(c.Stdout, p.name)
	return 0, err
}

func wantAnswer(t *testing.T, l link.Link, want string) {
	t.Helper()
	if out, err := link.Capture(t.Context(), l, "echo", want); err != nil || out.Text() != want {
		t.Errorf("got %q (%v), want %q", out.Text(), err, want)
	}
}

func wantUnreachable(t *testing.T, l link.Link, parts ...string) {
	t.Helper()
	_, err := link.Capture(t.Context(), l, "true")
	if wantError(t, err, parts...); !link.IsUnreachable(err) {
		t.Errorf("not Unreachable: %v", err)
	}
}

func wantRejected(t *testing.T, err error, parts ...string) {
	t.Helper()
	wantError(t, err, parts...)
	if _, ok := errors.AsType[*link.Rejected](err); !ok {
		t.Errorf("not Rejected: %v", err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q lacks %q", err, part)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// noise returns bytes of every value.
func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

type writerFunc func([]byte) error

func (f writerFunc) Write(p []byte) (int, error) { return len(p), f(p) }

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
