package adb

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

const testMark = "@MARK"

// inPieces delivers data as a network might.
func inPieces(t *rapid.T, data []byte) io.Reader {
	var pieces []io.Reader
	for piece := range slices.Chunk(data, rapid.IntRange(1, 20).Draw(t, "piece")) {
		pieces = append(pieces, bytes.NewReader(piece))
	}
	return iotest.DataErrReader(io.MultiReader(pieces...))
}

func frame(kind byte, data []byte) []byte {
	return append(binary.LittleEndian.AppendUint32([]byte{kind}, uint32(len(data))), data...)
}

// wantWholeOrCutOff checks that a reply is read however it arrives, and that no part of one passes for a success.
func wantWholeOrCutOff(t *rapid.T, reply []byte, want string, read func(io.Reader) (string, error)) {
	if got, err := read(inPieces(t, reply)); err != nil || got != want {
		t.Fatalf("got %q (%v), want %q", got, err, want)
	}
	part := reply[:rapid.IntRange(0, len(reply)-1).Draw(t, "cut")]
	if _, err := read(inPieces(t, part)); !errors.Is(err, cutOff{}) {
		t.Fatalf("a part gave %v", err)
	}
}

func TestFramesAreReadWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var reply []byte
		streams := map[byte][]byte{}
		for _, kind := range rapid.SliceOf(rapid.SampledFrom([]byte{frameStdout, frameStderr, 9})).Draw(t, "kinds") {
			data := rapid.SliceOf(rapid.Byte()).Draw(t, "data")
			reply, streams[kind] = append(reply, frame(kind, data)...), append(streams[kind], data...)
		}
		status := rapid.Byte().Draw(t, "status")
		want := fmt.Sprintf("%q %q %d", streams[frameStdout], streams[frameStderr], status)
		wantWholeOrCutOff(t, append(reply, frame(frameExit, []byte{status})...), want, func(r io.Reader) (string, error) {
			var stdout, stderr bytes.Buffer
			status, err := readFrames(r, &stdout, &stderr)
			return fmt.Sprintf("%q %q %d", stdout.Bytes(), stderr.Bytes(), status), err
		})
	})
}

func TestMarkedOutputIsReadWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		output := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"@", "@M", "@MAR", "0\n", "\x00", "text"})).Draw(t, "output"), "")
		status := rapid.IntRange(0, 255).Draw(t, "status")
		wantWholeOrCutOff(t, fmt.Appendf(nil, "%s%s%d\n", output, testMark, status), fmt.Sprint(output, "|", status), func(r io.Reader) (string, error) {
			var stdout strings.Builder
			status, err := readMarked(r, &stdout, []byte(testMark))
			return fmt.Sprint(stdout.String(), "|", status), err
		})
	})
}

func TestAFileIsReadWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var reply []byte
		parts := rapid.SliceOf(rapid.String()).Draw(t, "parts")
		for _, part := range parts {
			reply = append(reply, syncMessage("DATA", len(part), part)...)
		}
		wantWholeOrCutOff(t, append(reply, syncMessage("DONE", 0, "")...), strings.Join(parts, ""), func(r io.Reader) (string, error) {
			var content strings.Builder
			err := readReplies(r, &content, "DONE")
			return content.String(), err
		})
	})
}

func TestRepliesOutsideTheProtocolAreErrors(t *testing.T) {
	t.Parallel()
	_, longStatus := readFrames(bytes.NewReader(frame(frameExit, []byte{0, 0})), nil, nil)
	_, noStatus := readMarked(strings.NewReader(testMark+"-1\n"), nil, []byte(testMark))
	_, endless := readMarked(strings.NewReader(testMark+strings.Repeat("0", 2*chunk)), nil, []byte(testMark))
	oversized := readReplies(bytes.NewReader(syncMessage("DATA", maxSyncData+1, "")), nil, "DONE")
	for i, err := range []error{longStatus, noStatus, endless, oversized} {
		if err == nil || errors.Is(err, cutOff{}) {
			t.Errorf("reply %d gave %v", i, err)
		}
	}
}

func FuzzReplies(f *testing.F) {
	f.Add(slices.Concat(frame(frameStdout, []byte("out")), frame(frameExit, []byte{1})))
	f.Add(slices.Concat(syncMessage("DATA", 1, "a"), syncMessage("FAIL", 1<<30, "no")))
	f.Add([]byte("@M" + testMark + "0\n"))
	f.Fuzz(func(t *testing.T, reply []byte) {
		var framed, marked, file bytes.Buffer
		_, _ = readFrames(bytes.NewReader(reply), &framed, &framed)
		_, _ = readMarked(bytes.NewReader(reply), &marked, []byte(testMark))
		_ = readReplies(bytes.NewReader(reply), &file, "DONE")
		if max(framed.Len(), file.Len()) > len(reply) || !bytes.HasPrefix(reply, marked.Bytes()) {
			t.Error("more came out than went in")
		}
	})
}
