package gpio

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/warthog618/go-gpiocdev/uapi"
	"golang.org/x/sys/unix"
)

const (
	// queueDepth is the most edges that the kernel will keep. Its default is 16.
	queueDepth = 1024

	// The layout of struct gpio_v2_line_event.
	eventSize       = 48
	eventTimeAt     = 0
	eventIDAt       = 8
	eventSequenceAt = 20
)

// input is a line held through the character device. It reads the edges itself:
// gpiocdev's watcher hides a chip that has gone away, and spins on it.
type input struct {
	name   string
	file   *os.File
	fd     uintptr // file.Fd would make it blocking
	events []byte
	edges  []Edge
}

func openInput(sense Sense) (Input, error) {
	at, err := locate(sense.Name)
	if err != nil {
		if err = fmt.Errorf("line %s: %w", sense.Name, err); errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
		return nil, AbsentError{err}
	}
	fd, err := requestInput(at, sense)
	if err != nil {
		return nil, explainRequest(sense.Name, at, "an input that reports edges", err)
	}
	return &input{name: sense.Name, file: os.NewFile(fd, at.String()), fd: fd, events: make([]byte, queueDepth*eventSize)}, nil
}

func requestInput(at place, sense Sense) (uintptr, error) {
	request := uapi.LineRequest{Lines: 1, EventBufferSize: queueDepth, Config: inputConfig(sense)}
	request.Offsets[0] = uint32(at.offset)
	copy(request.Consumer[:len(request.Consumer)-1], consumer())
	device, err := os.OpenFile("/dev/"+at.chip, os.O_RDWR, 0)
	if err != nil {
		return 0, err
	}
	defer device.Close()
	if err := uapi.GetLine(device.Fd(), &request); err != nil {
		return 0, err
	}
	if err := syscall.SetNonblock(int(request.Fd), true); err != nil {
		return 0, errors.Join(err, syscall.Close(int(request.Fd)))
	}
	return uintptr(request.Fd), nil
}

func inputConfig(sense Sense) uapi.LineConfig {
	config := uapi.LineConfig{Flags: uapi.LineFlagInput | uapi.LineFlagEdgeBoth}
	if sense.ActiveLow {
		config.Flags |= uapi.LineFlagActiveLow
	}
	switch sense.Bias {
	case PullUp:
		config.Flags |= uapi.LineFlagBiasPullUp
	case PullDown:
		config.Flags |= uapi.LineFlagBiasPullDown
	default:
		config.Flags |= uapi.LineFlagBiasDisabled
	}
	if sense.Debounce > 0 {
		config.AddAttribute(uapi.LineConfigAttribute{Attr: uapi.DebouncePeriod(sense.Debounce).Encode(), Mask: 1})
	}
	return config
}

func (in *input) On() (bool, error) {
	values := uapi.LineValues{Mask: 1}
	if err := uapi.GetLineValues(in.fd, &values); err != nil {
		return false, explainUse("reading", in.name, err)
	}
	return values.Get(0) == 1, nil
}

func (in *input) Edges(ctx context.Context) ([]Edge, error) {
	n, err := in.read(ctx)
	if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, syscall.EAGAIN) {
		return nil, explainUse("reading", in.name, err)
	}
	var now unix.Timespec // of the clock that stamps the events
	if err := unix.ClockGettime(unix.CLOCK_MONOTONIC, &now); err != nil {
		return nil, err
	}
	in.edges = in.edges[:0]
	for event := in.events[:n]; len(event) >= eventSize; event = event[eventSize:] {
		in.edges = append(in.edges, Edge{
			On:       uapi.LineEventID(binary.NativeEndian.Uint32(event[eventIDAt:])) == uapi.LineEventRisingEdge,
			Sequence: binary.NativeEndian.Uint32(event[eventSequenceAt:]),
			Age:      time.Duration(now.Nano() - int64(binary.NativeEndian.Uint64(event[eventTimeAt:]))),
		})
	}
	return in.edges, nil
}

func (in *input) read(ctx context.Context) (int, error) {
	if ctx.Err() != nil { // past its deadline, the file would not even look
		n, err := syscall.Read(int(in.fd), in.events)
		return max(n, 0), err
	}
	if err := in.file.SetReadDeadline(time.Time{}); err != nil {
		return 0, err
	}
	defer context.AfterFunc(ctx, func() { _ = in.file.SetReadDeadline(time.Now()) })()
	return in.file.Read(in.events)
}

func (in *input) Close() error { return in.file.Close() }
