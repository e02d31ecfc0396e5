package trigger

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"agentkit/internal/home"
)

const marksVersion = 1

// marksFile is the state file: one mark for each skill that catches up.
type marksFile struct {
	Version int             `json:"version"`
	Skills  map[string]mark `json:"skills"`
}

// readMarks returns no marks, and no error, if there is no file.
func readMarks(path string) (map[string]mark, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var file marksFile
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if file.Version != marksVersion {
		return nil, fmt.Errorf("%s has version %d, and this build reads version %d", path, file.Version, marksVersion)
	}
	return file.Skills, nil
}

func writeMarks(path string, marks map[string]mark) error {
	text, err := json.Marshal(marksFile{Version: marksVersion, Skills: marks})
	if err != nil {
		return err
	}
	return home.WriteFile(path, append(text, '\n'))
}
