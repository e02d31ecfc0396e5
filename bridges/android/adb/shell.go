package adb

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"agentkit/bridges/android/link"
)

// The shell protocol's frames: one of these bytes, a little-endian length of 32 bits, and the data.
const (
	frameStdin = iota
	frameStdout
	frameStderr
	frameExit
	frameCloseStdin

	frameHeader = 5
)

// chunk is the size in which streams are passed on.
const chunk = 32 << 10

// Run costs two round trips to the server and one to the phone. Before Android 7, which brought
// the shell protocol, Stderr arrives in Stdout, Stdin is read to its end first, and a line is limited to about 4,000 bytes.
func (l *Link) Run(ctx context.Context, command link.Command) (int, error) {
	if err := link.CheckLine(command.Line); err != nil {
		return 0, err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	c, err := l.open(ctx)
	if err != nil {
		return 0, err
	}
	defer c.hangUp()
	service := "shell,v2,raw:" + notAnOption(command.Line)
	// What is remembered could be of another phone at this address, and a request too long for a phone aborts the server.
	v2, err := l.hasShellV2(ctx, len(service) > maxOldService)
	if err != nil {
		return 0, unreachable(ctx, err)
	}
	if !v2 {
		return l.runOld(ctx, c, command)
	}
	if err := c.request(service); err != nil {
		return 0, l.lost(ctx, err)
	}
	go func() {
		if err := sendStdin(c, command.Stdin); err != nil {
			fail(fmt.Errorf("read the command's input: %w", err))
		}
	}()
	status, err := readFrames(c, command.Stdout, command.Stderr)
	if err != nil {
		return 0, l.lost(ctx, err)
	}
	return status, nil
}

// notAnOption guards a line that the phone puts straight after `sh -c`.
func notAnOption(line string) string {
	if line[0] == '-' || line[0] == '+' {
		return " " + line
	}
	return line
}

func (l *Link) hasShellV2(ctx context.Context, afresh bool) (bool, error) {
	if known := l.shellV2.Load(); known != nil && !afresh {
		return *known, nil
	}
	features, err := l.server.ask(ctx, "host-serial:"+l.Serial()+":features")
	if err != nil {
		return false, err
	}
	v2 := slices.Contains(strings.Split(features, ","), "shell_v2")
	l.shellV2.Store(&v2)
	return v2, nil
}

// sendStdin returns only the source's errors, since a command need not read all its input.
// After one the input stays open, so that the command never takes a part for the whole.
func sendStdin(phone io.Writer, source io.Reader) error {
	if source != nil {
		frame := make([]byte, frameHeader+chunk)
		frame[0] = frameStdin
		for ended := false; !ended; {
			n, err := source.Read(frame[frameHeader:])
			if ended = err == io.EOF; err != nil && !ended {
				return err
			}
			if n == 0 {
				continue
			}
			binary.LittleEndian.PutUint32(frame[1:], uint32(n))
			if _, err := phone.Write(frame[:frameHeader+n]); err != nil {
				return nil
			}
		}
	}
	_, _ = phone.Write([]byte{frameCloseStdin, 0, 0, 0, 0})
	return nil
}

// readFrames passes output on until the exit status comes.
func readFrames(phone io.Reader, stdout, stderr io.Writer) (int, error) {
	phone = bufio.NewReader(phone)
	for buffer := make([]byte, chunk); ; {
		if err := fill(phone, buffer[:frameHeader]); err != nil {
			return 0, err
		}
		var sink io.Writer
		kind, size := buffer[0], binary.LittleEndian.Uint32(buffer[1:])
		switch kind {
		case frameStdout:
			sink = stdout
		case frameStderr:
			sink = stderr
		case frameExit:
			if size != 1 {
				return 0, fmt.Errorf("the phone sent an exit status of %d bytes, where adb has one", size)
			}
			err := fill(phone, buffer[:1])
			return int(buffer[0]), err
		}
		if err := relay(sink, phone, size, buffer); err != nil {
			return 0, err
		}
	}
}
