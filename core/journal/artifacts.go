package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentkit/internal/home"
)

// maxInline is the size of the largest value that is kept in the database.
const maxInline = 16 << 10

// notRecorded begins the note that stands for a value which could not be stored.
const notRecorded = `{"bytes_not_recorded":`

// Lost reports whether a step's input or output is only a note that it could not be stored.
func Lost(value json.RawMessage) bool { return bytes.HasPrefix(value, []byte(notRecorded)) }

// Shelved returns the artifact that holds the step's input or output, if that was too long to keep in place.
func (s Step) Shelved(value json.RawMessage) (a Artifact, ok bool) {
	ok = len(s.Artifacts) > 0 && json.Unmarshal(value, &a) == nil && a.Mime == shelvedMime && a.Size > maxInline && slices.Contains(s.Artifacts, a)
	return a, ok
}

const shelvedMime = "application/json"

func (j *Journal) artifacts() string { return filepath.Join(j.dir, "artifacts") }

// Path returns the file that holds an artifact.
func (j *Journal) Path(a Artifact) string { return filepath.Join(j.artifacts(), a.SHA256) }

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func isDigest(name string) bool {
	return len(name) == 2*sha256.Size && strings.Trim(name, "0123456789abcdef") == ""
}

// Store saves data under its hash: whole and synced, or not at all. The file lasts as long
// as a run with a step that names it.
func (j *Journal) Store(mime string, data []byte) (Artifact, error) {
	artifact := Artifact{SHA256: digest(data), Mime: mime, Size: int64(len(data))}
	// A fresh time keeps a file from being swept before its step is recorded.
	if now := time.Now(); os.Chtimes(j.Path(artifact), now, now) == nil {
		if _, err := j.Load(artifact.SHA256); err == nil {
			return artifact, nil
		}
	}
	if err := home.WriteFile(j.Path(artifact), data); err != nil {
		return Artifact{}, j.explain(err)
	}
	return artifact, nil
}

// Load returns the artifact with this hash, having checked that it still has it.
func (j *Journal) Load(sha256 string) ([]byte, error) {
	if !isDigest(sha256) {
		return nil, fmt.Errorf("%.80q does not name an artifact: want a SHA-256 hash, as 64 lower-case hex digits", sha256)
	}
	path := j.Path(Artifact{SHA256: sha256})
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no artifact %s; it may have been pruned with its run", sha256)
	case err != nil:
		return nil, fmt.Errorf("read an artifact: %w", err)
	case digest(data) != sha256:
		return nil, fmt.Errorf("the artifact %s is damaged: its content no longer has that hash", path)
	}
	return data, nil
}

// shelve returns the text to store for a value. A long one goes into an artifact, which is
// added to held and takes its place. If that fails, a note takes its place.
func (j *Journal) shelve(value json.RawMessage, held *[]Artifact) (string, error) {
	if len(value) <= maxInline {
		return string(value), nil
	}
	artifact, err := j.Store(shelvedMime, value)
	if err != nil {
		return fmt.Sprintf(notRecorded+"%d}", len(value)), err
	}
	*held = append(*held, artifact)
	text, err := json.Marshal(artifact)
	return string(text), err
}

// hold keeps artifacts for as long as a run.
func (db *database) hold(run string, artifacts []Artifact) error {
	for _, a := range artifacts {
		if err := db.exec("INSERT OR IGNORE INTO holds SELECT seq, ?, ? FROM runs WHERE id = ?", a.SHA256, a.Size, run); err != nil {
			return err
		}
	}
	return nil
}
