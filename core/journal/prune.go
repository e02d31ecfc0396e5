package journal

import (
	"context"
	"database/sql"
	"math"
	"time"
)

const (
	// The most that one transaction deletes or gives back, and so the most that a step waits for.
	batchRuns, batchSteps, vacuumBatch = 32, 512, "PRAGMA incremental_vacuum(256)"
	// breather is the pause between batches, in which another process can get the lock.
	breather = 5 * time.Millisecond
	// spared is how many of a flow's newest runs no size limit removes, since the excess may be another flow's.
	spared = 10
	// keptWithoutRun is how many of a flow's tasks are kept that never began a run. The others go with their runs.
	keptWithoutRun = 1000
	// clockJump is the shortest silence that is taken for a wrong clock and not for time passing.
	clockJump = 365 * 24 * time.Hour
)

// Retention says how much to keep. A zero field sets no limit.
type Retention struct {
	MaxAge time.Duration
	// MaxSize bounds the database plus the artifacts, in bytes.
	MaxSize int64
}

// Prune removes a flow's oldest closed runs until none is too old and the journal fits, and
// gives their space back, with that of artifacts that no run holds. It works in small batches
// beside the flow's steps. Daily figures are kept.
func (j *Journal) Prune(ctx context.Context, flow string, keep Retention) error {
	p := pruning{flow: flow, maxSize: keep.MaxSize}
	err := j.ifExists(func(db *database) (err error) {
		p.cutoff, err = db.cutoff(flow, time.Now(), keep.MaxAge)
		return err
	})
	if err != nil {
		return err
	}
	for _, batch := range []func(*database) (bool, error){p.dropOldest, p.dropTasks, (*database).shrink} {
		if err := j.repeat(ctx, batch); err != nil {
			return err
		}
	}
	return j.sweep(ctx)
}

