package library

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"agentkit/core/skill"
	"agentkit/dataflow/logs"
	"agentkit/internal/home"
)

const marksVersion = 1

// marks is the file that says which skills need a person. Only the running flow writes it.
type marks struct {
	Version int             `json:"version"`
	Skills  map[string]mark `json:"skills"`
	// path is "" where marks are kept only in memory.
	path string
}

// A mark holds for one content of a skill's file, so an edit clears it.
type mark struct {
	Reason string `json:"reason"`
	Sum    string `json:"sha256"`
}

// loadMarks starts afresh after a damaged file, and leaves alone one that a later version wrote.
func loadMarks(stateDir string, log func(level, message string)) marks {
	m := marks{Version: marksVersion, Skills: map[string]mark{}}
	if stateDir == "" {
		return m
	}
	m.path = filepath.Join(stateDir, "marks.json")
	var saved marks
	data, err := os.ReadFile(m.path)
	if err == nil {
		err = json.Unmarshal(data, &saved)
	}
	switch {
	case saved.Version > marksVersion:
		log(logs.Warn, fmt.Sprintf("%s is from a later version of AgentKit, so no skill's need of a person is saved", m.path))
		m.path = ""
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		log(logs.Warn, fmt.Sprintf("ignoring %s: %v", m.path, err))
	default:
		maps.Copy(m.Skills, saved.Skills)
	}
	return m
}

// reason says why the file needs a person, or is "".
func (m *marks) reason(f *file) string {
	if f != nil && f.inUse && m.Skills[f.good.ID].Sum == fmt.Sprintf("%x", f.sum) {
		return m.Skills[f.good.ID].Reason
	}
	return ""
}

// Ended notes how a run of s went: a pass clears its mark, and needsPerson, unless empty,
// sets it. A run of any version but the one in use changes nothing.
func (l *Library) Ended(s *skill.Skill, passed bool, needsPerson string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	m, f := &l.marks, l.folder.holder(s.ID)
	if f == nil || f.good != s {
		return
	}
	before := maps.Clone(m.Skills)
	maps.DeleteFunc(m.Skills, func(id string, _ mark) bool { return passed && id == s.ID || m.reason(l.folder.holder(id)) == "" })
	if !passed && needsPerson != "" {
		if m.reason(f) == "" {
			l.folder.log(logs.Warn, fmt.Sprintf("skill %q needs a person: %s", s.ID, oneLine(needsPerson)))
		}
		m.Skills[s.ID] = mark{Reason: oneLine(needsPerson), Sum: fmt.Sprintf("%x", f.sum)}
	}
	if m.path == "" || maps.Equal(before, m.Skills) {
		return
	}
	data, err := json.Marshal(m)
	if err == nil {
		err = home.WriteFile(m.path, data)
	}
	if err != nil {
		l.folder.log(logs.Error, fmt.Sprintf("cannot save which skills need a person: %v", err))
	}
}
