package link

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"strconv"
	"sync"
	"time"
)

const (
	// silence is how long a leaf link may carry nothing before it counts as lost.
	silence = 3 * time.Second
	// pulse is how long a leaf link stays idle before a sign of life is sent.
	pulse = 500 * time.Millisecond
	// relayBuffer is one TLS record.
	relayBuffer = 16 << 10
	// maxUnit is above the server's largest payload.
	maxUnit = 8 << 20
)

var (
	// signOfLife means nothing to a server. Its own pings would not do: their answers wait behind a full link.
	signOfLife = []byte("PONG\r\n")
	// interest is among the subscriptions that each server sends when it has accepted the other.
	interest = []byte("LS+ $LDS.")
)

// relay carries the leaf protocol between this machine's server and the other's, until
// either ends or the other falls silent. It closes both. It calls linked, in the caller's
// goroutine, once the other's subscriptions have arrived.
func relay(local net.Conn, remote *conn, linked func()) {
	waiting := newBacklog()
	var running sync.WaitGroup
	running.Go(func() {
		defer waiting.close()
		units := bufio.NewReaderSize(local, relayBuffer)
		for {
			next, err := readUnit(units)
			if err != nil || !waiting.add(next) {
				return
			}
		}
	})
	running.Go(func() {
		defer remote.abort()
		send(remote, waiting)
	})
	receive(local, remote, linked)
	_ = local.Close()
	remote.abort()
	running.Wait()
}

func send(remote io.Writer, waiting *backlog) {
	out := bufio.NewWriterSize(remote, relayBuffer)
	idle := time.NewTimer(pulse)
	defer idle.Stop()
	for accepted := false; ; {
		data, open := waiting.take()
		if data != nil {
			accepted = accepted || bytes.HasPrefix(data, interest)
			if _, err := out.Write(data); err != nil {
				return
			}
			continue
		}
		if out.Flush() != nil || !open {
			return
		}
		idle.Reset(pulse)
		select {
		case <-waiting.stirred:
		case <-idle.C:
			if accepted {
				_, _ = out.Write(signOfLife) // Flush reports a failure
			}
		}
	}
}

func receive(local io.Writer, remote net.Conn, linked func()) {
	buffer := make([]byte, relayBuffer)
	var opening []byte
	for awaited := true; remote.SetReadDeadline(time.Now().Add(silence)) == nil; {
		n, err := remote.Read(buffer)
		if _, failed := local.Write(buffer[:n]); err != nil || failed != nil {
			return
		}
		if awaited {
			opening = append(opening[max(0, len(opening)-len(interest)):], buffer[:n]...)
			if bytes.Contains(opening, interest) {
				awaited, opening = false, nil
				linked()
			}
		}
	}
}

// unit is one line of the leaf protocol, with its payload if it is a message.
type unit struct {
	data []byte
	// subject is a part of data, and is nil unless this is a message.
	subject []byte
}

// readUnit reads what this machine's own server wrote.
func readUnit(r *bufio.Reader) (unit, error) {
	line, err := r.ReadBytes('\n')
	if err != nil {
		return unit{}, err
	}
	const verb = "LMSG "
	if !bytes.HasPrefix(line, []byte(verb)) {
		return unit{data: line}, nil
	}
	words := bytes.TrimRight(line[len(verb):], "\r\n")
	subject, _, spaced := bytes.Cut(words, []byte(" "))
	size, err := strconv.Atoi(string(words[bytes.LastIndexByte(words, ' ')+1:]))
	if err != nil || !spaced || size < 0 || size > maxUnit {
		return unit{}, fmt.Errorf("not a message of the leaf protocol: %.80q", line)
	}
	data := make([]byte, len(line)+size+len("\r\n"))
	_, err = io.ReadFull(r, data[copy(data, line):])
	return unit{data: data, subject: data[len(verb):][:len(subject)]}, err
}
