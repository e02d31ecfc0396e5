package feed

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"agentkit/internal/home"
)

const (
	memoryVersion = 1
	// maxEntries is how many of a feed's newest entries count.
	maxEntries = 2000
	// maxRemembered, for each feed, is well above maxEntries, so nothing that a feed still lists is forgotten.
	maxRemembered = 5000
)

// memory is the items that are no longer new. It holds only digests, since an address may hold a token.
type memory struct {
	path string
	// seen holds each feed's items, with the next to be forgotten first.
	seen map[string][]string
	// listed holds the items that each feed had when it was last read.
	listed map[string]map[string]bool
}

type memoryFile struct {
	Version int                 `json:"version"`
	Seen    map[string][]string `json:"seen"`
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:12])
}

// loadMemory keeps only what is known of these feeds.
func loadMemory(path string, feeds []string) (*memory, error) {
	m := &memory{path: path, seen: map[string][]string{}, listed: map[string]map[string]bool{}}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	} else if err != nil {
		return nil, err
	}
	var file memoryFile
	if err := json.Unmarshal(content, &file); err != nil || file.Version != memoryVersion {
		return nil, fmt.Errorf("%s is damaged, or from a newer version; if you delete it, every item is new again", path)
	}
	for _, feed := range feeds {
		m.seen[digest(feed)] = file.Seen[digest(feed)]
	}
	return m, nil
}

// sift returns the new ones among all the items that a feed lists now.
func (m *memory) sift(feed string, items []item) []item {
	seen, listed := setOf(m.seen[digest(feed)]), map[string]bool{}
	m.listed[digest(feed)] = listed
	return slices.DeleteFunc(items, func(it item) bool {
		listed[digest(it.ID)] = true
		return seen[digest(it.ID)]
	})
}

// remember returns how many of the items were new. After an error they all still are.
func (m *memory) remember(items []item) (int, error) {
	next, known, count := maps.Clone(m.seen), map[string]map[string]bool{}, 0
	for _, it := range items {
		feed, id := digest(it.Feed), digest(it.ID)
		if known[feed] == nil {
			known[feed], next[feed] = setOf(next[feed]), slices.Clone(next[feed])
		}
		if !known[feed][id] {
			known[feed][id], next[feed] = true, append(next[feed], id)
			count++
		}
	}
	if count == 0 {
		return 0, nil
	}
	for feed := range known {
		excess := len(next[feed]) - maxRemembered
		next[feed] = slices.DeleteFunc(next[feed], func(id string) bool {
			if excess <= 0 || m.listed[feed][id] {
				return false
			}
			excess--
			return true
		})
	}
	content, err := json.Marshal(memoryFile{Version: memoryVersion, Seen: next})
	if err == nil {
		err = home.WriteFile(m.path, content)
	}
	if err != nil {
		return 0, fmt.Errorf("remember the items: %w", err)
	}
	m.seen = next
	return count, nil
}

func setOf(ids []string) map[string]bool {
	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}
