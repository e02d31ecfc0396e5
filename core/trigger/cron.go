package trigger

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

const (
	cronFields = 5
	everyHour  = 1<<24 - 1
	// horizon is how many years ahead a match is sought: 29 February can be 8 away.
	horizon = 9
)

// timetable is a parsed cron line in a zone.
type timetable struct {
	// every is the period of "@every". Otherwise fields is set.
	every time.Duration
	// fields matches clock readings, which are held as UTC times so that the
	// parser's own stepping never meets a change of offset.
	fields *cron.SpecSchedule
	zone   *time.Location
	// hourly lines run in every hour, so they lose nothing when one is skipped.
	hourly bool
	// paced lines name a rhythm and not a time of day, and go on in a repeated hour.
	paced bool
}

func parseCron(line string, zone *time.Location) (*timetable, error) {
	words := strings.Fields(line)
	switch {
	case len(words) == 2 && words[0] == "@every":
		every, err := time.ParseDuration(words[1])
		if err != nil || every < time.Second || every%time.Second != 0 {
			return nil, fmt.Errorf("@every needs whole seconds, such as 30s, 10m or 1h30m, and not %q", words[1])
		}
		return &timetable{every: every, zone: zone, paced: true}, nil
	case strings.Contains(line, "TZ="):
		return nil, errors.New("give the zone with the key timezone, and not in the cron line")
	case len(words) == cronFields:
		words[cronFields-1] = sundayAsZero(words[cronFields-1])
	case len(words) == 0 || words[0][0] != '@':
		return nil, fmt.Errorf("a cron line has 5 fields (minute, hour, day, month, weekday), and %q has %d", line, len(words))
	}
	parsed, err := cron.ParseStandard(strings.Join(words, " "))
	fields, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, cronError(words, err)
	}
	fields.Location = time.UTC
	t := &timetable{fields: fields, zone: zone, hourly: fields.Hour&everyHour == everyHour}
	t.paced = t.hourly || strings.ContainsAny(words[0], "*/")
	if t.match(time.Unix(0, 0), 0).IsZero() {
		return nil, fmt.Errorf("%q never fires: no date and time fits it", line)
	}
	return t, nil
}

// sundayAsZero rewrites the weekday 7, which crontab takes and the parser does not.
func sundayAsZero(field string) string {
	days := strings.Split(field, ",")
	for i, day := range days {
		if day == "7" || day == "7-7" {
			days[i] = "0"
		} else if from, ok := strings.CutSuffix(day, "-7"); ok {
			days[i] = from + "-6,0"
		}
	}
	return strings.Join(days, ",")
}

// cronError names the field that the parser refused.
func cronError(words []string, err error) error {
	if words[0][0] == '@' {
		return fmt.Errorf("unknown schedule %q: use @hourly, @daily, @weekly, @monthly, @yearly or @every 10m", strings.Join(words, " "))
	}
	for i, field := range [cronFields]string{
		"minute (0-59)", "hour (0-23)", "day (1-31)", "month (1-12 or jan-dec)", "weekday (0-7 or sun-sat)",
	} {
		alone := [cronFields]string{"*", "*", "*", "*", "*"}
		alone[i] = words[i]
		if _, err := cron.ParseStandard(strings.Join(alone[:], " ")); err != nil {
			return fmt.Errorf("%q is not a valid %s: write *, a value, a range a-b, a step */n, or a list of those", words[i], field)
		}
	}
	return err
}

// next returns the first due time later than after, or zero if there is none. It
// walks the spans in which the zone's offset is constant.
func (t *timetable) next(after time.Time) time.Time {
	if t.every > 0 {
		return after.Truncate(t.every).Add(t.every).In(t.zone)
	}
	for from := after.Truncate(time.Second).Add(time.Second); ; {
		offset := t.offset(from)
		start, end := from.In(t.zone).ZoneBounds()
		if !end.IsZero() && !end.After(from) {
			end = from.Add(time.Hour) // ZoneBounds ends a leap year a day early.
		}
		if !t.paced && !start.IsZero() {
			if repeated := start.Add(t.offset(start.Add(-time.Second)) - offset); from.Before(repeated) {
				from = repeated
				continue
			}
		}
		due := t.match(from, offset)
		switch {
		case due.IsZero() || end.IsZero() || due.Before(end):
			return due.In(t.zone)
		case !t.hourly && due.Before(end.Add(t.offset(end)-offset)):
			return end.In(t.zone) // The clock skips the reading that was due.
		}
		from = end
	}
}

// match returns the first moment, from the given one on, at which a clock with a
// constant offset fits the fields.
func (t *timetable) match(from time.Time, offset time.Duration) time.Time {
	reading := from.UTC().Add(offset - time.Second)
	// The parser gives up after five years.
	for years := 0; years < horizon; years += 4 {
		if due := t.fields.Next(reading.AddDate(years, 0, 0)); !due.IsZero() {
			return due.Add(-offset)
		}
	}
	return time.Time{}
}

// period returns the beat of a paced line at one of its due times.
func (t *timetable) period(due time.Time) time.Duration {
	if t.every > 0 {
		return t.every
	}
	return min(t.next(due).Sub(due), time.Hour)
}

func (t *timetable) offset(at time.Time) time.Duration {
	_, seconds := at.In(t.zone).Zone()
	return time.Duration(seconds) * time.Second
}
