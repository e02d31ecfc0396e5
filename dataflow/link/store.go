package link

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"agentkit/internal/home"
)

const (
	storeVersion = 1
	lockWait     = 10 * time.Second
	lockPoll     = 5 * time.Millisecond
)

// stored is the content of one of the link's files.
type stored interface {
	// whole reports whether nothing is missing from what was read.
	whole() bool
	// remedy says how to go on without the file.
	remedy() string
}

type versioned struct {
	Version int `json:"version"`
}

// load leaves content as it is if there is no file.
func load(path string, content stored) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%w; run as the user who owns that file", err)
	}
	if err := decode(data, content); err != nil {
		return fmt.Errorf("%s %w", path, err)
	}
	return nil
}

func decode(data []byte, content stored) error {
	var head versioned
	if json.Unmarshal(data, &head) == nil && head.Version > storeVersion {
		return fmt.Errorf("has format %d and this agentkit reads format %d; upgrade agentkit", head.Version, storeVersion)
	}
	if head.Version != storeVersion || json.Unmarshal(data, content) != nil || !content.whole() {
		return fmt.Errorf("is damaged; restore it, or %s", content.remedy())
	}
	return nil
}

func save(path string, content stored) error {
	data, err := json.MarshalIndent(content, "", "  ")
	if err == nil {
		err = home.WriteFile(path, append(data, '\n'))
	}
	if err != nil {
		return fmt.Errorf("save %s: %w", path, err)
	}
	return nil
}

// lock keeps other writers from a file, in this process and others, until unlock is called.
func lock(path string) (unlock func(), err error) {
	file, err := home.OpenFile(path+".lock", os.O_RDONLY)
	if err != nil {
		return nil, fmt.Errorf("%w; set AGENTKIT_HOME to a folder that you can write", err)
	}
	file.Close()
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	held := flock.New(file.Name(), flock.SetFlag(os.O_RDONLY))
	if _, err := held.TryLockContext(ctx, lockPoll); err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() { held.Close() }, nil
}
