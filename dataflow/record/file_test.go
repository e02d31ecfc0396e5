package record

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"agentkit/internal/arrowipc"
	pb "agentkit/proto/agentkit/v1"
)

type failer interface {
	Helper()
	Fatal(...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// encode returns a file, and the offset at which each of its records ends.
func encode(t failer, entries ...Entry) (data []byte, ends []int) {
	var file bytes.Buffer
	w := newWriter(&file)
	for _, e := range entries {
		must(t, w.write(e))
		ends = append(ends, int(w.offset))
	}
	must(t, w.out.Flush())
	return file.Bytes(), ends
}

func read(t failer, data []byte) (*File, []Entry) {
	f, err := load(bytes.NewReader(data), int64(len(data)))
	must(t, err)
	var entries []Entry
	for e, err := range f.Entries(nil) {
		must(t, err)
		entries = append(entries, e)
	}
	return f, entries
}

func equal(a, b Entry) bool {
	sameMessage := proto.Equal(a.Message, b.Message)
	a.Message, b.Message = nil, nil
	return sameMessage && jsonText(a) == jsonText(b)
}

func jsonMessage(sequence uint64, text string) *pb.Envelope {
	return &pb.Envelope{Boot: 1, Sequence: sequence, Encoding: pb.Encoding_ENCODING_JSON, Payload: []byte(text)}
}

func arrowMessage(sequence uint64, t arrowipc.Type, items ...any) *pb.Envelope {
	numbers, _ := arrowipc.NumbersOf(items, t)
	stream := make([]byte, arrowipc.StreamSize(len(numbers.Data)))
	copy(arrowipc.Frame(stream, t, len(numbers.Data)), numbers.Data)
	return &pb.Envelope{Boot: 1, Sequence: sequence, Encoding: pb.Encoding_ENCODING_ARROW, Payload: stream}
}

// sample is what testdata/v1.akrec holds. That file is never written again.
func sample() []Entry {
	began := time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
	frame := arrowMessage(4, arrowipc.Uint8, 1, 2, 3, 4, 5, 6)
	frame.Metadata = map[string]string{"width": "2", "height": "1", "encoding": "rgb8", typesKey: `{"width":"json","height":"json"}`}
	reading, _ := proto.Marshal(&pb.Temperature{Celsius: 21.5})
	entries := []Entry{
		{Start: &Start{Flow: "sample", Began: began, Simulated: true, Release: "0.1.0"}},
		{Source: "camera/image"}, {Source: "sensor/reading"}, {Source: "notes/text"}, {Source: "idle/out"},
		{Source: "camera/image", Gap: &Gap{Reason: Late, Missing: 3}},
		{Source: "camera/image", Message: frame},
		{Source: "sensor/reading", Message: &pb.Envelope{Boot: 1, Sequence: 1, Type: "agentkit.v1.Temperature", Encoding: pb.Encoding_ENCODING_PROTOBUF, Payload: reading}},
		{Source: "notes/text", Message: jsonMessage(1, `"=1+1, \"é\"\n"`)},
		{Source: "notes/text", Gap: &Gap{Reason: Restart}},
		{Source: "notes/text", Message: &pb.Envelope{Boot: 3, Sequence: 1, Encoding: pb.Encoding_ENCODING_BYTES, Payload: []byte{0, 255}}},
		{Drops: &Drops{Node: "slow", Input: "image", Count: 2}},
		{End: &End{FlowEnded: true, Failed: []string{"notes"}}},
	}
	for i := range entries {
		if entries[i].At = time.Duration(i) * time.Millisecond; entries[i].Message != nil {
			entries[i].Message.TimeUnixNano = began.Add(entries[i].At).UnixNano()
		}
	}
	return entries
}

func sampleFile(t failer) []byte {
	data, err := os.ReadFile("testdata/v1.akrec")
	must(t, err)
	return data
}

func TestVersion1StillReads(t *testing.T) {
	f, got := read(t, sampleFile(t))
	want := sample()
	if len(got) != len(want) {
		t.Fatalf("got %d entries, want %d", len(got), len(want))
	}
	for i := range got {
		if got[i].Message.GetEncoding() == pb.Encoding_ENCODING_ARROW && new(Comparison).differ("", got[i].Message, want[i].Message) == nil {
			want[i].Message.Payload = got[i].Message.GetPayload() // a writer may lay a stream out otherwise
		}
		if !equal(got[i], want[i]) {
			t.Errorf("entry %d: got %+v, want %+v", i, got[i], want[i])
		}
	}
	const outputs = `camera/image arrow 1 3 true; sensor/reading agentkit.v1.Temperature 1 0 true; notes/text mixed 2 0 false; idle/out  0 0 true; `
	listed := ""
	for _, o := range f.Summary.Outputs {
		listed += fmt.Sprintf("%s %s %d %d %v; ", o.Source, o.Type, o.Messages, o.Missing, o.Exact)
	}
	if s := f.Summary; listed != outputs || s.Complete || s.Messages != 4 || s.GapCount != 2 || s.Dropped["slow/image"] != 2 {
		t.Errorf("summary: %s", jsonText(s))
	}
}

func drawEntries(t *rapid.T) []Entry {
	entries := []Entry{{Start: &Start{Flow: rapid.String().Draw(t, "flow")}}}
	inner, _ := encode(t, entries...)
	at := time.Duration(0)
	for range rapid.IntRange(0, 8).Draw(t, "messages") {
		at += time.Duration(rapid.Int32Min(0).Draw(t, "wait"))
		entries = append(entries, Entry{At: at, Source: rapid.SampledFrom([]string{"a/x", "ß/y"}).Draw(t, "source"), Message: &pb.Envelope{
			Sequence: rapid.Uint64().Draw(t, "sequence"), Boot: rapid.Uint64().Draw(t, "boot"), TimeUnixNano: rapid.Int64().Draw(t, "time"),
			Encoding: pb.Encoding(rapid.Int32Range(0, 5).Draw(t, "encoding")), Type: rapid.String().Draw(t, "type"),
			Metadata: rapid.MapOfN(rapid.String(), rapid.String(), 0, 2).Draw(t, "metadata"),
			Payload:  rapid.OneOf(rapid.SliceOf(rapid.Byte()), rapid.Just(inner)).Draw(t, "payload"),
		}})
	}
	return append(entries, Entry{At: at, End: &End{}})
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := drawEntries(t)
		data, _ := encode(t, want...)
		if f, got := read(t, data); !slices.EqualFunc(got, want, equal) || !f.Summary.Complete {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestCutAtAnyByteItReadsAndSaysSo(t *testing.T) {
	want := sample()
	data, ends := encode(t, want...)
	for size := range data {
		f, got := read(t, data[:size])
		whole, _ := slices.BinarySearch(ends, size+1)
		if len(got) != whole+1 || !slices.EqualFunc(got[:whole], want[:whole], equal) || got[whole].Gap.Reason != Cut {
			t.Fatalf("cut to %d bytes: got %v", size, got)
		}
		if s := f.Summary; s.Complete || s.Unbroken() || slices.ContainsFunc(s.Outputs, func(o *Output) bool { return o.Exact }) {
			t.Fatalf("cut to %d bytes, the summary is confident: %s", size, jsonText(s))
		}
	}
}

func TestDamageCostsOneRecordAndIsPlaced(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := drawEntries(t)
		data, ends := encode(t, want...)
		hit := rapid.IntRange(0, len(want)-1).Draw(t, "record")
		from := slices.Concat([]int{preambleSize}, ends)[hit]
		data[rapid.IntRange(from, ends[hit]-1).Draw(t, "byte")] ^= rapid.ByteMin(1).Draw(t, "bits")
		f, got := read(t, data)
		if gap := got[hit].Gap; gap == nil || *gap != (Gap{Reason: Damaged, Offset: int64(from), Size: int64(ends[hit] - from)}) || f.Summary.Complete {
			t.Fatalf("record %d, from byte %d, reads as %s", hit, from, jsonText(got[hit]))
		}
		if got[hit] = want[hit]; !slices.EqualFunc(got[:len(want)], want, equal) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestWhatFollowsTheEndIsDamage(t *testing.T) {
	data, _ := encode(t, Entry{End: &End{}})
	if f, got := read(t, append(data, "more"...)); f.Summary.Complete || *got[1].Gap != (Gap{Reason: Damaged, Offset: int64(len(data)), Size: 4}) {
		t.Errorf("got %s", jsonText(got))
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	damaged := preamble(Version)
	damaged[9]++
	for want, data := range map[string][]byte{"not a recording": []byte("nodes: []"), "of version 2": preamble(2), "damaged in the 8 bytes": damaged} {
		if _, err := load(bytes.NewReader(data), int64(len(data))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// FuzzFile also puts its input behind sound checksums, where a fuzzer would never get.
func FuzzFile(f *testing.F) {
	f.Add(sampleFile(f), byte(kindGap), []byte(`{"reason":"lost"}`))
	for _, e := range sample() {
		kind, details, _ := describe(e)
		f.Add(e.Message.GetPayload(), kind, details)
	}
	f.Fuzz(func(t *testing.T, payload []byte, kind byte, details []byte) {
		source := []byte("a/b")
		h := header{kind: kind, source: len(source), details: len(details), payload: len(payload), sum: checksum(source, details, payload)}
		for _, data := range [][]byte{payload, slices.Concat(preamble(Version), h.encode(preambleSize), source, details, payload)} {
			file, err := load(bytes.NewReader(data), int64(len(data)))
			if err != nil {
				continue
			}
			if s := file.Summary; s.Complete == (len(s.Gaps) > 0) {
				t.Errorf("complete is %v, with the gaps %v", s.Complete, s.Gaps)
			}
			_, err = file.WriteCSV(io.Discard, nil, func(text string) string { return text })
			must(t, err)
			_, _ = file.WriteArrow(io.Discard, nil) // it may refuse, but not crash
		}
	})
}
