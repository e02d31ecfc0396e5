package library

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"agentkit/core/skill"
	"agentkit/internal/suggest"
)

var unacceptedLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\x{feff}?accepted: +(?i:false|no|off)[ \t]*(#.*)?\r?(\n|\z)`)
})

// markAccepted takes out the line that says otherwise, and leaves the rest as it is written.
func markAccepted(text []byte) ([]byte, error) {
	at := unacceptedLine().FindIndex(text)
	if at == nil {
		return nil, invalid(`it has no line "accepted: false" of its own; edit the file to accept it`)
	}
	return slices.Concat(text[:at[0]], text[at[1]:]), nil
}

// Waiting returns what waits for the owner under an id: a new version if there is one,
// and else the skill itself. It refuses one that is stale or does not load.
func (l *Library) Waiting(id string) (Proposal, error) {
	if err := checkID(id); err != nil {
		return Proposal{}, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refresh()
	path := l.folder.proposedPath(id)
	content, err := read(path)
	if errors.Is(err, fs.ErrNotExist) {
		f, err := l.folder.unaccepted(id)
		if err != nil {
			return Proposal{}, err
		}
		content, err = read(f.path)
		return Proposal{ID: id, File: f.path, Text: string(content)}, err
	} else if err != nil {
		return Proposal{}, err
	}
	r, _, old, err := openRevision(path, content)
	if err != nil {
		return Proposal{}, err
	}
	if s, problems := skill.Parse(path, content, l.folder.known()); s == nil {
		return Proposal{}, invalid("%v", problems)
	}
	return r.proposal(id, path, old), nil
}

// unaccepted returns the file of a skill that the owner has yet to accept.
func (d *folder) unaccepted(id string) (*file, error) {
	switch f := d.holder(id); {
	case f == nil:
		var ids []string
		for _, f := range d.files {
			ids = append(ids, f.id)
		}
		return nil, invalid("no skill %q%s", id, suggest.Hint(id, ids))
	case f.problem != "":
		return nil, invalid("%s", f.problem)
	case !f.good.Unaccepted:
		return nil, invalid("skill %q is accepted, and no new version of it waits", id)
	default:
		return f, nil
	}
}

// openRevision returns a revision with the file that it replaces, if that is still as it was.
func openRevision(path string, content []byte) (r revision, target string, old []byte, err error) {
	if r, err = parseRevision(path, content); err != nil {
		return r, "", nil, err
	}
	target = filepath.Join(filepath.Dir(filepath.Dir(path)), r.base)
	if old, err = read(target); errors.Is(err, fs.ErrNotExist) || err == nil && digest(old) != r.sum {
		err = invalid("%s is stale: %s has changed since it was made; drop it with `agentkit skill reject %s`", path, r.base, stem(path))
	}
	return r, target, old, err
}

// Accept puts the proposal to use, if its file still holds the text that the owner saw.
// It returns where the version that it replaced is kept, or "". It needs no running flow.
func (p Proposal) Accept() (previous string, err error) {
	content, err := read(p.File)
	if err != nil {
		return "", err
	}
	if !bytes.Equal(content, []byte(p.Text)) {
		return "", invalid("%s has changed since it was shown; look again with `agentkit skill accept %s`", p.File, p.ID)
	}
	if p.Diff == "" {
		if content, err = markAccepted(content); err != nil {
			return "", invalid("%s: %v", p.File, err)
		}
		return "", write(p.File, content)
	}
	r, target, old, err := openRevision(p.File, content)
	if err != nil {
		return "", err
	}
	if content, err = r.result(); err != nil {
		return "", invalid("%s: %v", p.File, err)
	}
	if err := replace(target, old, content); err != nil {
		return "", err
	}
	return previousPath(target), discard(p.File)
}

// Reject drops the new version that waits under an id. If there is none, it moves a skill
// that was never accepted to the previous versions, and returns that path.
func (l *Library) Reject(id string) (moved string, err error) {
	if err := checkID(id); err != nil {
		return "", err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, err := os.Lstat(l.folder.proposedPath(id)); err == nil {
		return "", discard(l.folder.proposedPath(id))
	}
	l.refresh()
	f, err := l.folder.unaccepted(id)
	if err != nil {
		return "", err
	}
	old, err := read(f.path)
	if err == nil {
		err = keep(f.path, old)
	}
	if err != nil {
		return "", err
	}
	return previousPath(f.path), discard(f.path)
}