// repeat calls batch for as long as it reports progress.
func (j *Journal) repeat(ctx context.Context, batch func(*database) (bool, error)) error {
	for ctx.Err() == nil {
		more := false
		err := j.ifExists(func(db *database) (err error) {
			if err = db.setDurable(false); err == nil {
				more, err = batch(db)
			}
			return err
		})
		if err != nil || !more {
			return err
		}
		select {
		case <-time.After(breather):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// cutoff returns the time before which a run is too old. It counts back from now over the days
// on which the flow ran, and leaves out any gap of a [clockJump].
func (db *database) cutoff(flow string, now time.Time, maxAge time.Duration) (int64, error) {
	if maxAge <= 0 {
		return math.MinInt64, nil
	}
	days, err := collect(db, column[string], "SELECT DISTINCT day FROM days WHERE flow = ? AND day <= ? ORDER BY day DESC", flow, dayOf(now))
	for _, day := range days {
		start, err := time.ParseInLocation(time.DateOnly, day, time.Local)
		if err != nil {
			continue // a year of five digits
		}
		if gap := now.Sub(start); gap < clockJump {
			if gap >= maxAge {
				break
			}
			maxAge -= gap
		}
		now = start
	}
	return now.Add(-maxAge).UnixMicro(), err
}

// size is what the journal takes once free pages and loose artifacts are gone.
func (db *database) size() (int64, error) {
	return db.number(`SELECT (page_count - freelist_count) * page_size
			+ (SELECT coalesce(sum(size), 0) FROM (SELECT max(size) AS size FROM holds GROUP BY sha256))
		FROM pragma_page_count, pragma_freelist_count, pragma_page_size`)
}

// aged is a closed run, as retention sees it.
type aged struct {
	seq, started int64
	// weight is roughly what one batch frees by removing the run.
	weight int64
	spared bool
}

// pruning is the state of one [Journal.Prune].
type pruning struct {
	flow            string
	cutoff, maxSize int64
	// begun is a run with more steps than one batch could delete. It goes whole, even if the journal now fits.
	begun int64
}

// dropOldest deletes one batch, and reports whether it found anything to delete.
func (p *pruning) dropOldest(db *database) (dropped bool, err error) {
	if p.begun != 0 {
		return true, db.transact(func() error {
			_, err := p.drop(db, p.begun, batchSteps)
			return err
		})
	}
	var excess int64
	if p.maxSize > 0 {
		size, err := db.size()
		if err != nil {
			return false, err
		}
		excess = size - p.maxSize
	}
	err = db.transact(func() error {
		oldest, err := db.oldest(p.flow, p.cutoff, excess > 0)
		if err != nil {
			return err
		}
		budget := int64(batchSteps)
		for _, run := range oldest {
			if run.started >= p.cutoff && (excess <= 0 || run.spared) {
				continue
			}
			dropped, excess = true, excess-run.weight
			if budget, err = p.drop(db, run.seq, budget); err != nil || budget == 0 {
				return err
			}
		}
		return nil
	})
	return dropped, err
}

// dropTasks deletes one batch of the closed tasks that have no run, and reports whether there were any.
func (p *pruning) dropTasks(db *database) (bool, error) {
	dropped, err := db.change(`DELETE FROM tasks WHERE seq IN (SELECT seq FROM (
			SELECT seq, updated, row_number() OVER (ORDER BY seq DESC) AS place FROM tasks
			WHERE flow = ? AND NOT open AND id NOT IN (SELECT id FROM runs))
		WHERE place > ? OR updated < ? LIMIT ?)`, p.flow, keptWithoutRun, p.cutoff, batchSteps)
	return dropped > 0, err
}

// oldest returns a flow's first closed runs. Unless the journal is too big, it passes over
// runs from the future, which a wrong clock left and which would hide the old ones behind them.
func (db *database) oldest(flow string, cutoff int64, tooBig bool) ([]aged, error) {
	latest := stamp(time.Now())
	if tooBig {
		latest = math.MaxInt64
	} else if cutoff == math.MinInt64 {
		return nil, nil
	}
	return collect(db, func(rows *sql.Rows) (run aged, err error) {
		err = rows.Scan(&run.seq, &run.started, &run.weight, &run.spared)
		return run, err
	}, `SELECT seq, started,
			1024 + octet_length(inputs) + (SELECT coalesce(sum(size), 0) FROM holds WHERE run = seq)
				+ (SELECT coalesce(sum(256 + octet_length(input) + octet_length(output)), 0) FROM steps WHERE run = seq AND n <= ?5),
			seq IN (SELECT seq FROM runs WHERE flow = ?1 ORDER BY seq DESC LIMIT ?2)
		FROM runs WHERE flow = ?1 AND verdict <> '' AND started <= ?3 ORDER BY seq LIMIT ?4`, flow, spared, latest, batchRuns, batchSteps)
}

// drop deletes up to budget steps of a run, and the run itself once it has none. It returns the budget left.
func (p *pruning) drop(db *database, seq, budget int64) (int64, error) {
	p.begun = seq
	steps, err := db.change("DELETE FROM steps WHERE rowid IN (SELECT rowid FROM steps WHERE run = ? LIMIT ?)", seq, budget)
	if err != nil || steps == budget {
		return 0, err
	}
	p.begun = 0
	for _, statement := range []string{
		"DELETE FROM environments WHERE run = (SELECT id FROM runs WHERE seq = ?)", "DELETE FROM seen WHERE run = (SELECT id FROM runs WHERE seq = ?)",
		"DELETE FROM holds WHERE run = ?", "DELETE FROM tasks WHERE NOT open AND id = (SELECT id FROM runs WHERE seq = ?)",
	} {
		if err := db.exec(statement, seq); err != nil {
			return 0, err
		}
	}
	return budget - steps, db.exec("DELETE FROM runs WHERE seq = ?", seq)
}

// shrink gives a batch of free pages back to the file system, and reports whether to go on.
func (db *database) shrink() (bool, error) {
	const countFree = "SELECT freelist_count FROM pragma_freelist_count"
	before, err := db.number(countFree)
	if before == 0 {
		return false, err
	}
	// The pragma frees one page for each row that is read from it.
	if _, err := collect(db, func(*sql.Rows) (bool, error) { return true, nil }, vacuumBatch); err != nil {
		return false, err
	}
	after, err := db.number(countFree)
	if err != nil || after > 0 {
		return after < before, err
	}
	// The log is emptied only if nobody reads it just now: a step must not wait for a reader.
	return false, db.script("PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA " + busyTimeout)
}
