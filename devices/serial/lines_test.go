package serial

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func split(data []byte, size int) (lines []Message) {
	var s splitter
	for piece := range slices.Chunk(data, size) {
		lines = append(lines, s.feed(piece)...)
	}
	return lines
}

func TestLinesSurviveAnyEndingAndAnyDivision(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var want []Message
		var stream string
		for _, text := range rapid.SliceOf(rapid.StringMatching(`[^\r\n]+`)).Draw(t, "lines") {
			want = append(want, Message{Data: text})
			stream += text + rapid.SampledFrom([]string{"\n", "\r\n", "\r", "\r\r\n", "\n\n"}).Draw(t, "ending")
		}
		if got := split([]byte(stream), rapid.IntRange(1, 9).Draw(t, "size")); !slices.Equal(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func TestOnlyALineOverTheLimitIsCut(t *testing.T) {
	full := strings.Repeat("x", MaxLine)
	want := []Message{{Data: full}, {Data: full, Cut: true}, {Data: "a\uFFFDb", Garbled: true}}
	if got := split([]byte(full+"\r\n"+full+full+full+"\na\xff\xfeb\n"), 100); !slices.Equal(got, want) {
		t.Errorf("got %.20v", got)
	}
}

func FuzzSplitter(f *testing.F) {
	f.Add([]byte("ok\r\n\xff\x00é\n"+strings.Repeat("é", MaxLine)+"\nend\r"), uint8(2))
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		lines := split(data, 1+int(size))
		if !slices.Equal(lines, split(data, len(data)+1)) {
			t.Error("the lines depend on how the stream is divided")
		}
		for _, line := range lines {
			if line.Data == "" || !utf8.ValidString(line.Data) || strings.ContainsAny(line.Data, "\r\n") || utf8.RuneCountInString(line.Data) > MaxLine {
				t.Errorf("got the line %q", line.Data)
			}
		}
	})
}
