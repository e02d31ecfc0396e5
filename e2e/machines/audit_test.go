//go:build linux

package machines

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"agentkit/e2e/machines/lab"
)

// strays returns an error that names the machine's processes, other than the test's own
// children and those that are due: a guardian, and one for each of these nodes.
func (m *machine) strays(due ...string) error {
	left := slices.DeleteFunc(m.Processes(), func(p lab.Process) bool {
		id := nodeID(p)
		if len(p.Args) > 1 && p.Args[1] == guardianVerb {
			id = guardianVerb
		}
		supervisor, _ := m.live()
		if i := slices.Index(due, id); i >= 0 && p.Parent == supervisor.PID {
			due = slices.Delete(slices.Clone(due), i, i+1)
			return true
		}
		return p.Parent == os.Getpid()
	})
	if len(left) > 0 {
		return fmt.Errorf("%s has %v", m.name, left)
	}
	return nil
}

// auditFiles reads every JSON file of the state folder. Each is whole at any moment, so nothing need be at rest.
func (m *machine) auditFiles() (problems error) {
	err := filepath.WalkDir(m.home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == ".json" && !strings.HasPrefix(entry.Name(), ".") {
			var text []byte
			if text, err = os.ReadFile(path); err == nil && !json.Valid(text) {
				err = fmt.Errorf("%s holds %.100q", path, text)
			}
		}
		if !errors.Is(err, fs.ErrNotExist) {
			problems = errors.Join(problems, err)
		}
		return nil
	})
	return errors.Join(err, problems)
}

var complaint = regexp.MustCompile(`(?m)^.*(damaged|corrupt|^panic:|^fatal error:).*$`)

// auditConsole finds damage that the product met and mended between two audits, and its crashes.
func (m *machine) auditConsole() error {
	console, err := os.ReadFile(filepath.Join(m.dir, "console"))
	if line := complaint.Find(console); line != nil {
		err = fmt.Errorf("%s printed %q", m.name, line)
	}
	return err
}

// readJournal checks a copy of a stopped hub's journal with plain SQLite, which leaves the next
// start the files as they were. It returns the outcome of each call's last attempt.
func (m *machine) readJournal() (outcomes map[int64]string, err error) {
	dir, err := os.MkdirTemp(m.dir, "journal-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	for _, name := range []string{"journal.db", "journal.db-wal"} {
		if data, err := os.ReadFile(filepath.Join(m.home, name)); !errors.Is(err, fs.ErrNotExist) {
			if err := errors.Join(err, os.WriteFile(filepath.Join(dir, name), data, 0o600)); err != nil {
				return nil, err
			}
		}
	}
	db, err := sql.Open("sqlite", filepath.Join(dir, "journal.db"))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	var integrity, steps string
	if err := db.QueryRow("PRAGMA integrity_check").Scan(&integrity); err != nil || integrity != "ok" {
		return nil, errors.Join(fmt.Errorf("the journal is not whole: %s", integrity), err)
	}
	const query = `SELECT json_group_object(input ->> 'id', outcome) FROM (SELECT * FROM steps WHERE action LIKE '%-ledger.add' ORDER BY rowid)`
	if err := db.QueryRow(query).Scan(&steps); err != nil {
		return nil, fmt.Errorf("reading the journal: %w", err)
	}
	err = json.Unmarshal([]byte(steps), &outcomes)
	return outcomes, err
}

// auditJournal holds the journal against what the ledgers did.
func (m *machine) auditJournal(done map[int64]int) error {
	outcomes, err := m.readJournal()
	if err != nil {
		return err
	}
	for id := range done {
		if outcome := outcomes[id]; !slices.Contains([]string{"ok", "running", "unknown"}, outcome) {
			err = errors.Join(err, fmt.Errorf("call %d was done, and the journal says %q", id, outcome))
		}
	}
	for id, outcome := range outcomes {
		if outcome == "ok" && done[id] == 0 {
			err = errors.Join(err, fmt.Errorf("the journal has call %d as done, and it was not", id))
		}
	}
	return err
}
