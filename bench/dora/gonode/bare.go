package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"slices"
)

// bareFD is this process's end of a Unix stream socket, on which each message is its length and its bytes.
const bareFD = 3

func playBare(role, folder string) error {
	link, err := net.FileConn(os.NewFile(bareFD, "link"))
	if err != nil {
		return err
	}
	control, err := dial(folder, role)
	if err != nil {
		return err
	}
	var room []byte
	length := make([]byte, 4)
	lend := func(size int) []byte {
		room = slices.Grow(room[:0], size)[:size]
		return room
	}
	if role == "sender" {
		var parts [2][]byte
		var unsent net.Buffers
		send := func(data []byte) error {
			binary.LittleEndian.PutUint32(length, uint32(len(data)))
			parts[0], parts[1], unsent = length, data, parts[:]
			_, err := unsent.WriteTo(link)
			return err
		}
		return obey(control, outlet{send, func(size int, fill func([]byte)) error { fill(lend(size)); return send(room) }})
	}
	for m, stream := (meter{control: control}), bufio.NewReaderSize(link, 64<<10); ; {
		if _, err := io.ReadFull(stream, length); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if _, err := io.ReadFull(stream, lend(int(binary.LittleEndian.Uint32(length)))); err != nil {
			return err
		}
		if err := m.receive(room); err != nil {
			return err
		}
	}
}
