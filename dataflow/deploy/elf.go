package deploy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
)

// headSize covers an ELF header up to its machine field.
const headSize = 20

var errNotELF = errors.New("it is not a Linux program; give the agentkit binary itself, and not an archive or a package")

// architecture is what two programs must share to run on one machine.
type architecture struct {
	class, order byte
	machine      uint16
}

func architectureOf(head []byte) (architecture, error) {
	if len(head) < headSize || !bytes.HasPrefix(head, []byte("\x7fELF")) {
		return architecture{}, errNotELF
	}
	a := architecture{class: head[4], order: head[5], machine: binary.LittleEndian.Uint16(head[18:])}
	if a.order != 1 {
		a.machine = binary.BigEndian.Uint16(head[18:])
	}
	return a, nil
}

func (a architecture) String() string {
	if name, ok := map[architecture]string{
		{1, 1, 3}: "386", {1, 1, 40}: "arm", {2, 1, 62}: "amd64", {2, 1, 183}: "arm64", {2, 1, 243}: "riscv64",
	}[a]; ok {
		return name
	}
	return fmt.Sprintf("ELF machine %d, class %d, byte order %d", a.machine, a.class, a.order)
}

func readHead(r io.ReaderAt) []byte {
	head := make([]byte, headSize)
	n, _ := r.ReadAt(head, 0) // a short head is no program's
	return head[:n]
}

// checkArchitecture compares the head of a program with that of the program at path.
func checkArchitecture(head []byte, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	own, err := architectureOf(readHead(file))
	if err != nil {
		return errors.New("only a daemon on Linux can be deployed to")
	}
	offered, err := architectureOf(head)
	if err == nil && offered != own {
		err = fmt.Errorf("the binary is for %s and this machine runs %s; send one that was built for %[2]s", offered, own)
	}
	return err
}
