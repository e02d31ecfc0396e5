package schema

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// ParseDuration reads "5s", "200ms", "1h30m", "30d" (days of 24 hours), or a plain
// number of seconds. It refuses negative durations and those that overflow.
func ParseDuration(text string) (time.Duration, error) {
	text = strings.TrimSpace(text)
	if n, ok := parseNumber(text); ok {
		return fromSeconds(toFloat(n), text)
	}
	inHours := daysAsHours(text)
	d, err := time.ParseDuration(inHours)
	switch {
	case err == nil && d < 0:
		return 0, fmt.Errorf("a duration cannot be negative, but this is %s", clip(text))
	case err == nil:
		return d, nil
	case wellFormed(inHours):
		return 0, tooLong(text)
	}
	return 0, fmt.Errorf("%q is not a duration: write it like 5s, 200ms or 1h30m", clip(text))
}

// daysAsHours rewrites a leading whole number of days for package time, which has none.
func daysAsHours(text string) string {
	count, rest, found := strings.Cut(text, "d")
	days, err := strconv.ParseUint(count, 10, 32)
	if !found || err != nil {
		return text
	}
	return strconv.FormatUint(24*days, 10) + "h" + rest
}

func fromSeconds(seconds float64, text string) (time.Duration, error) {
	nanoseconds := math.Round(seconds * 1e9)
	switch {
	case seconds < 0:
		return 0, fmt.Errorf("a duration cannot be negative, but this is %s", clip(text))
	case nanoseconds >= math.MaxInt64:
		return 0, tooLong(text)
	}
	return time.Duration(nanoseconds), nil
}

// wellFormed tells an overflow from a syntax error, which package time does not.
func wellFormed(text string) bool {
	_, err := time.ParseDuration(strings.Map(func(r rune) rune {
		if '1' <= r && r <= '9' {
			return '0'
		}
		return r
	}, text))
	return err == nil
}

func tooLong(text string) error {
	return fmt.Errorf("%s is too long: a duration can be at most 292 years", clip(text))
}

// inSeconds writes d in the one form that both protobuf JSON and Go read.
func inSeconds(d time.Duration) string {
	text := fmt.Sprintf("%d.%09d", d/time.Second, d%time.Second)
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".") + "s"
}
