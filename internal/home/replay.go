package home

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

// maxReplays is how many replays can have a state folder at once.
const maxReplays = 64

// ForReplay returns an empty state folder within this one, which is the caller's until release is called.
// What it then holds stays until another replay takes its place.
func (h Home) ForReplay(ctx context.Context) (_ Home, release func(), _ error) {
	for i := 1; i <= maxReplays; i++ {
		dir := filepath.Join(string(h), "replay", strconv.Itoa(i))
		lock := Lock(dir + ".lock")
		if lock.Held() {
			continue
		}
		release, err := lock.Take(ctx)
		if errors.Is(err, ErrHeld) {
			continue
		} else if err != nil {
			return "", nil, err
		}
		if err := os.RemoveAll(dir); err != nil {
			release()
			return "", nil, err
		}
		return Home(dir), release, nil
	}
	return "", nil, fmt.Errorf("%d replays are running already; wait for one to end", maxReplays)
}
