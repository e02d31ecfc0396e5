package fleet

import (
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

// stored is the form of each file of this package.
type stored[T any] struct {
	Version int `json:"version"`
	Content *T  `json:"content"`
}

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
	var file stored[T]
	err := json.Unmarshal(text, &file)
	switch {
	case file.Version > storedVersion:
		return nil, fmt.Errorf("has format %d, and this release reads format %d", file.Version, storedVersion)
	case err != nil || file.Version != storedVersion || file.Content == nil:
		return nil, errors.New("is damaged")
	}
	return file.Content, nil
}

// save first moves a file that cannot be read aside, since a later release may have written it.
func save[T any](path string, content T) error {
	if _, err := load[T](path); err != nil {
		_ = os.Rename(path, path+".unread") // if it cannot be moved, it cannot be replaced either
	}
	text, err := json.Marshal(stored[T]{storedVersion, &content})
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

// LiftStoredHalt ends the hub's halt on a machine whose daemon is not running, and so has no hub in reach.
func LiftStoredHalt(state home.Home) error {
	standing, _ := LoadStanding(state) // one that cannot be read is a halt
	if !standing.Halted || state.DaemonLock().Held() {
		return nil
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
