package journal

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"

	"modernc.org/sqlite"
	lib "modernc.org/sqlite/lib"
)

// ErrNoRun is the cause of an error about a run that the journal does not hold.
var ErrNoRun = errors.New("the journal has no run")

var errFull = errors.New("the disk is full")

// explain says what went wrong in words that the owner can act on.
func (j *Journal) explain(err error) error {
	switch primary := code(err); {
	case err == nil:
		return nil
	case primary == lib.SQLITE_FULL || noSpace(err),
		(primary == lib.SQLITE_IOERR || primary == lib.SQLITE_CANTOPEN) && noSpace(j.probe()):
		return fmt.Errorf("%w, so the journal cannot be written; free some space for %s", errFull, j.dir)
	case primary == lib.SQLITE_CORRUPT || primary == lib.SQLITE_NOTADB:
		return fmt.Errorf("the journal %s is damaged: %w; move it away to start a new one", j.path(), err)
	case primary == lib.SQLITE_BUSY:
		return fmt.Errorf("the journal %s is locked by another program; close that program", j.path())
	}
	return fmt.Errorf("the journal %s: %w", j.path(), err)
}

// code returns SQLite's primary result code, or 0 for any other error.
func code(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

// probe tries a small write, since SQLite hides the reason when it cannot make or grow a side file.
func (j *Journal) probe() error {
	file, err := os.CreateTemp(j.dir, ".probe-*")
	if err != nil {
		return err
	}
	_, err = file.Write(make([]byte, 64<<10))
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}

func noSpace(err error) bool {
	if runtime.GOOS == "windows" {
		const handleDiskFull, diskFull = syscall.Errno(39), syscall.Errno(112)
		return errors.Is(err, handleDiskFull) || errors.Is(err, diskFull)
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
