package journal

import (
	"embed"
	"fmt"
	"io/fs"
	"time"

	sqlite "modernc.org/sqlite/lib"
)

// migrations holds one script for each format version. A released script never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

func scripts() []string {
	names, _ := fs.Glob(migrations, "migrations/*.sql") // the pattern is well formed
	return names
}

// version returns the file's format, which is 0 until it has been set up.
func (db *database) version() (int, error) {
	version, err := db.number("SELECT user_version FROM pragma_user_version")
	if known := len(scripts()); err == nil && (version > int64(known) || version < 0) {
		err = fmt.Errorf("it was written by a later release of AgentKit (format %d, and this one knows up to %d); "+
			"upgrade AgentKit, or move the file away to start a new journal", version, known)
	}
	return int(version), err
}

// migrate brings the file from a format up to the newest, in one transaction.
func (db *database) migrate(from int) error {
	if from == len(scripts()) {
		return nil
	}
	if err := db.setUpFile(); err != nil {
		return err
	}
	return db.transact(func() error {
		from, err := db.version() // another flow may have got here first
		if err != nil {
			return err
		}
		for _, name := range scripts()[from:] {
			script, err := migrations.ReadFile(name)
			if err != nil {
				return err
			}
			if err := db.script(string(script)); err != nil {
				return err
			}
		}
		return db.script(fmt.Sprintf("PRAGMA user_version = %d", len(scripts())))
	})
}

// setUpFile makes the settings that live in the file. Two flows may do so at once, and SQLite
// does not wait for a lock while it changes the journal mode.
func (db *database) setUpFile() (err error) {
	for range 200 {
		if err = db.script("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL"); code(err) != sqlite.SQLITE_BUSY {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return err
}
