package media

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

type memory struct {
	bytes.Buffer
	most int
}

func (m *memory) Truncate(size int64) error {
	m.most = m.Len()
	m.Buffer.Truncate(int(size))
	return nil
}

func TestOnlyWholeFragmentsAreKept(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var stream []byte
		box := func(kind string) {
			size := rapid.IntRange(0, 40).Draw(t, kind)
			stream = append(append(binary.BigEndian.AppendUint32(stream, uint32(8+size)), kind...), make([]byte, size)...)
		}
		box("moov")
		ends := []int{0, len(stream)}
		for range rapid.IntRange(0, 5).Draw(t, "fragments") {
			box("moof")
			box("mdat")
			ends = append(ends, len(stream))
		}
		cut, limit := rapid.IntRange(0, len(stream)).Draw(t, "cut"), rapid.IntRange(0, len(stream)).Draw(t, "limit")
		last := 0
		for last+1 < len(ends) && ends[last+1] <= min(cut, limit) {
			last++
		}
		var file memory
		added := 0
		err := copyFragments(&file, bytes.NewReader(stream[:cut]), int64(limit), func() { added++ })
		if !bytes.Equal(file.Bytes(), stream[:ends[last]]) || file.most > limit || added != max(last-1, 0) {
			t.Fatalf("it kept %d bytes of %d in %d fragments, which end at %v", file.Len(), file.most, added, ends)
		}
		if cut == len(stream) && (err != nil) != (limit < cut) {
			t.Fatalf("it gave %v", err)
		}
	})
}

func FuzzFragments(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x08moof\x00\x00\x00\x09mdatx\x00\x00\x00\x01mdat"), uint8(20))
	f.Fuzz(func(t *testing.T, stream []byte, limit uint8) {
		var file memory
		_ = copyFragments(&file, bytes.NewReader(stream), int64(limit), func() {})
		if !bytes.HasPrefix(stream, file.Bytes()) || file.most > int(limit) {
			t.Errorf("it wrote %d bytes, and kept %q", file.most, file.Bytes())
		}
	})
}

func TestNoTextHoldsACommand(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := plain(rapid.StringOf(rapid.OneOf(rapid.Rune(), rapid.RuneFrom([]rune("[]\x00\x01\x02")))).Draw(t, "text"))
		if strings.ContainsFunc(text, func(r rune) bool { return r == '[' || r != '\n' && unicode.IsControl(r) }) {
			t.Fatalf("%q", text)
		}
	})
}

func TestADeviceIsOnlyNamed(t *testing.T) {
	for name, allowed := range map[Device]bool{
		"default": true, "plughw:1,0": true, "hw:CARD=Headphones,DEV=0": true, "bluealsa:DEV=00:11:22:33:44:55": true, "my_speaker": true,
		"": false, "file:out.raw": false, "tee:default,out": false, "plug:file:out": false, "hw:{type file}": false, "default:'a'": false, "a\n": false,
	} {
		if err := name.Check(); (err == nil) != allowed {
			t.Errorf("%q gives %v", name, err)
		}
	}
}
