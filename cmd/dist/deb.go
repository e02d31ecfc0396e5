package main

import (
	"crypto/md5"
	_ "embed"
	"fmt"

	"agentkit/internal/version"
)

var (
	//go:embed debian/control
	control string
	//go:embed debian/postinst
	postinst []byte
	//go:embed debian/prerm
	prerm []byte
)

// deb packs files as deb(5) says, so that a release needs no dpkg to be built.
func deb(architecture string, files tree) ([]byte, error) {
	var sums []byte
	kibibytes := 0
	for _, name := range files.names() {
		sums = fmt.Appendf(sums, "%x  %s\n", md5.Sum(files[name].content), name) // for `dpkg --verify`
		kibibytes += (len(files[name].content) + 1023) / 1024
	}
	about, err := tree{
		"control":  {content: fmt.Appendf(nil, "Package: agentkit\nVersion: %s\nArchitecture: %s\nInstalled-Size: %d\n%s", version.Release, architecture, kibibytes, control)},
		"md5sums":  {content: sums},
		"postinst": {content: postinst, program: true},
		"prerm":    {content: prerm, program: true},
	}.under(".").tarGz()
	if err != nil {
		return nil, err
	}
	data, err := files.under(".").tarGz()
	if err != nil {
		return nil, err
	}
	archive := appendMember([]byte("!<arch>\n"), "debian-binary", []byte("2.0\n"))
	return appendMember(appendMember(archive, "control.tar.gz", about), "data.tar.gz", data), nil
}

// appendMember adds to an ar archive: name, time, owner, group, mode and size, then the content at an even length.
func appendMember(archive []byte, name string, content []byte) []byte {
	archive = fmt.Appendf(archive, "%-16s%-12d%-6d%-6d%-8s%-10d`\n", name, stamp.Unix(), 0, 0, "100644", len(content))
	if archive = append(archive, content...); len(content)%2 != 0 {
		archive = append(archive, '\n')
	}
	return archive
}
