package library

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/rogpeppe/go-internal/diff"

	"agentkit/core/catalog"
	"agentkit/core/skill"
	"agentkit/internal/home"
)

// The folders, inside that of the skills, of what waits for the owner and of what was replaced.
const (
	proposedDir = "proposed"
	previousDir = "previous"
)

// maxWhy is the longest reason that is kept, in characters.
const maxWhy = 1000

// A Proposal is a skill, or a new version of one, that waits for the owner.
type Proposal struct {
	ID string `json:"skill_id"`
	// File is where Text is kept.
	File string `json:"file"`
	Text string `json:"text"`
	// Diff is against the skill in use, and empty for a new skill.
	Diff string `json:"diff,omitempty"`
	// Why says where a new version came from.
	Why      string   `json:"why,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// A revision is a file in the folder of proposals: a new version, under two comment lines.
type revision struct {
	// kind is learned or repaired.
	kind, why string
	// base is the name of the file that it replaces, and sum the SHA-256 of that file then.
	base, sum string
	text      []byte
}

const (
	learned  = "Learned"
	repaired = "Repaired"
)

func (r revision) bytes() []byte {
	return fmt.Appendf(nil, "# %s: %s\n# Replaces %s of %s\n%s", r.kind, oneLine(r.why), r.sum, r.base, r.text)
}

func parseRevision(path string, content []byte) (r revision, err error) {
	first, rest, _ := bytes.Cut(content, []byte("\n"))
	second, text, _ := bytes.Cut(rest, []byte("\n"))
	r.kind, r.why, _ = strings.Cut(strings.TrimPrefix(strings.TrimSpace(string(first)), "# "), ": ")
	against, ok := strings.CutPrefix(strings.TrimSpace(string(second)), "# Replaces ")
	r.sum, r.base, _ = strings.Cut(against, " of ")
	if r.text = text; !ok || r.base != filepath.Base(r.base) || !isSkillFile(r.base) {
		return r, invalid("%s does not say on its second line what it replaces; drop it with `agentkit skill reject %s`", path, stem(path))
	}
	return r, nil
}

// oneLine makes any text safe for a comment or a log line.
func oneLine(text string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return fmt.Sprintf("%.*s", maxWhy, strings.Join(words, " "))
}

func invalid(format string, args ...any) error {
	return catalog.Errorf(catalog.Invalid, format, args...)
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// proposedPath takes the id of a skill that has loaded, or one that passed [checkID].
func (d *folder) proposedPath(id string) string { return filepath.Join(d.dir, proposedDir, id+".yml") }

// checkID refuses an id that is not the name of a file in the folder.
func checkID(id string) error {
	if skill.CheckID(id) != nil || !filepath.IsLocal(id+".yml") {
		return invalid("%.80q is not a skill's id; `agentkit skill list` shows them", id)
	}
	return nil
}

// holder returns the file that answers to an id, or nil.
func (d *folder) holder(id string) (found *file) {
	for _, f := range d.files {
		if f.inUse && f.good.ID == id {
			return f
		} else if f.id == id && found == nil {
			found = f
		}
	}
	return found
}

// Propose saves a learned skill, which must say `accepted: false`. It replaces at once only
// a skill that was not accepted either. An error in writing says where the text is instead.
func (l *Library) Propose(id string, text []byte, why string) (Proposal, error) {
	if err := checkID(id); err != nil {
		return Proposal{}, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	path := filepath.Join(l.folder.dir, id+".yml")
	switch s, problems := skill.Parse(path, text, l.folder.known()); {
	case s == nil:
		return Proposal{}, invalid("%v", problems)
	case s.ID != id || !s.Unaccepted:
		return Proposal{}, invalid("a skill that is saved as %q must have that skill_id, and accepted: false", id)
	}
	l.refresh()
	defer l.refresh()
	p, err := l.place(id, path, text, why)
	if err != nil {
		return Proposal{}, l.rescue(id, text, err)
	}
	return p, nil
}

func (l *Library) place(id, path string, text []byte, why string) (Proposal, error) {
	f := l.folder.holder(id)
	if f == nil {
		if _, err := os.Lstat(path); err == nil {
			return Proposal{}, fmt.Errorf("%s holds another skill; choose another id", path)
		}
		// A proposal for a skill that is gone would hide this one from its owner.
		return Proposal{ID: id, File: path, Text: string(text)}, errors.Join(write(path, text), discard(l.folder.proposedPath(id)))
	}
	old, err := read(f.path)
	if err != nil {
		return Proposal{}, err
	}
	if f.broken == "" && f.good.Unaccepted {
		if err := replace(f.path, old, text); err != nil {
			return Proposal{}, err
		}
		return Proposal{ID: id, File: f.path, Text: string(text)}, discard(l.folder.proposedPath(id))
	}
	return l.revise(id, revision{kind: learned, why: why, base: filepath.Base(f.path), sum: digest(old), text: text}, old)
}

func (l *Library) revise(id string, r revision, old []byte) (Proposal, error) {
	path := l.folder.proposedPath(id)
	return r.proposal(id, path, old), write(path, r.bytes())
}

func (r revision) proposal(id, path string, old []byte) Proposal {
	p := Proposal{ID: id, File: path, Text: string(r.bytes()), Why: oneLine(r.why)}
	next, err := r.result()
	if err != nil {
		next = r.text // Accept reports it.
	}
	if p.Diff = string(diff.Diff(r.base, old, proposedDir+"/"+id+".yml", next)); p.Diff == "" {
		p.Diff = "no differences\n"
	}
	return p
}

// result is the text that the skill will have. A repair leaves a skill as accepted as it was.
func (r revision) result() ([]byte, error) {
	if r.kind == repaired {
		return r.text, nil
	}
	return markAccepted(r.text)
}

// rescue keeps a text that could not be saved, and returns the error to give.
func (l *Library) rescue(id string, text []byte, cause error) error {
	spare := filepath.Join(l.stateDir, "unsaved", id+".yml")
	if l.stateDir != "" && home.WriteFile(spare, text) == nil {
		return catalog.Errorf(catalog.Fatal, "cannot save skill %q: %v. Its text is in %s", id, cause, spare)
	}
	return catalog.Errorf(catalog.Fatal, "cannot save skill %q: %v. Its text is:\n%s", id, cause, text)
}

// Repair proposes text in place of s, which must be the version in use. It takes the
// place only of a stale proposal, since the owner may be editing one that waits.
func (l *Library) Repair(s *skill.Skill, text []byte, why string) (Proposal, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f := l.folder.holder(s.ID)
	if f == nil || f.path != s.File {
		return Proposal{}, fmt.Errorf("%s is not in %s", s.File, l.folder.dir)
	}
	old, err := read(f.path)
	if err != nil {
		return Proposal{}, err
	}
	if f.good != s || f.broken != "" || sha256.Sum256(old) != f.sum {
		return Proposal{}, fmt.Errorf("%s has changed since the run began", s.File)
	}
	if next, problems := skill.Parse(f.path, text, l.folder.known()); next == nil {
		return Proposal{}, fmt.Errorf("the repaired text does not load: %w", problems)
	}
	path := l.folder.proposedPath(s.ID)
	if content, err := read(path); err == nil {
		waiting, err := parseRevision(path, content)
		if err == nil && waiting.sum == digest(old) && bytes.Equal(waiting.text, text) {
			return waiting.proposal(s.ID, path, old), nil
		} else if err != nil || waiting.sum == digest(old) {
			return Proposal{}, fmt.Errorf("another version waits in %s", path)
		}
	}
	p, err := l.revise(s.ID, revision{kind: repaired, why: why, base: filepath.Base(f.path), sum: digest(old), text: text}, old)
	if err != nil {
		return Proposal{}, l.rescue(s.ID, text, err)
	}
	return p, nil
}

// discard removes a file, if it is there.
func discard(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return unwritable(filepath.Dir(path), home.Remove(path))
}
