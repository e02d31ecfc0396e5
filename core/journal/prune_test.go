package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	day  = 24 * time.Hour
	year = 366 * day
)

func ago(id string, age time.Duration) Run {
	return Run{ID: id, Flow: "home", Skill: "heat", Trigger: "schedule", Start: time.Now().Add(-age).Truncate(time.Second), Verdict: Pass}
}

// ageArtifacts takes every artifact past its grace.
func ageArtifacts(t *testing.T, j *Journal) {
	files, err := os.ReadDir(j.artifacts())
	check(t, err)
	for _, file := range files {
		check(t, os.Chtimes(filepath.Join(j.artifacts(), file.Name()), time.Time{}, time.Now().Add(-2*grace)))
	}
}

func diskUse(t *testing.T, dir string) (size int64) {
	check(t, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
		info, err := entry.Info()
		if err == nil && !entry.IsDir() && !strings.HasSuffix(entry.Name(), "-shm") {
			size += info.Size()
		}
		return err
	}))
	return size
}

func TestPruneByAge(t *testing.T) {
	j := open(t, t.TempDir())
	unended, other, last := ago("open", 40*day), ago("other", 40*day), ago("last", 31*day)
	unended.Verdict, other.Flow = "", "lab"
	play(t, j, unended)
	play(t, j, other)
	play(t, j, ago("long", 40*day), slices.Repeat([]Step{{Outcome: OK}}, batchSteps+1)...)
	for i := range 2 * batchRuns {
		play(t, j, ago(fmt.Sprint("old", i), 35*day), Step{Outcome: OK})
	}
	play(t, j, last)
	play(t, j, ago("young", 29*day))
	before, err := view(t, j).Stats("", "", time.Time{})
	check(t, err)

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	equal(t, errors.Is(j.Prune(cancelled, "home", Retention{MaxAge: 30 * day}), context.Canceled), true)
	check(t, j.Prune(t.Context(), "home", Retention{}))
	equal(t, len(get(t, j, "long").Steps), batchSteps+1)

	check(t, j.Prune(t.Context(), "home", Retention{MaxAge: 30 * day}))
	equal(t, ids(t, view(t, j), Filter{}), "young other open")
	after, err := view(t, j).Stats("", "", time.Time{})
	check(t, err)
	equal(t, after, before)
}

func TestAWrongClockAgesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		ages []time.Duration
		kept string
	}{
		"years ahead at boot":         {[]time.Duration{70*year + 40*day, 70*year + 20*day, 70 * year}, "2 1"},
		"years ahead, with runs":      {[]time.Duration{70*year + 20*day, 70 * year, day, 0}, "3 2 1 0"},
		"years behind at boot":        {[]time.Duration{-56 * year, -56*year - day}, "1 0"},
		"was behind, and is now set":  {[]time.Duration{56 * year, 0}, "1 0"},
		"was behind, a long time ago": {[]time.Duration{56 * year, 40 * day, 0}, "2"},
		"was ahead, and is now set":   {[]time.Duration{-70 * year, 40 * day, 0}, "2 0"},
		"only switched off":           {[]time.Duration{90 * day}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			j := open(t, t.TempDir())
			for i, age := range c.ages {
				play(t, j, ago(fmt.Sprint(i), age))
			}
			check(t, j.Prune(t.Context(), "home", Retention{MaxAge: 30 * day}))
			equal(t, ids(t, view(t, j), Filter{}), c.kept)
		})
	}
}

func TestPruneBySizeGivesSpaceBack(t *testing.T) {
	const runs, limit = 80, 1 << 20
	dir := t.TempDir()
	j := open(t, dir)
	for i := range runs {
		file, err := j.Store("text/plain", fmt.Append(quoted("f", 10000), i))
		check(t, err)
		play(t, j, ago(fmt.Sprint(i), 0), Step{Input: quoted("i", 15000), Output: quoted("o", 15000), Outcome: OK, Artifacts: []Artifact{file}})
	}
	ageArtifacts(t, j)
	check(t, j.Prune(t.Context(), "home", Retention{MaxSize: limit}))
	if used := diskUse(t, dir); used > limit || used < limit*3/4 {
		t.Errorf("the journal takes %d bytes, want a little under %d", used, limit)
	}
	for i, id := range strings.Fields(ids(t, view(t, j), Filter{})) {
		equal(t, id, fmt.Sprint(runs-1-i))
		_, err := j.Load(get(t, j, id).Steps[0].Artifacts[0].SHA256)
		check(t, err)
	}
	check(t, j.Prune(t.Context(), "home", Retention{MaxSize: 1}))
	equal(t, len(strings.Fields(ids(t, view(t, j), Filter{}))), spared)
}

func TestALongRunIsPrunedWhole(t *testing.T) {
	j := open(t, t.TempDir())
	play(t, j, ago("long", 0), slices.Repeat([]Step{{Output: quoted("o", 500), Outcome: OK}}, 3*batchSteps)...)
	for i := range spared {
		play(t, j, ago(fmt.Sprint(i), 0))
	}
	var size int64
	check(t, j.read(func(db *database) (err error) {
		size, err = db.size()
		return err
	}))
	check(t, j.Prune(t.Context(), "home", Retention{MaxSize: size - 1}))
	equal(t, ids(t, view(t, j), Filter{}), "9 8 7 6 5 4 3 2 1 0")
}

func TestOnlyArtifactsThatNobodyNeedsAreSwept(t *testing.T) {
	j := open(t, t.TempDir())
	store := func(text string) Artifact {
		artifact, err := j.Store("text/plain", []byte(text))
		check(t, err)
		return artifact
	}
	play(t, j, ago("old", 2*day), Step{Outcome: OK, Artifacts: []Artifact{store("pruned"), store("shared"), store("stored again")}})
	play(t, j, ago("young", 0), Step{Outcome: OK, Artifacts: []Artifact{store("shared")}})
	store("never named")
	check(t, os.WriteFile(filepath.Join(j.artifacts(), ".new-1"), []byte("half-written"), 0o600))
	ageArtifacts(t, j)
	store("stored again")
	store("not yet named")

	check(t, j.Prune(t.Context(), "home", Retention{MaxAge: day}))
	files, err := os.ReadDir(j.artifacts())
	check(t, err)
	var left []string
	for _, file := range files {
		text, err := j.Load(file.Name())
		check(t, err)
		left = append(left, string(text))
	}
	slices.Sort(left)
	equal(t, left, []string{"not yet named", "shared", "stored again"})
}
