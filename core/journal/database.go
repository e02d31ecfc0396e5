package journal

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"agentkit/internal/home"
)

// busyTimeout is how long to wait for another process, in milliseconds.
const busyTimeout = "busy_timeout(5000)"

// settings apply to each connection, and change nothing in the file.
var settings = []string{
	busyTimeout, "synchronous(NORMAL)", "fullfsync(ON)", "foreign_keys(ON)",
	"journal_size_limit(4194304)", "temp_store(MEMORY)",
}

// database is one connection, with its prepared statements.
type database struct {
	pool       *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	durable    bool
}

// openDatabase returns nil, and no error, if there is no journal and create is false.
func openDatabase(path string, create bool) (*database, error) {
	if create {
		if err := createPrivate(path); err != nil {
			return nil, err
		}
	} else if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	db, err := connect(path)
	if err != nil {
		return nil, err
	}
	version, err := db.version()
	if err == nil && (version > 0 || create) {
		if err = db.migrate(version); err == nil {
			return db, nil
		}
	}
	_ = db.close() // nothing was written that is worth keeping
	return nil, err
}

// createPrivate makes the file, whose mode SQLite copies to its other files. It never opens
// one that exists, since closing that would drop every lock that this process has on it.
func createPrivate(path string) error {
	file, err := home.OpenFile(path, os.O_EXCL|os.O_WRONLY)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

func connect(path string, pragmas ...string) (*database, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	query := url.Values{"mode": {"rw"}, "_pragma": append(pragmas, settings...)}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query.Encode()}
	pool, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	conn, err := pool.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &database{pool: pool, conn: conn, statements: map[string]*sql.Stmt{}}, nil
}

func (db *database) close() error {
	var errs []error
	for _, statement := range db.statements {
		errs = append(errs, statement.Close())
	}
	return errors.Join(append(errs, db.conn.Close(), db.pool.Close())...)
}

func (db *database) prepare(query string) (statement *sql.Stmt, err error) {
	if statement = db.statements[query]; statement == nil {
		if statement, err = db.conn.PrepareContext(context.Background(), query); err == nil {
			db.statements[query] = statement
		}
	}
	return statement, err
}

// script runs statements that are not worth keeping or, like most pragmas, act when compiled.
func (db *database) script(text string) error {
	_, err := db.conn.ExecContext(context.Background(), text)
	return err
}

// change runs one statement, and returns how many rows it changed.
func (db *database) change(query string, args ...any) (int64, error) {
	statement, err := db.prepare(query)
	if err != nil {
		return 0, err
	}
	result, err := statement.ExecContext(context.Background(), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (db *database) exec(query string, args ...any) error {
	_, err := db.change(query, args...)
	return err
}

// collect runs a query, and reads each row with scan.
func collect[T any](db *database, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	statement, err := db.prepare(query)
	if err != nil {
		return nil, err
	}
	rows, err := statement.QueryContext(context.Background(), args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }() // Err reports the same
	var all []T
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

// column scans a row of one value.
func column[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}

// number returns the first value that a query finds, or 0.
func (db *database) number(query string, args ...any) (int64, error) {
	found, err := collect(db, column[int64], query, args...)
	if len(found) == 0 {
		return 0, err
	}
	return found[0], nil
}

// transact makes all of f's changes or none.
func (db *database) transact(f func() error) error { return db.within("BEGIN IMMEDIATE", f) }

// snapshot lets f read one state of the journal, without holding up a writer.
func (db *database) snapshot(f func() error) error { return db.within("BEGIN", f) }

func (db *database) within(begin string, f func() error) error {
	if err := db.exec(begin); err != nil {
		return err
	}
	if err := f(); err != nil {
		_ = db.exec("ROLLBACK") // after some errors SQLite has already rolled back
		return err
	}
	return db.exec("COMMIT")
}

// setDurable says whether commits sync the write-ahead log, and so all that came before them.
func (db *database) setDurable(durable bool) error {
	if durable == db.durable {
		return nil
	}
	db.durable = durable
	if durable {
		return db.script("PRAGMA synchronous = FULL")
	}
	return db.script("PRAGMA synchronous = NORMAL")
}
