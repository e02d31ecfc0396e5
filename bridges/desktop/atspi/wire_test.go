package atspi

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"
	"pgregory.net/rapid"
)

func TestTheWireFormatIsThatOfGodbus(t *testing.T) {
	text := rapid.Map(rapid.String(), func(s string) string { return strings.ReplaceAll(s, "\x00", "") })
	rapid.Check(t, func(r *rapid.T) {
		args := rapid.SliceOfN(rapid.OneOf(text.AsAny(), rapid.Int32().AsAny(), rapid.Uint32().AsAny()), 1, 5).Draw(r, "args")
		sent := &call{to: first, path: rootPath, method: prefix + "Text.GetText", args: args, serial: 7}
		data, err := sent.appendTo([]byte("odd"))
		if err != nil {
			r.Fatal(err)
		}
		theirs, err := dbus.DecodeMessage(bytes.NewReader(data[3:]))
		if err != nil || !reflect.DeepEqual(theirs.Body, args) || theirs.Serial() != 7 || theirs.Headers[dbus.FieldMember].Value() != "GetText" {
			r.Fatalf("godbus read %v: %v", theirs, err)
		}

		name, number := text.Draw(r, "name"), rapid.Float64().Draw(r, "number")
		order := rapid.SampledFrom([]binary.ByteOrder{binary.LittleEndian, binary.BigEndian}).Draw(r, "order")
		data = encoded(t, order, dbus.TypeMethodReply, map[dbus.HeaderField]any{dbus.FieldReplySerial: uint32(7), dbus.FieldSender: first},
			append(args, []reference{}, []reference{{name, "/a"}}, byte(1), dbus.MakeVariant(number), map[string]string{name: name}, true)...)
		want := slices.Concat(args, []any{[]any{}, []any{[]any{name, "/a"}}, byte(1), number, []any{[]any{name, name}}, true})
		if ours, err := readMessage(bufio.NewReader(bytes.NewReader(data))); err != nil || ours.replyTo != 7 || ours.sender != first || !reflect.DeepEqual(ours.values(), want) {
			r.Fatalf("read %+v: %v", ours, err)
		}
	})
}

func FuzzMessage(f *testing.F) {
	f.Add(encoded(f, binary.LittleEndian, dbus.TypeMethodReply, map[dbus.HeaderField]any{dbus.FieldReplySerial: uint32(1)},
		[]reference{{first, "/a"}}, dbus.MakeVariant(map[string]string{"a": "b"}), 1.5))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := readMessage(bufio.NewReader(bytes.NewReader(data)))
		if err != nil {
			return
		}
		if len(m.raw) > len(data) {
			t.Errorf("%d bytes came of %d", len(m.raw), len(data))
		}
		new(mirror).start(View{}, list[[]any](m.values(), 0))
		new(Program).note(m)
	})
}

func TestOnlyUnixSocketsAreDialled(t *testing.T) {
	for address, want := range map[string]string{
		"unix:path=/run/a%20b,guid=1": "/run/a b", "tcp:host=127.0.0.1,port=1;unix:guid=1,abstract=x": "@x",
		"tcp:host=127.0.0.1,port=1": "", "unixexec:path=/bin/true": "", "unix:path=%": "", "": "",
	} {
		if got, err := socketOf(address); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q, %v", address, got, err)
		}
	}
}
