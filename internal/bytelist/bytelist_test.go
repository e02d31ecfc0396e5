package bytelist

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentkit/internal/schema"
	"agentkit/internal/value"
)

func TestBytesAsPeopleWriteThem(t *testing.T) {
	codec := value.NewCodec[Bytes]()
	for _, written := range []any{
		schema.Plain("0xf4,0x07"), "0xF4 7", " [0xf4, 0x7] ", "244\n7,", []any{schema.Plain("0xf4"), 7},
	} {
		if got, problems := codec.FromTree(written); problems != nil || !bytes.Equal(got, []byte{0xf4, 7}) {
			t.Errorf("%q is %s, %v", written, got, problems)
		}
	}
	if got, problems := codec.FromTree(schema.Plain("0xd0")); problems != nil || !bytes.Equal(got, []byte{0xd0}) {
		t.Errorf("one byte is %s, %v", got, problems)
	}
	for _, written := range []any{
		schema.Plain("0x00af"), schema.Plain("010"), schema.Plain("256"), "f4 27", "0x", "-1", "+1", "1.5", "[1", "[[1]]",
		[]any{256}, []any{-1}, []any{"a"}, []any{nil}, true, strings.Repeat("1,", Max+1),
	} {
		if got, problems := codec.FromTree(written); problems == nil {
			t.Errorf("%.20q was read as %.20s", written, got)
		}
	}
}

func TestBothFormsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := Bytes(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		for _, form := range []any{want, want.String()} {
			var got Bytes
			text, _ := json.Marshal(form)
			if err := json.Unmarshal(text, &got); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("%s is %s, %v", text, got, err)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("[0xf4, 39]")
	f.Add("0x00af 010")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(got.String()); err != nil || !bytes.Equal(again, got) {
			t.Errorf("%q is %s, which reads as %s, %v", text, got, again, err)
		}
	})
}
