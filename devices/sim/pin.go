package sim

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/gofrs/flock"
)

// pin is a line with one owner, whatever it is used for, and a file that stands for it.
type pin struct {
	name  string
	path  string
	draft string // where the file is prepared, out of a reader's sight

	mu    sync.Mutex
	owner *flock.Flock
}

func (b Board) claimPin(folder, line string) (*pin, error) {
	name, err := lineName(line)
	if err != nil {
		return nil, err
	}
	path, err := b.file(folder, name)
	if err != nil {
		return nil, err
	}
	private, err := b.file("owners", name)
	if err != nil {
		return nil, err
	}
	p := &pin{name: name, path: path, draft: private + ".new", owner: flock.New(private + ".lock")}
	free, err := p.owner.TryLock()
	if err != nil {
		return nil, fmt.Errorf("claiming simulated line %s: %w", name, err)
	}
	if !free {
		return nil, fmt.Errorf("simulated line %s is busy: another node holds it; stop its flow, or choose another line", name)
	}
	return p, nil
}

// show puts text in the pin's file. One owner's texts must be of one length.
func (p *pin) show(text string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	err := fs.ErrClosed
	if p.owner.Locked() {
		err = p.write(text)
	}
	if err != nil {
		return fmt.Errorf("setting simulated line %s: %w", p.name, err)
	}
	return nil
}

// write changes an existing file in place, since Windows cannot rename over a
// file that someone is reading.
func (p *pin) write(text string) error {
	file, err := os.OpenFile(p.path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.WriteFile(p.draft, []byte(text), 0o600); err != nil {
			return err
		}
		return os.Rename(p.draft, p.path)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Truncate(int64(len(text))), file.Close())
}

func (p *pin) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.owner.Close()
}
