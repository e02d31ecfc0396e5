// Package library keeps the skills of a flow's skills folder loaded, starts them
// when their triggers fire, and holds new versions until the owner accepts them.
package library

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/skill"
	"agentkit/internal/suggest"
	"agentkit/internal/value"
)

// Config is what a [Library] needs. Of its functions, only Run may call the library.
type Config struct {
	// Dir is the skills folder. It may not exist, or appear later.
	Dir string
	// StateFile remembers when the skills that catch up last ran.
	StateFile string
	// StateDir keeps which skills need a person, and what could not be saved in Dir. It may be "".
	StateDir string
	// Triggers arms triggers and watches the folder. Without it the library only
	// lists and finds, and needs nothing below Known but Log.
	Triggers bool
	// Known says what a skill is checked against.
	Known func() skill.Known
	// Run runs a skill to its end.
	Run func(context.Context, *skill.Skill, skill.Start) (skill.Result, error)
	// Watch is subscribed when it returns, and until ctx ends. handle does not block.
	Watch func(ctx context.Context, source string, handle func(value.Value)) error
	// Log takes a level of package logs. It must not block.
	Log func(level, message string)
	// Armed is told, at the start and on each change, whether any schedule or event
	// trigger is armed or has a run in progress.
	Armed func(bool)
}

// Library is the skills of one folder. It is safe for concurrent use.
type Library struct {
	mu       sync.Mutex
	folder   folder
	marks    marks
	stateDir string
	// triggers is nil if they are off, and after Close.
	triggers     *triggers
	stopWatching func()
}

// Entry describes one skill file.
type Entry struct {
	// ID is a guess if the file has never loaded.
	ID          string `json:"skill_id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	File        string `json:"file"`
	// Trigger describes the trigger for people. It is empty if the file has never loaded.
	Trigger string `json:"trigger"`
	// Next is when an armed schedule is next due.
	Next *time.Time `json:"next,omitempty"`
	// Error says why the file as it stands is not in use.
	Error string `json:"error,omitempty"`
	// Unaccepted marks a skill that the owner has yet to accept.
	Unaccepted bool `json:"unaccepted,omitempty"`
	// Proposal is the file of a new version that waits for the owner.
	Proposal string `json:"proposal,omitempty"`
	// NeedsPerson says what a run could neither do nor repair.
	NeedsPerson string `json:"needs_person,omitempty"`
}

// Open loads the skills. When it returns, event triggers listen.
func Open(config Config) *Library {
	l := &Library{folder: folder{dir: config.Dir, known: config.Known, log: config.Log}, stateDir: config.StateDir}
	l.marks = loadMarks(config.StateDir, config.Log)
	if !config.Triggers {
		l.reload()
		return l
	}
	l.triggers = newTriggers(config)
	l.stopWatching = watch(config.Dir, config.Log, l.reload)
	return l
}

func (l *Library) reload() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refresh()
}

// Recheck holds the skills in use to a flow that has changed. It takes those that no longer
// fit out of use, as a start would not load them, and returns why.
func (l *Library) Recheck() (dropped []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	known := l.folder.known()
	for _, f := range l.folder.files {
		content, err := read(f.path)
		if err != nil || f.broken != "" || sha256.Sum256(content) != f.sum {
			continue // the scan sees to an edit
		}
		var problems skill.Problems
		if f.good, problems = skill.Parse(f.path, content, known); f.good == nil {
			f.inUse, f.broken = false, problems.Error()
			dropped = append(dropped, fmt.Sprintf("skill %q is out of use: %v", f.id, problems))
		}
	}
	l.refresh()
	return dropped
}

// refresh brings the skills and their triggers up to date. The caller holds mu.
func (l *Library) refresh() {
	l.folder.scan()
	if l.triggers != nil {
		skills := l.folder.skills()
		maps.DeleteFunc(skills, func(_ string, s *skill.Skill) bool { return s.Unaccepted })
		l.triggers.set(skills)
	}
}

// Find returns the last good version of a skill, after a look at the folder. Its
// error has the class [catalog.Invalid].
func (l *Library) Find(id string) (*skill.Skill, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refresh()
	skills := l.folder.skills()
	if found := skills[id]; found != nil {
		return found, nil
	}
	for _, f := range l.folder.files {
		if f.good == nil && f.id == id {
			return nil, catalog.Errorf(catalog.Invalid, "%s", f.problem)
		}
	}
	switch {
	case l.folder.problem != "":
		return nil, catalog.Errorf(catalog.Invalid, "no skill %q: %s", id, l.folder.problem)
	case len(skills) == 0:
		return nil, catalog.Errorf(catalog.Invalid, "no skill %q: there are none in %s", id, l.folder.dir)
	}
	return nil, catalog.Errorf(catalog.Invalid, "no skill %q%s", id, suggest.Hint(id, slices.Sorted(maps.Keys(skills))))
}

// Skills returns the skills in use, in the order of their ids, after a look at the folder.
func (l *Library) Skills() []*skill.Skill {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refresh()
	return slices.SortedFunc(maps.Values(l.folder.skills()), func(a, b *skill.Skill) int { return strings.Compare(a.ID, b.ID) })
}

// List describes every skill file, in the order of their names, after a look at the folder.
func (l *Library) List() []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refresh()
	entries := make([]Entry, 0, len(l.folder.files))
	for _, f := range l.folder.files {
		entry := Entry{ID: f.id, File: f.path, Error: f.problem, NeedsPerson: l.marks.reason(f)}
		if s := f.good; s != nil {
			entry.ID, entry.Name, entry.Description, entry.Trigger = s.ID, s.Name, s.Description, s.Trigger.String()
			entry.Unaccepted = s.Unaccepted
		}
		if path := l.folder.proposedPath(entry.ID); checkID(entry.ID) == nil {
			if _, err := os.Lstat(path); err == nil {
				entry.Proposal = path
			}
		}
		if l.triggers != nil && f.good != nil && f.inUse {
			l.triggers.describe(&entry)
		}
		entries = append(entries, entry)
	}
	return entries
}

// Close disarms the triggers, cancels the runs that they started and waits for them.
// Find and List go on working.
func (l *Library) Close() {
	l.mu.Lock()
	armed := l.triggers
	l.triggers = nil
	l.mu.Unlock() // A run that is ending may still call Find.
	if armed != nil {
		l.stopWatching()
		armed.close()
	}
}
