package sim

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/gofrs/flock"

	"agentkit/devices/gpio"
)

// output is a line whose level is a file.
type output struct {
	line  gpio.Line
	path  string
	draft string // where the file is prepared, out of a reader's sight

	mu    sync.Mutex
	owner *flock.Flock
}

// Output claims a line and writes its electrical level, "0\n" or "1\n", to
// gpio/NAME, where NAME is from [gpio.OnPi]. A reader never finds that
// file empty or half written. A second claim fails until the first is closed
// or its process has ended.
func (b Board) Output(line gpio.Line, initial bool) (gpio.Output, error) {
	var err error
	if line.Name, err = lineName(line.Name); err != nil {
		return nil, err
	}
	path, err := b.file("gpio", line.Name)
	if err != nil {
		return nil, err
	}
	private, err := b.file("owners", line.Name)
	if err != nil {
		return nil, err
	}
	o := &output{line: line, path: path, draft: private + ".new", owner: flock.New(private + ".lock")}
	free, err := o.owner.TryLock()
	if err != nil {
		return nil, fmt.Errorf("claiming simulated line %s: %w", line.Name, err)
	}
	if !free {
		return nil, fmt.Errorf("simulated line %s is busy: another node holds it; stop its flow, or choose another line", line.Name)
	}
	if err := o.Set(initial); err != nil {
		return nil, errors.Join(err, o.Close())
	}
	return o, nil
}

func (o *output) Set(on bool) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	level := "0\n"
	if on != o.line.ActiveLow {
		level = "1\n"
	}
	err := fs.ErrClosed
	if o.owner.Locked() {
		err = o.write(level)
	}
	if err != nil {
		return fmt.Errorf("setting simulated line %s: %w", o.line.Name, err)
	}
	return nil
}

// write changes an existing file in place, where only one byte differs, since
// Windows cannot rename over a file that someone is reading.
func (o *output) write(level string) error {
	file, err := os.OpenFile(o.path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.WriteFile(o.draft, []byte(level), 0o600); err != nil {
			return err
		}
		return os.Rename(o.draft, o.path)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(level)
	return errors.Join(err, file.Truncate(int64(len(level))), file.Close())
}

func (o *output) Close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.owner.Close()
}
