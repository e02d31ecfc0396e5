package shm

import (
	"bytes"
	"errors"
	"math"
	"os"
	"runtime/debug"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	pb "agentkit/proto/agentkit/v1"
)

// rig is a pool and a reader, whose descriptors of one buffer are as separate as those of two processes.
type rig struct {
	*Pool
	reader   Reader
	progress Progress
	sequence uint64
}

func newRig(t interface{ Cleanup(func()) }) *rig {
	r := &rig{progress: Progress{Confirmed: math.MaxUint64, Seen: math.MaxUint64}}
	r.Pool = NewPool(func() Progress { return r.progress })
	t.Cleanup(r.Close)
	t.Cleanup(r.reader.Close)
	return r
}

// send writes the sequence number at both ends of a payload. It returns nil if the pool has no buffer.
func (r *rig) send(size int) *pb.SharedBuffer {
	b := r.Take(size)
	if b == nil {
		return nil
	}
	r.sequence++
	b.Data[0], b.Data[size-1] = byte(r.sequence), byte(r.sequence)
	defer r.Put(b, r.sequence)
	return b.Descriptor()
}

func (r *rig) distinct(messages, size int) int {
	ids := map[uint64]bool{}
	for range messages {
		if d := r.send(size); d != nil {
			ids[d.GetId()] = true
		}
	}
	return len(ids)
}

func isMapped(t *testing.T, d *pb.SharedBuffer) bool {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Fatal(err)
	}
	return bytes.Contains(maps, []byte(name(d.GetId())))
}

func TestWhatIsHeldNeverChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		type message struct {
			d    *pb.SharedBuffer
			size int
			mark byte
			data []byte
			hold *Hold
		}
		r := newRig(t)
		var sent, held []message
		t.Cleanup(func() {
			for _, m := range held {
				m.hold.Release()
			}
		})
		t.Repeat(map[string]func(*rapid.T){
			"send": func(t *rapid.T) {
				size := rapid.SampledFrom([]int{1, 5000, 5001, 9000}).Draw(t, "size")
				d := r.send(size)
				if d == nil {
					t.Fatal("one reader has emptied the pool")
				}
				sent = append(sent, message{d: d, size: size, mark: byte(r.sequence)})
			},
			"read": func(t *rapid.T) {
				if len(sent) == 0 {
					t.Skip()
				}
				m := sent[len(sent)-1-rapid.IntRange(0, len(sent)-1).Draw(t, "age")]
				var err error
				if m.data, m.hold, err = r.reader.Read(m.d, uint64(m.size)); err == nil {
					held = append(held, m)
				} else if m.d == sent[len(sent)-1].d {
					t.Fatalf("the latest message is lost: %v", err)
				}
			},
			"release": func(t *rapid.T) {
				if len(held) == 0 {
					t.Skip()
				}
				held[0].hold.Release()
				held = held[1:]
			},
			"": func(t *rapid.T) {
				for _, m := range held {
					if len(m.data) != m.size || m.data[0] != m.mark || m.data[m.size-1] != m.mark {
						t.Fatalf("message %d has changed", m.mark)
					}
				}
			},
		})
	})
}

func TestAPoolGrowsOnlyAsFarAsItsReadersNeed(t *testing.T) {
	const all = math.MaxUint64
	for name, c := range map[string]struct {
		progress   Progress
		size, want int
	}{
		"all confirmed":    {Progress{Confirmed: all, Seen: all}, 5000, 1},
		"a lagging reader": {Progress{Confirmed: all}, 5000, spareBuffers},
		"a tap":            {Progress{Confirmed: all, Seen: all, Grace: time.Hour}, 5000, spareBuffers},
		"none confirmed":   {Progress{}, 5000, MaxBuffers},
		"huge payloads":    {Progress{}, 128 << 20, maxBytes / (128 << 20)},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.progress = c.progress
			if got := r.distinct(100, c.size); got != c.want {
				t.Errorf("it made %d buffers, want %d", got, c.want)
			}
		})
	}
}

func TestAFullPoolMakesRoomForAnotherSize(t *testing.T) {
	r := newRig(t)
	r.progress = Progress{}
	r.distinct(MaxBuffers, 5000)
	if r.send(50000) != nil {
		t.Fatal("it gave up a buffer that is not confirmed")
	}
	r.progress.Confirmed = 1
	if r.send(50000) == nil || r.count != MaxBuffers {
		t.Errorf("no room was made, or it has %d buffers", r.count)
	}
}

