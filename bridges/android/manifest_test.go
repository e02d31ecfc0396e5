package android

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

func pack(values ...any) (b []byte) {
	for _, v := range values {
		b, _ = binary.Append(b, binary.LittleEndian, v)
	}
	return b
}

func chunkOf(kind uint16, header, body []byte) []byte {
	return pack(kind, uint16(8+len(header)), uint32(8+len(header)+len(body)), header, body)
}

// compiled returns a manifest whose root has a package attribute for each of the names.
func compiled(utf8 bool, names ...string) []byte {
	texts := append([]string{"manifest", "package", "http://example.org/ns", "org.example.decoy"}, names...)
	var offsets, data []byte
	var flags uint32
	for _, text := range texts {
		offsets = pack(offsets, uint32(len(data)))
		if length := []byte{byte(len(text))}; utf8 {
			if flags = poolUTF8; len(text) >= 0x80 {
				length = []byte{0x80 | byte(len(text)>>8), byte(len(text))}
			}
			data = pack(data, length, length, []byte(text), byte(0))
		} else {
			data = pack(data, uint16(len(text)), utf16.Encode([]rune(text)), uint16(0))
		}
	}
	pool := chunkOf(chunkPool, pack([]uint32{uint32(len(texts)), 0, flags, uint32(28 + len(offsets)), 0}), slices.Concat(offsets, data))
	attribute := func(namespace, value uint32) []byte {
		return pack(namespace, uint32(1), value, uint16(8), []byte{0, 3}, value)
	}
	element := pack(uint32(none), uint32(0), []uint16{20, 20, uint16(1 + len(names)), 0, 0, 0}, attribute(2, 3))
	for i := range names {
		element = pack(element, attribute(none, uint32(4+i)))
	}
	return chunkOf(chunkXML, nil, slices.Concat(pool, chunkOf(0x0180, nil, nil), chunkOf(chunkElement, make([]byte, 8), element)))
}

func packageOfZip(manifests ...[]byte) (string, error) {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for _, manifest := range manifests {
		file, _ := archive.Create("AndroidManifest.xml")
		_, _ = file.Write(manifest)
	}
	_ = archive.Close()
	return PackageIn(bytes.NewReader(b.Bytes()), int64(b.Len()))
}

func TestPackageIn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := "a." + strings.Repeat("b", rapid.IntRange(1, maxName-2).Draw(t, "length"))
		manifest := compiled(rapid.Bool().Draw(t, "utf8"), want)
		if got, err := packageOfZip(manifest); got != want || err != nil {
			t.Fatalf("got %q, %v", got, err)
		}
		if got := packageInManifest(manifest[:rapid.IntRange(0, len(manifest)-1).Draw(t, "cut")]); got != "" {
			t.Fatalf("a part gives %q", got)
		}
	})
}

func TestAnAPKThatIsNotClear(t *testing.T) {
	for name, manifests := range map[string][][]byte{
		"no manifest":   nil,
		"two manifests": {compiled(true, "a.b"), compiled(true, "c.d")},
		"two packages":  {compiled(true, "a.b", "c.d")},
		"no package":    {compiled(false)},
		"an option":     {compiled(false, "-a.b")},
		"plain text":    {[]byte(`<manifest package="a.b"/>`)},
	} {
		if got, err := packageOfZip(manifests...); err == nil {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func FuzzManifest(f *testing.F) {
	f.Add(compiled(true, "a.b"))
	f.Add(compiled(false, "a.b"))
	f.Fuzz(func(_ *testing.T, manifest []byte) { packageInManifest(manifest) })
}
