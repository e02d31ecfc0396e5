//go:build !linux

package serial

import (
	"context"

	"go.bug.st/serial"
)

// portable is the library's port. It has no read timeout, so Read never returns (0, nil).
type portable struct{ serial.Port }

func open(name string, settings Settings) (Port, error) {
	port, err := serial.Open(name, settings.mode())
	if err != nil {
		return nil, err
	}
	return portable{port}, nil
}

// Send cannot wake the library's Write, so it gives the port up when ctx ends first.
func (p portable) Send(ctx context.Context, data []byte) error {
	done := make(chan error, 1)
	go func() {
		for len(data) > 0 {
			n, err := p.Write(data)
			if err != nil {
				done <- err
				return
			}
			data = data[n:]
		}
		done <- p.Drain()
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		_ = p.ResetOutputBuffer()
		_ = p.Close()
		return context.Cause(ctx)
	}
}
