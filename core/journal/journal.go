// Package journal records runs and their steps in SQLite, and their artifacts as files.
//
//	journal.db        runs, steps, environments, tasks and daily figures, in write-ahead mode
//	artifacts/SHA256  screenshots, long values and other files
//
// One journal serves every flow of a state folder, and may be read while they write.
// It stores what it is given: secrets are masked before they get here.
package journal

import (
	"errors"
	"path/filepath"
	"sync"
	"time"
)

const (
	// maxBacklog bounds the records that wait in memory for a disk that refuses them.
	maxBacklog = 256
	// deferral is how long a record that is in no hurry waits for another to share its commit.
	deferral = 10 * time.Millisecond
)

// Journal is safe for concurrent use.
type Journal struct {
	dir string

	mu      sync.Mutex
	db      *database   // nil until the first use, and after a failure
	backlog []record    // goes ahead of the next commit, in order
	flusher *time.Timer // set while the backlog waits for it
	// begun holds the runs whose start is, or will be, in the database, and so are owed an end.
	begun map[string]bool
}

// record is a change to the database, which is made inside a transaction.
type record func(*database) error

// New returns the journal in dir. It is opened on first use, and created by the first
// write. After a failure, such as a full disk, the next use tries afresh.
func New(dir string) *Journal { return &Journal{dir: dir, begun: map[string]bool{}} }

// Close writes what is still in memory, and closes the database.
func (j *Journal) Close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.flusher != nil {
		j.flusher.Stop()
		j.flusher = nil
	}
	var err error
	if len(j.backlog) > 0 {
		err = j.commit(nil, false)
	}
	return errors.Join(err, j.disconnect())
}

func (j *Journal) path() string { return filepath.Join(j.dir, "journal.db") }

func (j *Journal) disconnect() error {
	if j.db == nil {
		return nil
	}
	err := j.db.close()
	j.db = nil
	return err
}

// use calls f with the database, unless there is none and create is false. The caller holds mu.
func (j *Journal) use(create bool, f func(*database) error) (err error) {
	if j.db == nil {
		if j.db, err = openDatabase(j.path(), create); j.db == nil {
			return j.explain(err)
		}
	}
	if err = f(j.db); err == nil || errors.Is(err, ErrNoRun) {
		return err
	}
	err = j.explain(err)
	_ = j.disconnect() // err is what matters
	return err
}

// ifExists calls f with an up-to-date database, and does nothing if there is no journal.
func (j *Journal) ifExists(f func(*database) error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.backlog) > 0 {
		_ = j.commit(nil, false) // a full disk can still be read, and the backlog is kept
	}
	return j.use(false, f)
}

// read calls f with one state of the journal, and does nothing if there is no journal.
func (j *Journal) read(f func(*database) error) error {
	once := func(db *database) error { return db.snapshot(func() error { return f(db) }) }
	err := j.ifExists(once)
	if !errors.Is(err, errFull) {
		return err
	}
	// Sharing the database takes a side file, for which there is no room. Having it alone takes none.
	db, aloneErr := connect(j.path(), "locking_mode(EXCLUSIVE)")
	if aloneErr != nil {
		return err
	}
	defer func() { _ = db.close() }() // it was only read
	if version, _ := db.version(); version != len(scripts()) {
		return err
	}
	return j.explain(once(db))
}

// commit writes the backlog and then r, if any, in one transaction. The caller holds mu.
func (j *Journal) commit(r record, durable bool) error {
	err := j.use(true, func(db *database) error {
		if err := db.setDurable(durable); err != nil {
			return err
		}
		return db.transact(func() error {
			for _, earlier := range j.backlog {
				if err := earlier(db); err != nil && !errors.Is(err, ErrNoRun) {
					return err
				}
			}
			if r == nil {
				return nil
			}
			return r(db)
		})
	})
	if err == nil {
		clear(j.backlog)
		j.backlog = j.backlog[:0]
	}
	return err
}

// commitOrKeep commits r, so that it outlives the process. If the disk refuses, r waits in the
// backlog, which only a record that is owed may overfill. The caller holds mu.
func (j *Journal) commitOrKeep(r record, owed bool) (lost bool, err error) {
	if err = j.commit(r, false); err == nil {
		return false, nil
	}
	if len(j.backlog) >= maxBacklog && !owed {
		return true, err
	}
	j.backlog = append(j.backlog, r)
	return false, err
}

// writeDurably commits r, so that it outlives a power cut. If that fails, r is forgotten.
func (j *Journal) writeDurably(r record) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.commit(r, true)
}

// writeSoon leaves r to the next commit, and sees that there is one shortly.
func (j *Journal) writeSoon(r record) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.backlog) >= maxBacklog {
		return j.commit(r, false)
	}
	j.backlog = append(j.backlog, r)
	if j.flusher == nil {
		j.flusher = time.AfterFunc(deferral, j.flush)
	}
	return nil
}

func (j *Journal) flush() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.flusher != nil && len(j.backlog) > 0 {
		_ = j.commit(nil, false) // the next write tries again, and reports
	}
	j.flusher = nil
}
