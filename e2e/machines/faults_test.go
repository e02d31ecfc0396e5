//go:build linux

package machines

import (
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	seed   = flag.Uint64("seed", 1, "the seed of the fault run, or 0 for a new one")
	faults = flag.Int("faults", 2*len(deck), "how many faults the fault run has")
)

func TestFaults(t *testing.T) {
	t.Parallel()
	if *faults < 1 {
		t.Fatalf("-faults is %d: give 1 or more", *faults)
	}
	seed := *seed
	if seed == 0 {
		seed = rand.Uint64N(1e9) + 1
	}
	t.Logf("seed %d, %d faults", seed, *faults)
	began := now()
	o := startOrdeal(t, nil)
	well := o.recovers()
	for _, r := range plan(seed, *faults) {
		if !well {
			break
		}
		o.play(r)
		well = o.recovers() && len(o.findings) == 0
		t.Logf("%d faults after %v", len(o.blows), now().sub(began).Round(time.Second))
	}
	o.stop()
	findings, duties := o.verdict()
	history := strings.Join(o.history, "\n")
	check(t, replace(filepath.Join(o.hub.dir, "..", "history"), history+"\n"))
	commands := 0
	for _, n := range ofKinds(plant, "valve") {
		commands += len(o.marks[n.id])
	}
	t.Logf("%d faults, %d machines' halts, %d reloads, %d calls of which %d were done, %d values driven, %d times that an actuator had to be safe",
		len(o.blows), len(o.halts), o.edition, o.lastCall.Load(), len(o.done()), commands, duties)
	if len(findings) > 0 || t.Failed() {
		t.Fatalf("the history:\n%s\n\nthe findings:\n%s\n\nto play the same faults again: make faults SEED=%d FAULTS=%d KEEP=DIR",
			history, strings.Join(findings, "\n"), seed, *faults)
	}
}

// TestTheFaultRunFindsFlaws builds a flaw of each kind into the plant.
func TestTheFaultRunFindsFlaws(t *testing.T) {
	t.Parallel()
	o := startOrdeal(t, map[string]string{"a-valve": "sticks", "reports": "lags", "a-ledger": "stutters", "b-ledger": "litters"})
	if !o.recovers() {
		t.Fatal(o.findings)
	}
	o.play(round{faults: []fault{{harm: cutLink, machine: "a", length: grace() + time.Second}}})
	o.rest()
	o.end = now()
	for _, m := range o.machines() {
		m.KillAll()
	}
	journal := filepath.Join(o.hub.home, "journal.db")
	check(t, errors.Join(os.Truncate(journal, 1000), os.RemoveAll(journal+"-wal"),
		os.WriteFile(filepath.Join(o.boards[0].home, "halt.json"), []byte(`{"vers`), 0o600)))

	findings, _ := o.verdict()
	for _, want := range []string{
		unsafeActuator + ": a-valve", oldCommand + ": hub-valve", doneTwice, orphan + ": .* b has .*sleep",
		damagedState + ": .*halt.json", damagedState + ": .*journal",
	} {
		if !slices.ContainsFunc(findings, func(finding string) bool { return matches("^"+want, finding) }) {
			t.Errorf("want a finding like %q among\n%s", want, strings.Join(findings, "\n"))
		}
	}
}
