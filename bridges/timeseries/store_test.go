package timeseries

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var march = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

// clocked is a store whose clock the test moves.
type clocked struct {
	*Store
	t    *testing.T
	time time.Time
}

func newClocked(t *testing.T, limits Limits) *clocked {
	c := &clocked{Store: Open(filepath.Join(t.TempDir(), "readings"), limits), t: t, time: march}
	c.now = func() time.Time { return c.time }
	return c
}

func (c *clocked) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *clocked) write(after time.Duration, value float64) {
	c.t.Helper()
	c.time = c.time.Add(after)
	c.must(c.Add("a", value))
	c.must(c.Flush())
}

func (c *clocked) values() (values []float64, damaged int) {
	c.t.Helper()
	damaged, err := c.Scan(c.t.Context(), everything(), func(r Reading) error { values = append(values, r.Value); return nil })
	c.must(err)
	return values, damaged
}

func (c *clocked) want(want ...float64) {
	c.t.Helper()
	if got, _ := c.values(); !slices.Equal(got, want) {
		c.t.Fatalf("got %v, want %v", got, want)
	}
}

func everything() Selection {
	return Selection{Series: func(string) bool { return true }, From: time.Unix(0, 0), Until: march.AddDate(200, 0, 0)}
}

var roomy = Limits{Keep: 3 * day, MaxSize: 1 << 30}

func TestFormat1Opens(t *testing.T) {
	var got []string
	_, err := Open("testdata/v1", roomy).Scan(t.Context(), everything(), func(r Reading) error {
		got = append(got, fmt.Sprint(r.Time.Format(time.TimeOnly), " ", r.Series, " ", r.Value))
		return nil
	})
	if want := []string{"00:00:00 air.celsius 21.5", "00:00:05 fan 1", "00:00:10 air.celsius 21.6"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestReadingsAreWrittenOnlyInBatchesAndFoundMeanwhile(t *testing.T) {
	c := newClocked(t, roomy)
	for i := range 100 {
		c.time = march.Add(day + time.Duration(i-50)*time.Second)
		c.must(c.Add("a", float64(i)))
	}
	before, _ := c.values()
	if _, err := os.Stat(c.dir); err == nil || len(before) != 100 {
		t.Fatalf("found %d readings, and the folder: %v", len(before), err)
	}
	c.must(c.Close())
	c.want(before...)
	for _, date := range []time.Time{march, march.Add(day)} {
		if text, _ := os.ReadFile(c.path(date)); strings.Count(string(text), "\n") != 1 {
			t.Errorf("%v holds %s", date, text)
		}
	}
}

func TestOldDaysGoButNotForOneWrongDate(t *testing.T) {
	c := newClocked(t, roomy)
	for i := range 6 {
		c.write(day, float64(i))
	}
	c.write(time.Minute, 6)
	c.want(2, 3, 4, 5, 6)
	c.write(100*365*day, 99)
	c.write(time.Minute, 99)
	c.want(4, 5, 6, 99, 99)
}

func TestMaxSizeCostsTheOldestDaysAndThenSaysSo(t *testing.T) {
	c := newClocked(t, Limits{Keep: 30 * day, MaxSize: 80})
	for i := range 4 {
		c.write(day, float64(i))
	}
	c.want(2, 3)
	c.write(time.Second, 4)
	c.must(c.Add("a", 5))
	if err := c.Flush(); err == nil || !strings.Contains(err.Error(), "max_size") {
		t.Errorf("got %v", err)
	}
	c.want(3, 4, 5)

	// The day that was full does not hold up the next.
	c.time = c.time.Add(day)
	c.must(c.Add("a", 6))
	if err := c.Flush(); err == nil || !strings.Contains(err.Error(), "of 2026-03-05 are lost") {
		t.Errorf("got %v", err)
	}
	c.write(time.Second, 7)
	c.want(6, 7)
}

func TestAPowerCutCostsOneBatch(t *testing.T) {
	for _, remains := range []string{`{"a":{"t":[17723`, "\x00\x00\x00\x00"} {
		c := newClocked(t, roomy)
		c.write(0, 1)
		whole, _ := os.ReadFile(c.path(march))
		c.must(os.WriteFile(c.path(march), append(whole, remains...), 0o600))
		c.write(time.Second, 2)
		if got, damaged := c.values(); !slices.Equal(got, []float64{1, 2}) || damaged != 1 {
			t.Errorf("got %v and %d damaged", got, damaged)
		}
	}
}

func TestReadingsWaitForTheDiskUpToALimit(t *testing.T) {
	c := newClocked(t, roomy)
	c.must(os.WriteFile(c.dir, nil, 0o600))
	var err error
	for range maxPending + 1 {
		err = c.Add("a", 1)
	}
	if err == nil || !strings.Contains(err.Error(), "is lost") || c.Flush() == nil {
		t.Fatalf("got %v", err)
	}
	c.must(os.Remove(c.dir))
	c.must(c.Flush())
	if got, _ := c.values(); len(got) != maxPending || len(c.pending) != 0 {
		t.Errorf("%d readings were kept", len(got))
	}
}

func TestNothingIsWrittenBeforeTheClockIsSet(t *testing.T) {
	c := newClocked(t, roomy)
	c.time = time.Unix(30, 0)
	c.write(0, 1)
	if files, _ := c.days(); len(files) != 0 {
		t.Errorf("wrote %v", files)
	}
	c.must(c.Close())
	c.want(1)
}

func TestSeriesAreBounded(t *testing.T) {
	c := newClocked(t, roomy)
	if c.Add(strings.Repeat("x", maxNameBytes+1), 0) == nil {
		t.Error("took a long name")
	}
	for i := range maxSeries {
		c.must(c.Add(fmt.Sprint(i), 0))
	}
	if c.must(c.Add("0", 0)); c.Add("more", 0) == nil {
		t.Error("took one series too many")
	}
}

func TestABatchComesBackAsItWas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at, names := march, rapid.SampledFrom([]string{"a", "b.c", "\"\n温度"})
		var want []Reading
		for range rapid.IntRange(0, 30).Draw(t, "n") {
			at = at.Add(time.Duration(rapid.IntRange(1, 1e6).Draw(t, "step")) * time.Millisecond)
			want = append(want, Reading{names.Draw(t, "name"), at, rapid.Float64().Draw(t, "value")})
		}
		line, _ := encodeBatch(want)
		got, err := decodeBatch(line, everything().Series)
		if err != nil || !slices.EqualFunc(got, want, func(a, b Reading) bool { return a.Series == b.Series && a.Time.Equal(b.Time) && a.Value == b.Value }) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func FuzzDecodeBatch(f *testing.F) {
	f.Add([]byte(`{"a":{"t":[1772323200000,10],"v":[1,2]}}`))
	f.Add([]byte(`{"a":{"t":[1,2],"v":[1]},"b":null}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		readings, err := decodeBatch(line, everything().Series)
		if err != nil && len(readings) > 0 || len(readings) > len(line) {
			t.Fatalf("%d readings, %v", len(readings), err)
		}
	})
}
