package fleet

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"agentkit/dataflow/graph"
	"agentkit/internal/home"
)

const storedVersion = 1

// stored is the form of each file of this package. Without the digest, one bit that
// a memory card has flipped could name another pin, or lift a halt.
type stored struct {
	Version int             `json:"version"`
	SHA256  string          `json:"sha256"`
	Content json.RawMessage `json:"content"`
}

func digestOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// load returns nil, and no error, if there is no file.
func load[T any](path string) (*T, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	content, err := decode[T](text)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return content, nil
}

func decode[T any](text []byte) (*T, error) {
	var file stored
	content := new(T)
	err := json.Unmarshal(text, &file)
	switch {
	case file.Version > storedVersion:
		return nil, fmt.Errorf("has format %d, and this release reads format %d", file.Version, storedVersion)
	case err != nil || file.Version != storedVersion || file.SHA256 != digestOf(file.Content) || json.Unmarshal(file.Content, content) != nil:
		return nil, errors.New("is damaged")
	}
	return content, nil
}

func encode(content any) ([]byte, error) {
	text, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	return json.Marshal(stored{storedVersion, digestOf(text), text})
}

// save first keeps a copy of a file that cannot be read, since a later release may have
// written it. The file itself stays until it is replaced, since it may count as a halt.
func save[T any](path string, content T) error {
	if old, err := os.ReadFile(path); err == nil {
		if _, err := decode[T](old); err != nil {
			if err := home.WriteFile(path+".unread", old); err != nil {
				return err
			}
		}
	}
	text, err := encode(content)
	if err == nil {
		err = home.WriteFile(path, append(text, '\n'))
	}
	return err
}

// Standing is what a board remembers of the hub's orders.
type Standing struct {
	Halted  bool   `json:"halted"`
	Halts   uint64 `json:"halts"`
	Stopped bool   `json:"stopped"`
}

func standingFile(state home.Home) string { return filepath.Join(state.Fleet(), "standing.json") }

// LoadStanding returns a halt along with any error, since the file may have held one.
func LoadStanding(state home.Home) (Standing, error) {
	standing, err := load[Standing](standingFile(state))
	if standing == nil {
		return Standing{Halted: err != nil}, err
	}
	return *standing, nil
}

// Save replaces the stored standing.
func (s Standing) Save(state home.Home) error { return save(standingFile(state), s) }

// SaveBareHalt is for a disk too full for [Standing.Save]. It may still have room
// for an empty file, which cannot be read, and so is a halt.
func SaveBareHalt(state home.Home) error {
	if standing, _ := LoadStanding(state); standing.Halted {
		return nil
	}
	return home.WriteFile(standingFile(state), nil)
}

// LiftStoredHalt ends the hub's halt on a machine that runs no flow, unless a daemon there holds it.
func LiftStoredHalt(state home.Home) error {
	standing, _ := LoadStanding(state) // one that cannot be read is a halt
	if !standing.Halted {
		return nil
	} else if state.DaemonLock().Held() {
		return errors.New("this machine has no halt of its own now, but the hub's halt stands until the hub starts a flow that is not halted")
	}
	standing.Halted = false
	return standing.Save(state)
}

// Assignment is the part that a board has accepted, and the terms on which it did.
type Assignment struct {
	Part      *graph.Part `json:"part"`
	Simulated bool        `json:"simulated"`
	Programs  string      `json:"programs,omitempty"`
}

func assignmentFile(state home.Home) string { return filepath.Join(state.Fleet(), "part.json") }

// LoadAssignment returns nil, and no error, on a machine that has never accepted a part.
func LoadAssignment(state home.Home) (*Assignment, error) {
	assignment, err := load[Assignment](assignmentFile(state))
	if assignment != nil && assignment.Part == nil {
		return nil, fmt.Errorf("%s is damaged", assignmentFile(state))
	}
	return assignment, err
}

// Save replaces the stored assignment.
func (a Assignment) Save(state home.Home) error { return save(assignmentFile(state), a) }
