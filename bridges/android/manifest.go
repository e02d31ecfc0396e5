package android

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"unicode/utf16"
)

const (
	maxManifest = 4 << 20

	// The kinds of chunk in compiled XML, and the flag of a pool that is not UTF-16.
	chunkXML, chunkPool, chunkElement = 0x0003, 0x0001, 0x0102
	poolUTF8                          = 1 << 8
	// none stands for no string.
	none = 0xffffffff
)

// PackageIn returns the package that an APK installs.
func PackageIn(apk io.ReaderAt, size int64) (string, error) {
	archive, err := zip.NewReader(apk, size)
	if err != nil {
		return "", errors.New("it is not a zip, as an APK is")
	}
	var manifests []*zip.File
	for _, file := range archive.File {
		if file.Name == "AndroidManifest.xml" {
			manifests = append(manifests, file)
		}
	}
	if len(manifests) != 1 {
		return "", fmt.Errorf("it has %d files named AndroidManifest.xml, and an APK has one", len(manifests))
	}
	file, err := manifests[0].Open()
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }() // It is only read.
	manifest, err := io.ReadAll(io.LimitReader(file, maxManifest))
	if pkg := packageInManifest(manifest); err == nil && IsPackage(pkg) {
		return pkg, nil
	}
	return "", errors.New("its manifest names no package")
}

// chunk is a part of compiled XML. What lies beyond its end reads as zeros.
type chunk []byte

func (c chunk) from(at uint64) chunk { return c[min(at, uint64(len(c))):] }

func (c chunk) u16(at uint64) uint64 {
	if rest := c.from(at); len(rest) >= 2 {
		return uint64(binary.LittleEndian.Uint16(rest))
	}
	return 0
}

func (c chunk) u32(at uint64) uint64 { return c.u16(at) | c.u16(at+2)<<16 }

func (c chunk) body() chunk { return c.from(c.u16(2)) }

// packageInManifest returns the attribute "package" of the first element. It returns ""
// for a file that could be read in two ways.
func packageInManifest(file chunk) string {
	if file.u16(0) != chunkXML {
		return ""
	}
	var pool chunk
	for rest := file.body(); rest.u32(4) >= 8 && rest.u32(4) <= uint64(len(rest)); rest = rest.from(rest.u32(4)) {
		switch c := rest[:rest.u32(4)]; c.u16(0) {
		case chunkPool:
			if pool != nil {
				return ""
			}
			pool = c
		case chunkElement:
			return packageAttribute(c.body(), pool)
		}
	}
	return ""
}

func packageAttribute(element, pool chunk) (pkg string) {
	const typeString = 3
	start, size, count := element.u16(8), element.u16(10), element.u16(12)
	for i := range count {
		attribute := element.from(start + i*size)
		if attribute.u32(0) != none || pool.text(attribute.u32(4)) != "package" {
			continue
		}
		raw, typed := attribute.u32(8), attribute.u32(16)
		if pkg != "" || attribute.u16(14)>>8 != typeString || raw != none && raw != typed {
			return ""
		}
		if pkg = pool.text(typed); pkg == "" {
			return ""
		}
	}
	return pkg
}

// text returns a string of a pool, or "" for one that is longer than any package's name.
func (c chunk) text(index uint64) string {
	if index >= c.u32(8) {
		return ""
	}
	at := c.from(c.u32(20) + c.body().u32(4*index))
	if c.u32(16)&poolUTF8 == 0 {
		if at.u16(0) > maxName {
			return ""
		}
		units := make([]uint16, at.u16(0))
		for i := range units {
			units[i] = uint16(at.u16(2 + 2*uint64(i)))
		}
		return string(utf16.Decode(units))
	}
	var length uint64
	for range 2 { // The length in characters comes first, and then that in bytes.
		both := at.u16(0)
		if length, at = both&0xff, at.from(1); length >= 0x80 {
			length, at = length&0x7f<<8|both>>8, at.from(1)
		}
	}
	if length > maxName || length > uint64(len(at)) {
		return ""
	}
	return string(at[:length])
}
