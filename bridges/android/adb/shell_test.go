//go:build unix

package adb_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"agentkit/bridges/android/link"
)

func TestOutputAndStatus(t *testing.T) {
	eachLink(t, func(t *testing.T, r rig) {
		for _, c := range []struct {
			line, stdout, stderr string
			status               int
		}{
			{line: "true"},
			{line: "cat"},
			{line: "printf 'no newline@'", stdout: "no newline@"},
			{line: "echo out; echo err >&2; exit 3", stdout: "out\n", stderr: "err\n", status: 3},
			{line: "exit 255", status: 255},
			{line: "exec echo replaced # a comment", stdout: "replaced\n"},
			{line: link.Quote("printf", "%s", "a 'b' $(c); %s\r\n中"), stdout: "a 'b' $(c); %s\r\n中"},
			{line: "-x 2>/dev/null", status: 127},
		} {
			if r.old {
				c.stdout, c.stderr = c.stdout+c.stderr, ""
			}
			out, err := link.CaptureLine(t.Context(), r, c.line)
			if err != nil || string(out.Stdout) != c.stdout || string(out.Stderr) != c.stderr || out.Status != c.status {
				t.Errorf("%s: got %q, %q, status %d, %v", c.line, out.Stdout, out.Stderr, out.Status, err)
			}
		}
		if status, err := r.Run(t.Context(), link.Command{Line: "echo dropped; echo 'unclosed"}); err != nil || status == 0 {
			t.Errorf("a syntax error gave status %d, %v", status, err)
		}
		if status, err := r.Run(t.Context(), link.Command{Line: "exec sh -c 'kill -9 $$'"}); err != nil || status != 137 {
			t.Errorf("a signal gave status %d, %v", status, err)
		}
	})
}

func TestLargeBinaryInputAndOutput(t *testing.T) {
	data := noise(3<<20 + 1)
	eachLink(t, func(t *testing.T, r rig) {
		var got bytes.Buffer
		status, err := r.Run(t.Context(), link.Command{Line: "cat", Stdin: bytes.NewReader(data), Stdout: &got})
		if err != nil || status != 0 || !bytes.Equal(got.Bytes(), data) {
			t.Errorf("got %d of %d bytes, status %d, %v", got.Len(), len(data), status, err)
		}
		got.Reset()
		status, err = r.Run(t.Context(), link.Command{Line: "echo unread; exit 4", Stdin: bytes.NewReader(data), Stdout: &got})
		if err != nil || status != 4 || got.String() != "unread\n" {
			t.Errorf("with its input unread: %q, status %d, %v", &got, status, err)
		}
		if left, _ := os.ReadDir(r.phone.dir); len(left) > 0 {
			t.Errorf("left on the phone: %v", left)
		}
	})
}

func TestCommandsOverlap(t *testing.T) {
	eachLink(t, func(t *testing.T, r rig) {
		// One command's output is not read until all the others have ended.
		var others sync.WaitGroup
		_, err := r.Run(t.Context(), link.Command{Line: "head -c 1000000 /dev/zero", Stdout: writerFunc(onceOnly(func() {
			for i := range 20 {
				others.Go(func() { wantAnswer(t, r, fmt.Sprint("command ", i)) })
			}
			others.Wait()
		}))})
		must(t, err)
	})
}

func onceOnly(f func()) func([]byte) error {
	f = sync.OnceFunc(f)
	return func([]byte) error {
		f()
		return nil
	}
}

func TestTheEndOfTheContextHangsUp(t *testing.T) {
	eachLink(t, func(t *testing.T, r rig) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		command := link.Command{Line: "echo started; exec sleep 1000", Stdout: writerFunc(onceOnly(cancel))}
		if _, err := r.Run(ctx, command); !errors.Is(err, context.Canceled) || link.IsUnreachable(err) {
			t.Errorf("in mid-command: %v", err)
		}
		<-r.phone.ended
		if _, err := r.Run(ctx, command); !errors.Is(err, context.Canceled) || !link.IsUnreachable(err) {
			t.Errorf("before the command: %v", err)
		}
		wantAnswer(t, r, "still there")
	})
}

func TestAHangUpOvertakesUnreadInput(t *testing.T) {
	eachLink(t, func(t *testing.T, r rig) {
		if r.old {
			t.Skip("its input is sent first")
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		endless := readerFunc(func(p []byte) (int, error) { return len(p), nil })
		line := "head -c 5000000 >/dev/null; echo enough; exec sleep 1000"
		if _, err := r.Run(ctx, link.Command{Line: line, Stdin: endless, Stdout: writerFunc(onceOnly(cancel))}); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		<-r.phone.ended
	})
}

func TestAStreamThatFailsHangsUp(t *testing.T) {
	broken := errors.New("broken")
	eachLink(t, func(t *testing.T, r rig) {
		_, err := r.Run(t.Context(), link.Command{Line: "echo started; exec sleep 1000", Stdout: writerFunc(func([]byte) error { return broken })})
		if !errors.Is(err, broken) {
			t.Errorf("output: %v", err)
		}
		<-r.phone.ended

		whole := filepath.Join(t.TempDir(), "whole")
		part := io.MultiReader(strings.NewReader("a part"), iotest.ErrReader(broken))
		if _, err := r.Run(t.Context(), link.Command{Line: "cat && : >" + link.Quote(whole), Stdin: part}); !errors.Is(err, broken) {
			t.Errorf("input: %v", err)
		}
		if _, err := os.Stat(whole); err == nil {
			t.Error("the command took a part of its input for the whole")
		}
	})
}

func TestRunDoesNotWaitForInputThatNeverComes(t *testing.T) {
	eachLink(t, func(t *testing.T, r rig) {
		if r.old {
			t.Skip("its input is sent first")
		}
		silent, writer := io.Pipe()
		_, err := r.Run(t.Context(), link.Command{Line: "true", Stdin: silent})
		must(t, errors.Join(err, writer.Close()))
	})
}

func TestLinesThatCannotBeSentAreRejected(t *testing.T) {
	eachLink(t, func(t *testing.T, r rig) {
		for want, line := range map[string]string{"empty": "", "NUL": "echo typed\x00b", "limit is 65000": "echo typed" + strings.Repeat("x", link.MaxLine)} {
			_, err := r.Run(t.Context(), link.Command{Line: line})
			if wantRejected(t, err, want); strings.Contains(err.Error(), "typed") {
				t.Errorf("the error repeats the line: %.100s", err)
			}
		}
		if !r.old {
			wantAnswer(t, r, strings.Repeat("x", link.MaxLine-len("echo ")))
			return
		}
		// One byte too many would abort the server.
		for size := 4096; ; size-- {
			word := strings.Repeat("x", size)
			out, err := link.Capture(t.Context(), r, "echo", word)
			if err == nil && out.Text() == word && size > 4000 {
				return
			}
			if wantRejected(t, err, "too long", "Android 7"); t.Failed() {
				return
			}
		}
	})
}
