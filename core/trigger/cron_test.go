package trigger

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func table(t rapid.TB, line, zoneName string) *timetable {
	t.Helper()
	zone, err := loadZone(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := parseCron(line, zone)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestNext(t *testing.T) {
	const layout = "2006-01-02T15:04Z07:00"
	for _, c := range []struct{ name, line, zone, times string }{
		{"a skipped time runs when the gap ends", "30 2 * * *", "Europe/Berlin",
			"2026-03-28T02:30+01:00 2026-03-29T03:00+02:00 2026-03-30T02:30+02:00"},
		{"several skipped times run once", "0,30 2,3 * * *", "Europe/Berlin",
			"2026-03-29T01:00+01:00 2026-03-29T03:00+02:00 2026-03-29T03:30+02:00"},
		{"a repeated time runs once", "30 2 * * *", "Europe/Berlin",
			"2026-10-24T02:30+02:00 2026-10-25T02:30+02:00 2026-10-26T02:30+01:00"},
		{"also when asked inside the repeated hour", "30 2 * * *", "Europe/Berlin",
			"2026-10-25T02:10+01:00 2026-10-26T02:30+01:00"},
		{"a rhythm goes through the repeated hour", "*/30 0-6 * * *", "Europe/Berlin",
			"2026-10-25T02:00+02:00 2026-10-25T02:30+02:00 2026-10-25T02:00+01:00 2026-10-25T02:30+01:00 2026-10-25T03:00+01:00"},
		{"an hourly line gains no run from the gap", "30 * * * *", "Europe/Berlin",
			"2026-03-29T01:30+01:00 2026-03-29T03:30+02:00"},
		{"midnight is skipped", "@daily", "America/Sao_Paulo",
			"2018-11-03T00:00-03:00 2018-11-04T01:00-02:00 2018-11-05T00:00-02:00"},
		{"half an hour is skipped", "15 2 * * *", "Australia/Lord_Howe",
			"2026-10-03T02:15+10:30 2026-10-04T02:30+11:00 2026-10-05T02:15+11:00"},
		{"the end of a leap year", "0 12 * * *", "America/New_York",
			"2040-12-30T12:00-05:00 2040-12-31T12:00-05:00 2041-01-01T12:00-05:00"},
		{"a leap day eight years off", "0 0 29 2 *", "Europe/Berlin", "2096-02-29T00:00+01:00 2104-02-29T00:00+01:00"},
		{"Sunday is also 7", "0 0 * * 6-7", "UTC", "2026-01-01T00:00Z 2026-01-03T00:00Z 2026-01-04T00:00Z 2026-01-10T00:00Z"},
		{"day or weekday", "0 0 6 * mon", "UTC", "2026-01-01T00:00Z 2026-01-05T00:00Z 2026-01-06T00:00Z"},
		{"a period", "@every 10m", "Europe/Berlin", "2026-10-25T02:43+02:00 2026-10-25T02:50+02:00 2026-10-25T02:00+01:00"},
	} {
		t.Run(c.name, func(t *testing.T) {
			times, line := strings.Fields(c.times), table(t, c.line, c.zone)
			at, err := time.Parse(layout, times[0])
			if err != nil {
				t.Fatal(err)
			}
			for _, want := range times[1:] {
				if at = line.next(at); at.Format(layout) != want {
					t.Fatalf("got %s, want %s", at.Format(layout), want)
				}
			}
		})
	}
}

func TestAYearInAnyZone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := rapid.SampledFrom([]string{"Europe/Dublin", "America/Santiago", "America/New_York", "Australia/Lord_Howe", "Africa/Casablanca"}).Draw(t, "zone")
		year := rapid.IntRange(2020, 2050).Draw(t, "year")
		clock := time.Date(0, 1, 1, rapid.IntRange(0, 3).Draw(t, "hour"), rapid.IntRange(0, 59).Draw(t, "minute"), 0, 0, time.UTC)
		daily := table(t, clock.Format("4 15 * * *"), zone)
		at := time.Date(year, 1, 1, 12, 0, 0, 0, daily.zone)
		for day := range 366 {
			at = daily.next(at)
			if want := time.Date(year, 1, 2+day, 0, 0, 0, 0, time.UTC); at.YearDay() != want.YearDay() {
				t.Fatalf("the run for %s is at %s", want.Format(time.DateOnly), at)
			}
		}
		_, change := at.AddDate(0, 0, -rapid.IntRange(0, 365).Draw(t, "back")).ZoneBounds()
		rhythm := table(t, "*/10 * * * *", zone)
		at = rhythm.next(change.Add(-3 * time.Hour))
		for range 36 {
			next := rhythm.next(at)
			if next.Sub(at) != 10*time.Minute {
				t.Fatalf("%s is followed by %s", at, next)
			}
			at = next
		}
	})
}
