package lab

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// shiftedClock is clock_gettime for amd64, with a number of seconds at offsetAt.
var shiftedClock = []byte{
	0xb8, 228, 0, 0, 0, // mov eax, SYS_clock_gettime
	0x0f, 0x05, // syscall
	0x85, 0xff, // test edi, edi: CLOCK_REALTIME is 0
	0x75, 0x07, // jnz to the ret
	0x48, 0x81, 0x06, 0, 0, 0, 0, // add qword [rsi], seconds
	0xc3, // ret
}

const offsetAt = 14

// patch says where to change a vDSO, which is the same in every process.
type patch struct {
	// code is spare room at the end, and symbol is the address that must lead there.
	code, symbol int64
}

// vdso is that of a process.
type vdso struct {
	memory      *os.File
	start, size int64
}

func openVDSO(pid int) (v vdso, err error) {
	// Opened first, so that an exec in between leaves it pointing at the old program.
	if v.memory, err = os.OpenFile(fmt.Sprintf("/proc/%d/mem", pid), os.O_RDWR, 0); err != nil {
		return v, err
	}
	maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	for line := range strings.Lines(string(maps)) {
		var end int64
		if _, err := fmt.Sscanf(line, "%x-%x", &v.start, &end); err == nil && strings.HasSuffix(line, "[vdso]\n") {
			v.size = end - v.start
			return v, nil
		}
	}
	return v, errors.Join(fmt.Errorf("process %d has no vDSO", pid), err, v.memory.Close())
}

func (v vdso) write(at int64, data []byte) error {
	_, err := v.memory.WriteAt(data, v.start+at)
	return err
}

// planPatch looks at this process's own vDSO.
var planPatch = sync.OnceValues(func() (p patch, err error) {
	v, err := openVDSO(os.Getpid())
	if err != nil {
		return p, err
	}
	defer v.memory.Close()
	image := make([]byte, v.size)
	if _, err := v.memory.ReadAt(image, v.start); err != nil {
		return p, err
	}
	library, err := elf.NewFile(bytes.NewReader(image))
	if err != nil {
		return p, fmt.Errorf("reading the vDSO: %w", err)
	}
	symbols, err := library.DynamicSymbols()
	for i, symbol := range symbols {
		if symbol.Name == "__vdso_clock_gettime" {
			// The list leaves out the table's first entry, and an entry's address is its second word.
			p.symbol = int64(library.SectionByType(elf.SHT_DYNSYM).Offset) + int64(i+1)*elf.Sym64Size + 8
		}
	}
	// The offset is one aligned word, so that a running program never reads half of a new one.
	p.code = (v.size-int64(len(shiftedClock)))&^7 - offsetAt%4
	if p.symbol == 0 || slices.Max(image[p.code:]) != 0 {
		return p, errors.Join(errors.New("this kernel's vDSO has no clock_gettime, or no room for another"), err)
	}
	return p, nil
})

// apply gives a program that has not begun the shifted clock.
func (p patch) apply(pid int, offset time.Duration) error {
	v, err := openVDSO(pid)
	if err != nil {
		return err
	}
	defer v.memory.Close()
	return errors.Join(v.write(p.code, shiftedClock), v.write(p.code+offsetAt, seconds(offset)),
		v.write(p.symbol, binary.LittleEndian.AppendUint64(nil, uint64(p.code))))
}

// move changes the offset of a program that has the shifted clock, and has no effect on any other.
func (p patch) move(pid int, offset time.Duration) error {
	v, err := openVDSO(pid)
	if err != nil {
		return err
	}
	defer v.memory.Close()
	return v.write(p.code+offsetAt, seconds(offset))
}

func seconds(offset time.Duration) []byte {
	return binary.LittleEndian.AppendUint32(nil, uint32(offset/time.Second))
}
