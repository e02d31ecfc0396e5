package camera

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"image/jpeg"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func element(id string, content []byte) []byte {
	return append([]byte(id+"\x20"+string([]byte{byte(len(content) >> 8), byte(len(content))})), content...)
}

// encoded returns a frame as ffmpeg and as GStreamer write it.
func encoded(p Picture) (asPNM, asMatroska []byte) {
	magic, pixels := "P6", slices.Clone(p.Pixels)
	if p.Encoding == Mono {
		magic = "P5"
	}
	block := []byte("\x81\x00\x00\x80")
	for row := range slices.Chunk(pixels, p.Width*p.Encoding.Channels()) {
		block = append(append(block, row...), make([]byte, -len(row)&3)...)
	}
	for i := 0; p.Encoding == BGR && i < len(pixels); i += 3 {
		slices.Reverse(pixels[i : i+3])
	}
	size := slices.Concat(element("\xb0", []byte{byte(p.Width)}), element("\xba", []byte{0, byte(p.Height)}))
	return append(fmt.Appendf(nil, "%s\n%d %d\n255\n", magic, p.Width, p.Height), pixels...),
		slices.Concat(element("\xec", pixels), element("\xe0", size), element("\xa3", block))
}

func decoders(encoding Encoding, asPNM, asMatroska []byte) []decoder {
	return []decoder{
		&pnm{bufio.NewReader(bytes.NewReader(asPNM)), Format{Encoding: encoding}},
		&matroska{bufio.NewReader(bytes.NewReader(asMatroska)), Format{Encoding: encoding}},
	}
}

func TestDecodersGiveWholeFramesOrNone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side := rapid.IntRange(1, 9)
		want := Picture{Format: Format{side.Draw(t, "width"), side.Draw(t, "height"), rapid.SampledFrom([]Encoding{BGR, RGB, Mono}).Draw(t, "encoding")}}
		want.Pixels = rapid.SliceOfN(rapid.Byte(), want.Bytes(), want.Bytes()).Draw(t, "pixels")
		a, b := encoded(want)
		cut := rapid.IntRange(1, want.Bytes()).Draw(t, "cut")
		for _, d := range decoders(want.Encoding, slices.Concat(a, a, a[:len(a)-cut]), slices.Concat(b, b, b[:len(b)-cut])) {
			got := make([]byte, want.Bytes())
			for i, into := range [][]byte{nil, got, slices.Clone(got)} {
				format, err := d.next()
				if err != nil || format != want.Format {
					t.Fatalf("%T gave %v, %v", d, format, err)
				}
				if err := d.read(into); (i == 2) != errors.Is(err, io.ErrUnexpectedEOF) {
					t.Fatalf("%T gave %v for frame %d", d, err, i)
				}
			}
			if !bytes.Equal(got, want.Pixels) {
				t.Fatalf("%T gave %v", d, got)
			}
		}
	})
}

func FuzzDecoders(f *testing.F) {
	a, b := encoded(Picture{Format{1, 2, RGB}, []byte("abcdef")})
	f.Add(a)
	f.Add(b)
	f.Add([]byte("P6\n-1 99999999\n255\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, d := range decoders(RGB, data, data) {
			for format, err := d.next(); err == nil; format, err = d.next() {
				if format.check() != nil {
					t.Fatalf("%T gave %v", d, format)
				}
				if format.Bytes() > len(data) || d.read(make([]byte, format.Bytes())) != nil {
					break
				}
			}
		}
	})
}

func TestParsePipeline(t *testing.T) {
	for text, want := range map[string]string{
		"a b=1 !\n\tc": "[a|b=1|!|c]",
		"nvarguscamerasrc ! \\\n 'video/x-raw(memory:NVMM), width=8' ! nvvidconv": "[nvarguscamerasrc|!|video/x-raw(memory:NVMM), width=8|!|nvvidconv]",
		`a b="it's \" $HOME" ! c`: `[a|b="it's \" $HOME"|!|c]`,
		"":                        "must end with", "a !": "must end with", `a "b`: "inside a quote", `a \`: "backslash",
		"a !appsink drop=1": "leave out `! appsink`", "gst-launch-1.0 a": "leave out gst", "a --gst-plugin-path=.": "its options",
		strings.Repeat("a", maxPipeline+1): "at most",
	} {
		words, err := ParsePipeline(text)
		got := "[" + strings.Join(words, "|") + "]"
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%.40q gave %s, want %s", text, got, want)
		}
	}
}

func TestQuotedWordsStayWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.StringMatching(`[a-c][a-c "$(),=]{0,8}`), 1, 5).Draw(t, "words")
		if got, err := ParsePipeline("'" + strings.Join(want, "' '") + "'"); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func FuzzParsePipeline(f *testing.F) {
	f.Add(`a 'b c' ! d e="f\"" '-g'`)
	f.Fuzz(func(t *testing.T, text string) {
		if words, err := ParsePipeline(text); err == nil && slices.ContainsFunc(words, func(w string) bool { return w == "" || w[0] == '-' }) {
			t.Fatalf("got %q", words)
		}
	})
}

func TestJPEGKeepsTheColours(t *testing.T) {
	for encoding, pixel := range map[Encoding][]byte{RGB: {250, 0, 0}, BGR: {0, 0, 250}, Mono: {250}} {
		file, err := Picture{Format{3, 2, encoding}, bytes.Repeat(pixel, 6)}.JPEG()
		if err != nil {
			t.Fatal(err)
		}
		decoded, err := jpeg.Decode(bytes.NewReader(file))
		if err != nil {
			t.Fatal(err)
		}
		if red, _, blue, _ := decoded.At(2, 1).RGBA(); red>>8 < 240 || (blue>>8 > 10) != (encoding == Mono) {
			t.Errorf("%s became %v", encoding, decoded.At(2, 1))
		}
	}
}
