package modbus

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

var sampleRead = readRequest(Point{Unit: 1, Table: "holding", Type: "uint16"})

func TestAnRTUReplyIsFoundInNoiseAndNotWhenDamaged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		reply := append([]byte{1, 3, 2}, rapid.SliceOfN(rapid.Byte(), 2, 2).Draw(t, "data")...)
		frame := withCRC(reply)
		otherUnit := withCRC([]byte{2, 3, 2, 0, 7})
		noise := rapid.SliceOf(rapid.Byte()).Draw(t, "noise")
		if got := findReply(sampleRead, slices.Concat(noise, otherUnit, frame, noise)); !bytes.Equal(got, reply) {
			t.Fatalf("got % x", got)
		}
		frame[rapid.IntRange(0, len(frame)-1).Draw(t, "at")] ^= rapid.ByteMin(1).Draw(t, "damage")
		if got := findReply(sampleRead, frame); got != nil {
			t.Fatalf("took % x", got)
		}
	})
}

func FuzzReplies(f *testing.F) {
	f.Add(withCRC([]byte{1, 3, 2, 0, 7}))
	f.Add(withCRC([]byte{1, 0x83, 2}))
	f.Add([]byte{0, 1, 0, 0, 0, 5, 1, 3, 2, 0, 7})
	f.Add([]byte{0, 1, 0, 0, 0, 4, 1, 3, 2, 0})
	f.Add([]byte{0, 1, 0, 0, 0, 0})
	f.Fuzz(func(t *testing.T, received []byte) {
		overTCP, _ := exchangeMBAP(struct {
			io.Reader
			io.Writer
		}{bytes.NewReader(received), io.Discard}, 1, sampleRead)
		for _, reply := range [][]byte{overTCP, findReply(sampleRead, received)} {
			if reply == nil {
				continue
			}
			if data, err := sampleRead.data(reply); reply[0] != 1 || err == nil && len(data) != 2 {
				t.Errorf("took % x", reply)
			}
		}
	})
}
