package machine

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"sync"
)

//go:embed init.sh
var initScript []byte

var agentBinary = sync.OnceValues(func() ([]byte, error) {
	return Build(context.Background(), "agentkit/e2e/kernel/machine/agent")
})

// Files maps paths in the guest, such as "bin/agentkit", to their contents.
// Everyone may read and run them.
type Files map[string][]byte

// initramfs packs the rig's own files, the agent and extra into a root file
// system. It is not compressed, because unpacking under emulation is slow.
func (r Rig) initramfs(extra Files) ([]byte, error) {
	files := Files{"init": initScript}
	var err error
	if files["bin/agent"], err = agentBinary(); err != nil {
		return nil, err
	}
	if files["bin/busybox"], err = os.ReadFile(r.path("busybox")); err != nil {
		return nil, err
	}
	modules, err := os.ReadDir(r.path("modules"))
	if err != nil {
		return nil, err
	}
	for _, module := range modules {
		name := path.Join("modules", module.Name())
		if files[name], err = os.ReadFile(r.path(name)); err != nil {
			return nil, err
		}
	}
	maps.Copy(files, extra)

	archive := cpio{folders: map[string]bool{".": true}}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		archive.addFolder(path.Dir(name))
		archive.add(name, modeFile, files[name])
	}
	archive.add("TRAILER!!!", 0, nil)
	return archive.Bytes(), nil
}

const (
	modeFile   = 0o100755
	modeFolder = 0o040755
)

// cpio is an archive in the "newc" format, which the kernel unpacks at boot.
type cpio struct {
	bytes.Buffer
	folders map[string]bool
}

func (c *cpio) addFolder(name string) {
	if !c.folders[name] {
		c.folders[name] = true
		c.addFolder(path.Dir(name))
		c.add(name, modeFolder, nil)
	}
}

func (c *cpio) add(name string, mode int, data []byte) {
	c.WriteString("070701")
	// Inode, mode, owner, group, links, time, size, two device numbers in two
	// halves each, the name's size and a checksum.
	for _, field := range []int{0, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0} {
		fmt.Fprintf(&c.Buffer, "%08x", field)
	}
	c.WriteString(name + "\x00")
	c.align()
	c.Write(data)
	c.align()
}

func (c *cpio) align() {
	for c.Len()%4 != 0 {
		c.WriteByte(0)
	}
}
