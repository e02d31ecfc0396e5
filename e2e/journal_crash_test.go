//go:build linux

package e2e

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	_ "modernc.org/sqlite" // the driver

	"agentkit/core/client"
	"agentkit/internal/home"
)

// ledgerNode appends each id that it is given to the file "ledger": the world's own record of what was done.
const ledgerNode = `
  - id: ledger
    kind: command
    config:
      commands:
        add:
          run: [sh, -c, 'echo "$1" >> ledger', sh, "{{id}}"]
          params: {id: {}}
`

// TestJournalSurvivesKills kills the core while a skill and a stream of single calls make changes.
func TestJournalSurvivesKills(t *testing.T) {
	t.Parallel()
	const kills, steps, window = 100, 200, 30 * time.Millisecond
	w := testWorld(t, "name: crash\nnodes:"+ledgerNode)
	skill := "schema_version: \"1.1\"\nskill_id: tally\ninputs: {round: {default: none}}\nworkflow:\n"
	for i := range steps {
		// The policy would repeat a step if anything let it.
		skill += fmt.Sprintf("  - {step_id: s%d, action: ledger.add, params: {id: '{{round}}-step%[1]d'}, retry_policy: {max_attempts: 3}}\n", i)
	}
	check(t, os.Mkdir(w.path("skills"), 0o700))
	check(t, os.WriteFile(w.path("skills/tally.yml"), []byte(skill), 0o600))

	moments := rand.New(rand.NewPCG(1, 2))
	for kill := range kills {
		round := fmt.Sprint("round", kill)
		startCore(t, w)
		check(t, w.start("skill", "agentkit", "skill", "run", "tally", "round="+round))
		check(t, promptly(func() error { return match(round+"-step0$", w.read("ledger")) }))
		stopCalls := callWithoutPause(t, w, round)
		time.Sleep(time.Duration(moments.Int64N(int64(window))))
		check(t, w.jobs["run"].cmd.Process.Signal(syscall.SIGKILL))
		stopCalls()
		for _, job := range []string{"run", "skill"} {
			_, err := w.wait(job)
			check(t, err)
		}
		check(t, promptly(w.nothingLeft))
		auditLedger(t, w)
	}

	// What the verb shows of a crash is what the next start makes of it.
	shown := printed(t, w, "agentkit", "runs", "--json", "-n", "0")
	before := w.read("ledger")
	startCore(t, w)
	check(t, until(func() error {
		if stored := printed(t, w, "agentkit", "runs", "--json", "-n", "0"); stored != shown {
			return fmt.Errorf("shown before the start:\n%.2000s\nand after it:\n%.2000s", shown, stored)
		}
		return nil
	}))
	printed(t, w, "agentkit", "stop")
	_, err := w.wait("run")
	check(t, err)
	if w.read("ledger") != before {
		t.Error("a start replayed something")
	}
	outcomes := auditLedger(t, w)
	t.Logf("steps by outcome: %v", outcomes)
	if outcomes["running"] > 0 || outcomes["unknown"] == 0 {
		t.Errorf("want steps in flight at a kill to end as unknown, got %v", outcomes)
	}
}

// promptly is until with a short step, for a test that waits hundreds of times.
func promptly(try func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(poll / 20) {
		if err := try(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

func startCore(t *testing.T, w *world) {
	t.Helper()
	check(t, w.start("run", "agentkit", "run"))
	check(t, promptly(func() error { return match(`started \(`, w.read("run.err")) }))
}

// printed returns the output of a command that must succeed.
func printed(t *testing.T, w *world, args ...string) string {
	t.Helper()
	r, err := w.run(args...)
	if err != nil || r.code != 0 {
		t.Fatalf("%v: exit %d, %v\n%s%s", args, r.code, err, r.stdout, r.stderr)
	}
	return r.stdout
}

// callWithoutPause makes one short run after another, so that kills also fall on their starts and ends.
func callWithoutPause(t *testing.T, w *world, round string) (stop func()) {
	t.Helper()
	c, err := client.Open(t.Context(), home.Home(w.home).Flow("crash"), patience)
	check(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	var calling sync.WaitGroup
	calling.Go(func() {
		for i := 0; ctx.Err() == nil; i++ {
			call := client.Call{Action: "ledger.add", Timeout: patience}
			call.Params = fmt.Appendf(nil, `{"id":"%s-call%d"}`, round, i)
			if _, err := c.Call(ctx, call, nil); err != nil {
				return // the core is gone
			}
		}
	})
	return func() {
		cancel()
		c.Close()
		calling.Wait()
	}
}

// auditLedger holds the journal against what was really done, and counts its steps by outcome.
func auditLedger(t *testing.T, w *world) map[string]int {
	t.Helper()
	recorded := recordedOutcomes(t, w)
	done := map[string]bool{}
	for id := range strings.FieldsSeq(w.read("ledger")) {
		if done[id] {
			t.Fatalf("%s was done twice", id)
		}
		done[id] = true
		if outcome := recorded[id]; outcome != "ok" && outcome != "running" && outcome != "unknown" {
			t.Fatalf("%s was done, and the journal says %q", id, outcome)
		}
	}
	counts := map[string]int{}
	for id, outcome := range recorded {
		if counts[outcome]++; outcome == "ok" && !done[id] {
			t.Fatalf("%s is recorded as done, and was not", id)
		}
	}
	return counts
}

// recordedOutcomes checks a copy of the journal with plain SQLite, which leaves the next core the files as the kill did.
func recordedOutcomes(t *testing.T, w *world) map[string]string {
	t.Helper()
	dir, err := os.MkdirTemp(w.dir, "copy-")
	check(t, err)
	defer os.RemoveAll(dir)
	for _, name := range []string{"journal.db", "journal.db-wal"} {
		if data, err := os.ReadFile(filepath.Join(w.home, name)); !errors.Is(err, fs.ErrNotExist) {
			check(t, errors.Join(err, os.WriteFile(filepath.Join(dir, name), data, 0o600)))
		}
	}
	db, err := sql.Open("sqlite", filepath.Join(dir, "journal.db"))
	check(t, err)
	defer func() { check(t, db.Close()) }()
	var integrity, text string
	check(t, db.QueryRowContext(t.Context(), "PRAGMA integrity_check").Scan(&integrity))
	if integrity != "ok" {
		t.Fatalf("the journal is not whole: %s", integrity)
	}
	var rows int
	check(t, db.QueryRowContext(t.Context(),
		"SELECT json_group_object(input ->> 'id', outcome), count(*) FROM steps WHERE action = 'ledger.add'").Scan(&text, &rows))
	var outcomes map[string]string
	check(t, json.Unmarshal([]byte(text), &outcomes))
	if len(outcomes) != rows {
		t.Fatalf("%d steps were attempted for %d ids", rows, len(outcomes))
	}
	return outcomes
}
