package screen

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
	"agentkit/internal/home"
)

const seriesVersion = 1

// seriesFile holds the first series of IDs that was never used. A series is the high 32 bits.
type seriesFile struct {
	Version int    `json:"version"`
	Next    uint32 `json:"next"`
}

// IDs returns a source of IDs that is safe for concurrent use. It never repeats one,
// even across restarts of the node, so an old ref is stale and not another element's.
func IDs(ctx context.Context) (next func() uitree.ID, err error) {
	c, err := openCounter(filepath.Join(node.StateDir(ctx), "refs.json"))
	if err != nil {
		return nil, err
	}
	return func() uitree.ID {
		id, err := c.next()
		if err != nil {
			node.Log(ctx).Error("refs may repeat after the next restart", "error", err)
		}
		return id
	}, nil
}

type counter struct {
	path string

	mu             sync.Mutex
	series, latest uint32
}

func openCounter(path string) (*counter, error) {
	saved := seriesFile{Version: seriesVersion}
	text, err := os.ReadFile(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
	case err != nil:
		return nil, fmt.Errorf("cannot tell which refs were used: %w", err)
	default:
		saved.Version = 0
		if json.Unmarshal(text, &saved) != nil || saved.Version != seriesVersion {
			return nil, fmt.Errorf("%s is damaged or from a newer AgentKit; delete it, and use no ref from before", path)
		}
	}
	c := &counter{path: path, series: saved.Next}
	return c, c.claim()
}

func (c *counter) claim() error {
	text, err := json.Marshal(seriesFile{Version: seriesVersion, Next: c.series + 1})
	if err == nil {
		err = home.WriteFile(c.path, text)
	}
	if err != nil {
		return fmt.Errorf("cannot record which refs are used: %w", err)
	}
	return nil
}

// next returns a new ID even with an error, which is about the file.
func (c *counter) next() (id uitree.ID, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.latest == math.MaxUint32 {
		c.series, c.latest = c.series+1, 0
		err = c.claim()
	}
	c.latest++
	return uitree.ID(c.series)<<32 | uitree.ID(c.latest), err
}
