package trigger

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// board is a machine with one scheduled skill and a wall clock that can be set.
type board struct {
	t         *testing.T
	spec      Spec
	stateFile string
	scheduler *Scheduler
	// broken keeps the skill from loading at boot.
	broken bool

	mu          sync.Mutex
	offset      time.Duration
	fired, logs []string
}

func onBoard(t *testing.T, line string, catchUp bool, test func(*board)) {
	synctest.Test(t, func(t *testing.T) {
		b := &board{
			t: t, stateFile: filepath.Join(t.TempDir(), "state", "triggers.json"),
			spec: Spec{Type: Schedule, Cron: line, Timezone: "UTC", CatchUp: catchUp},
		}
		defer func() { b.scheduler.Close() }()
		test(b)
	})
}

func (b *board) now() time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	return time.Now().Add(b.offset).UTC()
}

func (b *board) setClock(reading string) {
	at, err := time.Parse(time.DateTime, reading)
	if err != nil {
		b.t.Fatal(err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.offset = time.Until(at)
}

func (b *board) boot(reading string) {
	if b.scheduler != nil {
		b.scheduler.Close()
	}
	b.setClock(reading)
	note := func(list *[]string, text string) {
		b.mu.Lock()
		defer b.mu.Unlock()
		*list = append(*list, text)
	}
	b.scheduler = NewScheduler(SchedulerConfig{
		StateFile: b.stateFile, Now: b.now,
		Fire: func(string) { note(&b.fired, b.now().Format(time.TimeOnly)) },
		Log:  func(_, message string) { note(&b.logs, message) },
	})
	if b.broken {
		b.scheduler.Set(nil)
	} else {
		b.scheduler.Set(map[string]Spec{"skill": b.spec})
	}
	synctest.Wait()
}

// expect lets time pass, and checks the clock's reading at each firing since the last call.
func (b *board) expect(span time.Duration, want string) {
	b.t.Helper()
	time.Sleep(span)
	synctest.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	if got := strings.Join(b.fired, " "); got != want {
		b.t.Errorf("fired at %q, want %q", got, want)
	}
	b.fired = nil
}

func (b *board) loggedOnce(text string) {
	b.t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	if strings.Count(strings.Join(b.logs, "\n"), text) != 1 {
		b.t.Errorf("want %q once in %q", text, b.logs)
	}
}

func TestFiresOnTimeAndWritesNothing(t *testing.T) {
	onBoard(t, "*/5 * * * *", false, func(b *board) {
		b.boot("2026-06-01 12:00:01")
		b.expect(11*time.Minute, "12:05:00 12:10:00")
		if next := b.scheduler.Next("skill").Format(time.TimeOnly); next != "12:15:00" {
			t.Errorf("next at %s", next)
		}
		b.scheduler.Set(nil)
		b.expect(time.Hour, "")
		if _, err := os.Stat(b.stateFile); err == nil {
			t.Error("the state file was written")
		}
	})
}

func TestClockJumpsForward(t *testing.T) {
	onBoard(t, "0 7 * * *", false, func(b *board) {
		b.boot("2026-06-01 12:00:00")
		b.setClock("2026-06-09 06:59:53")
		b.expect(time.Minute, "07:00:00")
		b.loggedOnce("missed its time")
	})
	onBoard(t, "0 7 * * *", true, func(b *board) {
		b.boot("2026-06-01 12:00:00")
		b.setClock("2026-06-09 12:00:00")
		b.expect(20*time.Hour, "12:00:05 07:00:00")
	})
}

func TestClockGoesBack(t *testing.T) {
	for _, catchUp := range []bool{false, true} {
		onBoard(t, "0 7,8 * * *", catchUp, func(b *board) {
			b.boot("2026-06-01 06:00:00")
			b.expect(3*time.Hour, "07:00:00 08:00:00")
			b.setClock("2026-06-01 06:00:00")
			b.scheduler.Set(map[string]Spec{"skill": b.spec})
			b.expect(24*time.Hour, "")
			b.expect(time.Hour, "07:00:00")
		})
		onBoard(t, "*/5 * * * *", catchUp, func(b *board) {
			b.boot("2026-06-01 11:59:00")
			b.expect(61*time.Second, "12:00:00")
			b.setClock("2026-06-01 11:59:50")
			b.expect(311*time.Second, "12:05:00")
			b.setClock("2026-06-01 09:09:00")
			b.expect(12*time.Minute, "09:15:00 09:20:00")
		})
	}
}

func TestAClockThatWasAheadSilencesNothing(t *testing.T) {
	onBoard(t, "0 7 * * *", true, func(b *board) {
		b.boot("2036-06-01 06:59:00")
		b.expect(time.Hour, "07:00:00")
		b.boot("2026-06-01 06:59:00")
		b.expect(time.Hour, "07:00:00")
		b.boot("2026-06-02 09:00:00")
		b.expect(time.Hour, "09:00:00")
	})
	onBoard(t, "0 7 * * *", true, func(b *board) {
		b.boot("2026-06-02 12:00:00")
		b.setClock("2026-06-01 06:00:00")
		b.expect(2*time.Hour, "07:00:00")
	})
}

func TestBootIn1970(t *testing.T) {
	onBoard(t, "*/5 * * * *", false, func(b *board) {
		b.boot("1970-01-01 00:00:10")
		b.expect(6*time.Minute, "00:05:00")
		b.setClock("2026-06-01 12:01:00")
		b.expect(5*time.Minute, "12:05:00")
	})
	onBoard(t, "5 0 * * *", true, func(b *board) {
		b.boot("1970-01-01 00:00:10")
		b.expect(time.Hour, "")
		b.loggedOnce("waits for the clock")
		b.setClock("2026-06-01 12:00:00")
		b.expect(time.Hour, "")

		b.boot("1970-01-01 00:00:10")
		b.expect(time.Hour, "")
		b.setClock("2026-06-03 12:00:00")
		b.expect(time.Hour, "12:00:05")
	})
	// The time was due while the clock was not yet set.
	onBoard(t, "0 7 * * *", true, func(b *board) {
		b.boot("1970-01-01 00:00:10")
		b.expect(time.Hour, "")
		b.setClock("2026-06-01 07:30:00")
		b.expect(time.Hour, "07:30:05")
	})
}

func TestCatchUpAcrossRestarts(t *testing.T) {
	onBoard(t, "0 7 * * *", true, func(b *board) {
		b.boot("2026-06-01 12:00:00")
		b.expect(time.Hour, "")
		b.boot("2026-06-05 09:00:00")
		b.expect(time.Hour, "09:00:00")
		b.boot("2026-06-05 11:00:00")
		b.expect(time.Hour, "")

		b.boot("2026-06-04 06:59:00")
		b.expect(time.Hour, "")
		b.setClock("2026-06-05 13:00:00")
		b.expect(time.Hour, "")

		b.spec.Cron = "0 8 * * *"
		b.boot("2026-06-09 12:00:00")
		b.expect(time.Hour, "")
	})
	onBoard(t, "0 7 * * *", false, func(b *board) {
		b.boot("2026-06-01 12:00:00")
		b.boot("2026-06-05 09:00:00")
		b.expect(time.Hour, "")
	})
}

func TestABadStateFileStopsNothing(t *testing.T) {
	for _, content := range []string{"", "\x00\x00", `{"version":9}`, `{"version":1,"skills":{"skill":{"at":3}}}`} {
		onBoard(t, "0 7 * * *", true, func(b *board) {
			b.stateFile = filepath.Join(t.TempDir(), "triggers.json")
			if err := os.WriteFile(b.stateFile, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			b.boot("2026-06-01 06:59:00")
			b.expect(time.Hour, "07:00:00")
			b.boot("2026-06-02 09:00:00")
			b.expect(time.Hour, "09:00:00")
			b.loggedOnce("not caught up")
		})
	}
	onBoard(t, "@hourly", true, func(b *board) {
		b.stateFile = t.TempDir()
		b.boot("2026-06-01 06:59:00")
		b.expect(2*time.Hour, "07:00:00 08:00:00")
		b.loggedOnce("cannot save")
	})
}

func TestASkillThatIsMendedCatchesUp(t *testing.T) {
	onBoard(t, "0 7 * * *", true, func(b *board) {
		b.boot("2026-06-01 12:00:00")
		b.broken = true
		b.boot("2026-06-04 09:00:00")
		b.boot("2026-06-05 09:00:00")
		b.expect(time.Hour, "")
		b.scheduler.Set(map[string]Spec{"skill": b.spec})
		b.expect(time.Hour, "10:00:00")

		// A skill that loads with another trigger starts its count again.
		b.scheduler.Set(map[string]Spec{"skill": {Type: Manual}})
		b.expect(48*time.Hour, "")
		b.scheduler.Set(map[string]Spec{"skill": b.spec})
		b.expect(time.Hour, "")
	})
}

func TestMarksOfAbsentSkillsAreBounded(t *testing.T) {
	onBoard(t, "0 7 * * *", false, func(b *board) {
		marks := map[string]mark{}
		for i := range maxAbsent + 1 {
			marks[fmt.Sprint(i)] = mark{Trigger: "gone", At: time.Now().Add(time.Duration(i) * time.Second)}
		}
		if err := writeMarks(b.stateFile, marks); err != nil {
			t.Fatal(err)
		}
		b.boot("2026-06-01 12:00:00")
		kept, err := readMarks(b.stateFile)
		if _, oldest := kept["0"]; err != nil || len(kept) != maxAbsent || oldest {
			t.Errorf("kept %d marks (the oldest: %v), %v", len(kept), oldest, err)
		}
	})
}
