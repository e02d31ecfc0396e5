//go:build unix

package adb_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"agentkit/bridges/android/internal/loopback"
	"agentkit/bridges/android/link"
)

func TestPushAndPull(t *testing.T) {
	eachLink(t, func(t *testing.T, r rig) {
		path := filepath.Join(t.TempDir(), "new folder", "it's 中,644")
		for _, size := range []int{1<<20 + 1, 0, 1, 64 << 10, 64<<10 + 1} {
			data := noise(size)
			must(t, r.Push(t.Context(), path, 0o755, iotest.DataErrReader(bytes.NewReader(data))))
			var pulled bytes.Buffer
			must(t, r.Pull(t.Context(), path, &pulled))
			if stored, _ := os.ReadFile(path); !bytes.Equal(stored, data) || !bytes.Equal(pulled.Bytes(), data) {
				t.Errorf("of %d bytes, %d were stored and %d pulled", size, len(stored), pulled.Len())
			}
		}
		if info, err := os.Stat(path); err != nil || info.Mode() != 0o755 {
			t.Errorf("got %v, %v", info, err)
		}
	})
}

func TestThePhoneRefusesFiles(t *testing.T) {
	eachLink(t, func(t *testing.T, r rig) {
		ctx, dir := t.Context(), t.TempDir()
		file := filepath.Join(dir, "file")
		wantRejected(t, r.Pull(ctx, file, io.Discard), "cannot read "+file, "no such file")
		wantRejected(t, r.Pull(ctx, dir, io.Discard), "cannot read "+dir)
		must(t, r.Push(ctx, file, 0o644, strings.NewReader("")))
		wantRejected(t, r.Push(ctx, file+"/below", 0o644, bytes.NewReader(noise(1<<20))), "cannot write "+file, "not a directory")
		for want, path := range map[string]string{"empty": "", "NUL": file + "\x00b", "limit is 1000": dir + strings.Repeat("/a", link.MaxPath)} {
			wantRejected(t, r.Pull(ctx, path, io.Discard), want)
			wantRejected(t, r.Push(ctx, path, 0o644, strings.NewReader("")), want)
		}
	})
}

func TestATransferThatBreaksOff(t *testing.T) {
	broken := errors.New("broken")
	eachLink(t, func(t *testing.T, r rig) {
		path := filepath.Join(r.phone.dir, "file")
		if err := r.Push(t.Context(), path, 0o644, io.MultiReader(bytes.NewReader(noise(200_000)), iotest.ErrReader(broken))); !errors.Is(err, broken) {
			t.Errorf("push from a source that fails: %v", err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		endless := readerFunc(func(p []byte) (int, error) {
			cancel()
			return len(p), nil
		})
		if err := r.Push(ctx, path, 0o644, endless); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled push: %v", err)
		}
		wantRejected(t, r.Pull(t.Context(), path, io.Discard), "no such file")

		if err := r.Pull(t.Context(), "/dev/zero", writerFunc(func([]byte) error { return broken })); !errors.Is(err, broken) {
			t.Errorf("pull to a writer that fails: %v", err)
		}
		ctx, cancel = context.WithCancel(t.Context())
		defer cancel()
		if err := r.Pull(ctx, "/dev/zero", writerFunc(onceOnly(cancel))); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled pull: %v", err)
		}
	})
}

func TestDial(t *testing.T) {
	eachLink(t, func(t *testing.T, r rig) {
		reserved, err := loopback.Reserve()
		must(t, err)
		defer reserved.Release()
		address, err := net.ResolveTCPAddr("tcp", reserved.Address)
		must(t, err)
		_, err = r.Dial(t.Context(), address.Port)
		wantRejected(t, err, "nothing answers on port")
		_, err = r.Dial(t.Context(), 65536)
		wantRejected(t, err, "not a port")

		listener, err := net.ListenTCP("tcp", address)
		must(t, err)
		defer func() { _ = listener.Close() }()
		ctx, cancel := context.WithCancel(t.Context())
		near, err := r.Dial(ctx, address.Port)
		cancel() // which no longer concerns the connection
		must(t, err)
		defer func() { _ = near.Close() }()
		far, err := listener.Accept()
		must(t, err)

		data := noise(300_000)
		go func() { _, _ = near.Write(data) }()
		go func() {
			_, _ = io.CopyN(far, far, int64(len(data)))
			_ = far.Close()
		}()
		if got, err := io.ReadAll(near); err != nil || !bytes.Equal(got, data) {
			t.Errorf("%d of %d bytes came back, %v", len(got), len(data), err)
		}
	})
}
