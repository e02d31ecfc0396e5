//go:build unix

package link

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
)

// What Local has in common with every link is tested beside the adb server's, in package adb.

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

func TestLocalKeepsSecretsFromItsShell(t *testing.T) {
	t.Setenv("AGENTKIT_SECRET_PIN", "1234")
	t.Setenv("AGENTKIT_TREE_X", "phone")
	out, err := CaptureLine(t.Context(), Local(), `echo "$AGENTKIT_SECRET_PIN,$AGENTKIT_TREE_X"`)
	if err != nil || out.Text() != ",phone" {
		t.Errorf("got %q, %v", out.Text(), err)
	}
}

func TestLocalKillsACommandThatIgnoresTheHangUp(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Local().Run(ctx, Command{Line: "trap '' HUP; echo deaf; sleep 1000", Stdout: writerFunc(func([]byte) { cancel() })})
	if !errors.Is(err, context.Canceled) || IsUnreachable(err) {
		t.Errorf("got %v", err)
	}
}

func TestLocalWithoutAShellIsUnreachable(t *testing.T) {
	t.Parallel()
	if _, err := Capture(t.Context(), local{shell: filepath.Join(t.TempDir(), "sh")}, "true"); !IsUnreachable(err) {
		t.Errorf("got %v", err)
	}
}

func TestAFailedLocalPushKeepsTheOldFile(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "file")
	if err := Local().Push(t.Context(), path, 0o644, strings.NewReader("old")); err != nil {
		t.Fatal(err)
	}
	err := Local().Push(t.Context(), path, 0o644, io.MultiReader(strings.NewReader("new"), iotest.ErrReader(io.ErrNoProgress)))
	kept, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(filepath.Dir(path)); !errors.Is(err, io.ErrNoProgress) || string(kept) != "old" || len(files) != 1 {
		t.Errorf("got %v, and %q among %v", err, kept, files)
	}
}

func TestLocalDoesNotWaitOnANamedPipe(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, ok := errors.AsType[*Rejected](Local().Pull(t.Context(), path, io.Discard)); !ok {
		t.Error("it was not rejected")
	}
}
