package trigger

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"agentkit/dataflow/logs"
)

// glance is the longest sleep while anything is scheduled. Timers follow the
// monotonic clock, so only a look at the wall clock shows that it has jumped.
const glance = 5 * time.Second

// maxAbsent is the most marks that are kept for skills that are not loaded.
const maxAbsent = 500

// SchedulerConfig is what a [Scheduler] needs.
type SchedulerConfig struct {
	// StateFile is written only for skills that catch up.
	StateFile string
	// Now reads the wall clock.
	Now func() time.Time
	// Fire is told that a skill is due. It must not block.
	Fire func(skill string)
	// Log takes a level of package logs. It must not block.
	Log func(level, message string)
}

// Scheduler fires schedule triggers. It is safe for concurrent use.
type Scheduler struct {
	config        SchedulerConfig
	changed       chan struct{}
	stop, stopped chan struct{}

	mu     sync.Mutex
	alarms map[string]*alarm
	loaded map[string]bool
	// saved is what the state file holds, or would if it could be written.
	saved      map[string]mark
	saveFailed bool
}

// NewScheduler returns a scheduler with nothing to do. A state file that cannot be
// read is logged, and costs only the catching up.
func NewScheduler(config SchedulerConfig) *Scheduler {
	saved, err := readMarks(config.StateFile)
	if err != nil {
		config.Log(logs.Warn, fmt.Sprintf("runs missed before this start are not caught up: %v", err))
	}
	s := &Scheduler{
		config: config, saved: saved,
		changed: make(chan struct{}, 1), stop: make(chan struct{}), stopped: make(chan struct{}),
	}
	go s.loop()
	return s
}

// Set takes the trigger of every skill that is loaded, and arms the schedules among
// them. One that is unchanged keeps its place.
func (s *Scheduler) Set(specs map[string]Spec) {
	s.mu.Lock()
	defer s.mu.Unlock()
	alarms := make(map[string]*alarm, len(specs))
	s.loaded = make(map[string]bool, len(specs))
	for skill, spec := range specs {
		if s.loaded[skill] = true; spec.Type != Schedule {
			continue
		}
		a, err := s.arm(skill, spec)
		if err != nil {
			s.config.Log(logs.Error, fmt.Sprintf("skill %q is not scheduled: %v", skill, err))
			continue
		}
		alarms[skill] = a
	}
	s.alarms = alarms
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *Scheduler) arm(skill string, spec Spec) (*alarm, error) {
	trigger := spec.String()
	if old := s.alarms[skill]; old != nil && old.mark.Trigger == trigger {
		return old, nil
	}
	zone, err := loadZone(spec.Timezone)
	if err != nil {
		return nil, err
	}
	table, err := parseCron(spec.Cron, zone)
	if err != nil {
		return nil, err
	}
	a := &alarm{table: table, catchUp: spec.CatchUp, mark: mark{Trigger: trigger}, seen: s.now(), since: time.Now()}
	if saved := s.saved[skill]; saved.Trigger == trigger {
		a.mark = saved
	}
	if a.next(a.seen).IsZero() {
		s.config.Log(logs.Warn, fmt.Sprintf("skill %q waits for the clock to be set: it says %s", skill, a.seen.Format(time.DateOnly)))
	}
	return a, nil
}

// Next returns when a skill is next due, in its zone, or zero if that is not known.
func (s *Scheduler) Next(skill string) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a := s.alarms[skill]; a != nil {
		return a.next(s.now())
	}
	return time.Time{}
}

// Close stops the scheduler. Fire is not called after it returns.
func (s *Scheduler) Close() {
	close(s.stop)
	<-s.stopped
}

// now drops the monotonic reading, which would hide a jump from every comparison.
func (s *Scheduler) now() time.Time { return s.config.Now().Round(0) }

func (s *Scheduler) loop() {
	defer close(s.stopped)
	var wake <-chan time.Time
	for {
		select {
		case <-s.stop:
			return
		case <-s.changed:
		case <-wake:
		}
		var due []string
		due, wake = s.advance()
		for _, skill := range due {
			s.config.Fire(skill)
		}
	}
}

// advance reads the clock once. It returns the skills that are due, which are
// already saved as done, and when to look again.
func (s *Scheduler) advance() (due []string, wake <-chan time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, sleep := s.now(), glance
	for _, skill := range slices.Sorted(maps.Keys(s.alarms)) {
		a := s.alarms[skill]
		if fire, skipped := a.advance(now); fire {
			due = append(due, skill)
		} else if skipped {
			s.config.Log(logs.Warn, fmt.Sprintf("skill %q missed its time, as the clock jumped or the machine slept (catch_up: true would run it)", skill))
		}
		if next := a.next(now); !next.IsZero() {
			sleep = min(sleep, next.Sub(now))
		}
	}
	if len(s.alarms) > 0 {
		wake = time.After(sleep)
	}
	s.save()
	return due, wake
}

// save writes the marks if they have changed, and logs only the first of a row of failures.
func (s *Scheduler) save() {
	marks := s.absentMarks()
	for skill, a := range s.alarms {
		if a.catchUp && !a.mark.At.IsZero() {
			marks[skill] = a.mark
		}
	}
	if maps.Equal(marks, s.saved) {
		return
	}
	err := writeMarks(s.config.StateFile, marks)
	if err != nil && !s.saveFailed {
		s.config.Log(logs.Warn, fmt.Sprintf("cannot save when skills last ran, so catch_up may miss or repeat a run after a restart: %v", err))
	}
	s.saved, s.saveFailed = marks, err != nil
}

// absentMarks returns the latest marks of the skills that are not loaded. A file
// that is broken now may be mended, and is then still owed what it missed.
func (s *Scheduler) absentMarks() map[string]mark {
	absent := slices.DeleteFunc(slices.Collect(maps.Keys(s.saved)), func(skill string) bool { return s.loaded[skill] })
	slices.SortFunc(absent, func(a, b string) int { return cmp.Or(s.saved[b].At.Compare(s.saved[a].At), cmp.Compare(a, b)) })
	marks := map[string]mark{}
	for _, skill := range absent[:min(len(absent), maxAbsent)] {
		marks[skill] = s.saved[skill]
	}
	return marks
}