func TestAReaderThatKeepsEverythingGetsCopies(t *testing.T) {
	r := newRig(t)
	for i := range 2 * MaxBuffers {
		data, hold, err := r.reader.Read(r.send(5000), 5000)
		if err != nil || data[0] != byte(i+1) || (hold != nil) != (i < maxHolds) {
			t.Fatalf("message %d: hold %v, error %v", i+1, hold, err)
		}
		defer hold.Release()
	}
}

func TestAReaderCannotWrite(t *testing.T) {
	r := newRig(t)
	data, hold, err := r.reader.Read(r.send(5000), 5000)
	if err != nil {
		t.Fatal(err)
	}
	defer hold.Release()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() == nil {
			t.Error("the write went through")
		}
	}()
	data[0]++
}

func TestIdleMemoryIsLetGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		kept := r.send(5000)
		data, hold, _ := r.reader.Read(kept, 5000)
		read := r.send(5000)
		_, brief, _ := r.reader.Read(read, 5000)
		brief.Release()
		time.Sleep(2 * poolIdle)
		synctest.Wait()
		if isMapped(t, read) || !isMapped(t, kept) || data[0] != 1 {
			t.Error("only the buffer that is held should be left")
		}
		r.reader.Close()
		if hold.Release(); isMapped(t, kept) {
			t.Error("it outlives its last reference")
		}
	})
}

func TestADamagedDescriptorIsAnError(t *testing.T) {
	r := newRig(t)
	good := r.send(5000)
	unsealed, err := unix.MemfdCreate(name(7), unix.MFD_CLOEXEC)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Close(unsealed) }()
	for name, c := range map[string]struct {
		damage func(*pb.SharedBuffer)
		size   uint64
		want   string
	}{
		"another file":    {func(d *pb.SharedBuffer) { d.Fd, d.Id = 0, 1 }, 5000, "not there"},
		"no such fd":      {func(d *pb.SharedBuffer) { d.Fd, d.Id = math.MaxUint32, 1 }, 5000, "not there"},
		"no such process": {func(d *pb.SharedBuffer) { d.Pid, d.Id = 0, 1 }, 5000, "not there"},
		"not sealed":      {func(d *pb.SharedBuffer) { d.Fd, d.Id = uint32(unsealed), 7 }, 5000, "not sealed"},
		"the offer":       {func(d *pb.SharedBuffer) { proto.Merge(d, Offer()) }, 0, "do not fit"},
		"too large":       {func(*pb.SharedBuffer) {}, math.MaxUint64, "do not fit"},
		"too small":       {func(*pb.SharedBuffer) {}, 4999, "damaged"},
		"a later use":     {func(d *pb.SharedBuffer) { d.Generation++ }, 5000, "damaged"},
		"an earlier use":  {func(d *pb.SharedBuffer) { d.Generation-- }, 5000, "used again"},
	} {
		d := proto.CloneOf(good)
		c.damage(d)
		if _, _, err := r.reader.Read(d, c.size); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
	if r.send(5000).GetId() != good.GetId() {
		t.Error("a refusal left the buffer locked")
	}
	if _, _, err := r.reader.Read(good, 5000); !errors.Is(err, ErrReused) {
		t.Errorf("got %v for a buffer that was used again", err)
	}
}

// FuzzRead leaves the pid alone, so that it looks at no other process.
func FuzzRead(f *testing.F) {
	r := newRig(f)
	good := r.send(5000)
	f.Add(uint32(0), uint64(0), uint64(1), uint64(5000))
	f.Add(uint32(1), uint64(1), uint64(0), uint64(1<<63))
	f.Fuzz(func(t *testing.T, fd uint32, id, generation, size uint64) {
		d := &pb.SharedBuffer{Pid: pid, Fd: good.GetFd() ^ fd, Id: good.GetId() ^ id, Generation: generation}
		data, hold, err := r.reader.Read(d, size)
		defer hold.Release()
		if err == nil && (id != 0 || generation != 1 || len(data) != 5000 || data[4999] != 1) {
			t.Errorf("%v gave %d bytes", d, len(data))
		}
	})
}
