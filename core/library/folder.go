package library

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentkit/core/skill"
	"agentkit/dataflow/logs"
	"agentkit/internal/yamlfile"
)

const (
	// maxFiles is the most skill files that one folder may hold.
	maxFiles = 500
	// maxHashed is how much of a file is compared, which is more than a skill may have.
	maxHashed = 2 << 20
)

// folder is the skill files as they were at the last scan.
type folder struct {
	dir   string
	known func() skill.Known
	log   func(level, message string)

	files []*file
	// problem is what is wrong with the folder itself.
	problem string
	scanned bool
}

// file is one skill file.
type file struct {
	path string
	// id is the skill_id of the file as it stands, or the best guess at it.
	id string
	// good is the last version that loaded, and inUse is false if another file has its id.
	good  *skill.Skill
	inUse bool
	// sum is that of the content last read, and broken says why that did not load.
	sum    [sha256.Size]byte
	broken string
	// problem says why the file as it stands is not in use, and has been logged.
	problem string
	// doubts is what was last logged of the skills that it runs.
	doubts string
}

// isSkillFile leaves out what editors and file managers keep beside a file. Most of
// that has another extension: a.yml~, a.yml.swp, #a.yml#.
func isSkillFile(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return (extension == ".yml" || extension == ".yaml") && !strings.ContainsAny(name[:1], ".#~")
}

// skills returns the skills in use, by id.
func (d *folder) skills() map[string]*skill.Skill {
	skills := make(map[string]*skill.Skill, len(d.files))
	for _, f := range d.files {
		if f.inUse {
			skills[f.good.ID] = f.good
		}
	}
	return skills
}

// scan loads what has changed. A folder that cannot be read keeps its skills.
func (d *folder) scan() {
	entries, err := os.ReadDir(d.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		d.complain(fmt.Sprintf("cannot read the skills folder: %v", err))
		return
	}
	before := make(map[string]*file, len(d.files))
	for _, f := range d.files {
		before[f.path] = f
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.IsDir() || !isSkillFile(e.Name()) })
	// The limit keeps out newcomers, and never a file that is already loaded.
	room := maxFiles
	for _, entry := range entries {
		if before[filepath.Join(d.dir, entry.Name())] != nil {
			room--
		}
	}
	old, problem := d.skills(), ""
	d.files = nil
	for _, entry := range entries {
		path := filepath.Join(d.dir, entry.Name())
		f := before[path]
		if f == nil {
			if room--; room < 0 {
				problem = fmt.Sprintf("%s has %d skill files, and only %d are read", d.dir, len(entries), maxFiles)
				continue
			}
			f = &file{path: path}
		}
		d.load(f)
		d.files = append(d.files, f)
	}
	d.complain(problem)
	d.assign(old)
	d.checkChildren()
	if d.scanned {
		d.announce(old)
	}
	d.scanned = true
}

func (d *folder) complain(problem string) {
	if problem != "" && problem != d.problem {
		d.log(logs.Error, problem)
	}
	d.problem = problem
}

// assign gives each id to one file: the one that had it, or else the first by name.
func (d *folder) assign(old map[string]*skill.Skill) {
	owners := map[string]*file{}
	for _, f := range d.files {
		if f.good == nil {
			continue
		}
		if had := old[f.good.ID]; owners[f.good.ID] == nil || (had != nil && had.File == f.good.File) {
			owners[f.good.ID] = f
		}
	}
	for _, f := range d.files {
		f.inUse = f.good != nil && owners[f.good.ID] == f
		problem := f.broken
		if problem == "" && !f.inUse {
			problem = fmt.Sprintf("%s: skill_id %q is already used by %s", f.path, f.good.ID, filepath.Base(owners[f.good.ID].path))
		}
		switch {
		case problem == "" || problem == f.problem:
		case f.inUse:
			d.log(logs.Error, fmt.Sprintf("skill %q keeps its last good version: %s", f.good.ID, problem))
		default:
			d.log(logs.Error, "a skill is not loaded: "+problem)
		}
		f.problem = problem
	}
}

// checkChildren only warns, since the other file may be the next to be saved.
func (d *folder) checkChildren() {
	skills := d.skills()
	for _, f := range d.files {
		if !f.inUse {
			continue
		}
		problems := f.good.CheckChildren(skills)
		if doubts := problems.Error(); doubts != f.doubts {
			f.doubts = doubts
			for _, p := range problems {
				p.Warning = true
				d.log(logs.Warn, p.String())
			}
		}
	}
}

// announce logs how the skills in use differ from the old ones.
func (d *folder) announce(old map[string]*skill.Skill) {
	now := d.skills()
	for id, s := range now {
		if old[id] == nil {
			d.log(logs.Info, fmt.Sprintf("skill %q added from %s", id, filepath.Base(s.File)))
		} else if old[id] != s {
			d.log(logs.Info, fmt.Sprintf("skill %q reloaded from %s", id, filepath.Base(s.File)))
		}
	}
	for id := range old {
		if now[id] == nil {
			d.log(logs.Info, fmt.Sprintf("skill %q removed", id))
		}
	}
}

// load reads the file if its content has changed; a time stamp is too coarse to
// tell. A broken file is always tried again, as a node may have declared what it lacked.
func (d *folder) load(f *file) {
	content, err := read(f.path)
	if err != nil {
		f.id, f.broken = stem(f.path), err.Error()
		return
	}
	sum := sha256.Sum256(content)
	if sum == f.sum && f.broken == "" {
		return
	}
	f.sum = sum
	loaded, problems := skill.Parse(f.path, content, d.known())
	if loaded == nil {
		f.id, f.broken = guessID(f.path), problems.Error()
		return
	}
	f.id, f.good, f.broken = loaded.ID, loaded, ""
	for _, warning := range problems {
		d.log(logs.Warn, warning.String())
	}
}

// guessID returns the id by which someone would ask for a file that does not load.
func guessID(path string) string {
	if document, _ := yamlfile.Read(path); document != nil {
		if root, ok := document.Value.(map[string]any); ok && root["skill_id"] != nil {
			return fmt.Sprint(root["skill_id"])
		}
	}
	return stem(path)
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
