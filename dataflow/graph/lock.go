package graph

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"agentkit/internal/home"
	"agentkit/internal/schema"
)

const (
	// formatLocked marks the key of a config that holds the node's entry in the [Lock]. So a
	// declaration stays a function of the config, and the entry reaches a board and counts in a reload.
	formatLocked = "locked"

	lockVersion = 1
	// maxLockEntry is in bytes of compact JSON.
	maxLockEntry = 512 << 10
	maxLockFile  = 16 << 20
)

// Lock is the file, beside a dataflow file, of what the owner has accepted from other programs.
type Lock struct {
	Version int `json:"version"`
	// Nodes holds an entry for each node's id, in a form that is its kind's own.
	Nodes map[string]json.RawMessage `json:"nodes"`
}

// LockFile returns the path of a dataflow file's lock.
func LockFile(flowFile string) string {
	if ext := filepath.Ext(flowFile); ext == ".yml" || ext == ".yaml" {
		flowFile = strings.TrimSuffix(flowFile, ext)
	}
	return flowFile + ".lock"
}

// ReadLock reads a lock. One that does not exist is empty.
func ReadLock(path string) (*Lock, error) {
	lock := &Lock{Version: lockVersion, Nodes: map[string]json.RawMessage{}}
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return lock, nil
	} else if err == nil && (!info.Mode().IsRegular() || info.Size() > maxLockFile) {
		return nil, fmt.Errorf("%s is not a plain file of at most %d MiB", path, maxLockFile>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	var read Lock
	switch err := json.Unmarshal(text, &read); {
	case read.Version > lockVersion:
		return nil, fmt.Errorf("%s has format %d, and this release reads format %d: upgrade agentkit", path, read.Version, lockVersion)
	case err != nil || read.Version != lockVersion || read.Nodes == nil:
		return nil, fmt.Errorf("%s is damaged: %s; restore it, or delete it and run `agentkit tools accept` again", path, lockDamage(text, err))
	}
	return &read, nil
}

// lockDamage gives the line of a syntax error, which is most often what a merge has left.
func lockDamage(text []byte, err error) string {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Sprintf("line %d: %v", 1+bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n")), syntax)
	}
	return fmt.Sprintf(`it needs "version": %d and an object "nodes"`, lockVersion)
}

// Set replaces a node's entry.
func (l *Lock) Set(id string, entry any) error {
	text, err := encodeLock(entry, "")
	if err == nil {
		l.Nodes[id] = text
		_, err = l.entry(id)
	}
	return err
}

// Write replaces the file, whole or not at all. Anyone may read it, as a service must.
func (l *Lock) Write(path string) error {
	text, err := encodeLock(l, "  ")
	if err != nil {
		return err
	}
	if err := home.WriteFile(path, text); err != nil {
		return err
	}
	return os.Chmod(path, 0o644)
}

func encodeLock(v any, indent string) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(v)
	return text.Bytes(), err
}

// entry returns a node's entry with no spacing, or nothing if there is none.
func (l *Lock) entry(id string) ([]byte, error) {
	if l.Nodes[id] == nil {
		return nil, nil
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, l.Nodes[id]); err != nil {
		return nil, err
	}
	if compact.Len() > maxLockEntry {
		return nil, fmt.Errorf("what is accepted for one node may take %d KiB, and this takes %d KiB", maxLockEntry>>10, compact.Len()>>10)
	}
	return compact.Bytes(), nil
}

// LoadUnlocked is [Load] as if there were no lock, for the command that writes it.
func LoadUnlocked(path string, kinds Kinds) (*Flow, Problems) {
	return load(&Flow{given: path, unlocked: true}, kinds).outcome()
}

// fillLocked puts a node's entry in its config, and returns the bytes that it takes there. It is in
// base64, since other text in a config is the owner's own, in which {{secret.NAME}} fetches a secret.
func (l *loader) fillLocked(d *draft, s *schema.Schema) (size int) {
	for key, property := range s.Properties {
		if property.Format != formatLocked || d.checkedConfig == nil {
			continue
		}
		if l.part == nil {
			l.readLocked(d, key)
		}
		text, _ := d.checkedConfig[key].(string)
		size += len(text)
	}
	return size
}

func (l *loader) readLocked(d *draft, key string) {
	if _, written := d.checkedConfig[key]; written {
		l.errorf(d.at("config", key), "it comes from the lock file, which `agentkit tools accept` writes: remove the key")
	}
	if delete(d.checkedConfig, key); l.flow.unlocked {
		return
	}
	var entry []byte
	lock, err := l.lock()
	if err == nil {
		entry, err = lock.entry(d.ID)
	}
	switch {
	case err != nil:
		l.errorf(d.at("config", key), "%v", err)
	case entry != nil:
		d.checkedConfig[key] = base64.StdEncoding.EncodeToString(entry)
	case !d.configUnsure:
		l.warnf(d.at(), "it offers no tool until you accept some, with `agentkit tools accept %s -f %s`", d.ID, l.flow.given)
	}
}
