package deploy

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"agentkit/internal/home"
	"agentkit/internal/version"
)

const recordVersion = 1

// record says which binary a daemon runs.
type record struct {
	Version int `json:"version"`
	// Current is the digest of the deployed binary, which stands in for the installed one with the digest Installed.
	Current   string  `json:"current,omitempty"`
	Installed string  `json:"installed,omitempty"`
	Last      attempt `json:"last,omitzero"`
}

// store is the folder of deployed binaries.
type store string

func (s store) recordFile() string { return filepath.Join(string(s), "deployed.json") }

// verdictFile is where a binary on trial says how it fares.
func (s store) verdictFile() string { return filepath.Join(string(s), "trial") }

// startsFile has a byte for each start that has not lasted. The installed binary
// adds them and the deployed one removes the file, so that can never change.
func (s store) startsFile() string { return filepath.Join(string(s), "starts") }

// countStart returns the number of this start. A disk that is full or read-only counts none.
func (s store) countStart() int {
	earlier, _ := os.ReadFile(s.startsFile())
	_ = home.WriteFile(s.startsFile(), append(earlier, '.'))
	return len(earlier) + 1
}

func (s store) forgetStarts() { _ = home.Remove(s.startsFile()) }

// image keeps the file's usual name, which is what ps shows.
func (s store) image(digest string) string { return filepath.Join(string(s), digest, "agentkit") }

func isDigest(text string) bool {
	sum, err := hex.DecodeString(text)
	return err == nil && len(sum) == 32
}

func (s store) load() (record, error) {
	data, err := os.ReadFile(s.recordFile())
	if errors.Is(err, fs.ErrNotExist) {
		return record{}, nil
	} else if err != nil {
		return record{}, err
	}
	r, err := decodeRecord(data)
	if err != nil {
		return record{}, fmt.Errorf("%s %w; delete it, and deploy again", s.recordFile(), err)
	}
	return r, nil
}

func decodeRecord(data []byte) (r record, err error) {
	err = json.Unmarshal(data, &r)
	switch {
	case r.Version > recordVersion:
		return record{}, fmt.Errorf("has format %d and this agentkit reads format %d", r.Version, recordVersion)
	case err != nil || r.Version != recordVersion || r.Current != "" && !isDigest(r.Current):
		return record{}, errors.New("is damaged")
	}
	return r, nil
}

func (s store) save(r record) error {
	r.Version = recordVersion
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return home.WriteFile(s.recordFile(), data)
}

// verify says why a stored binary must not be run, if anything.
func (s store) verify(digest string) error {
	path := s.image(digest)
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() || !isOursAlone(info) {
		return fmt.Errorf("%s belongs to another user, or others can write it", path)
	}
	found, err := version.Digest(path)
	if err == nil && found != digest {
		err = fmt.Errorf("%s is damaged: its SHA-256 is %s", path, found)
	}
	return err
}

// sweep deletes every binary but one, as far as it can.
func (s store) sweep(keep string) {
	entries, _ := os.ReadDir(string(s))
	for _, entry := range entries {
		if entry.Name() != keep && isDigest(entry.Name()) {
			os.RemoveAll(filepath.Join(string(s), entry.Name()))
		}
	}
}
