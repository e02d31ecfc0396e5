// Package ffmpeg finds the program ffmpeg, and reads what it prints.
package ffmpeg

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"agentkit/internal/process"
)

var (
	speaker  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\[[^]]* @ \w+\] *)+`) })
	progress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\w+)=\s*(\S*)$`) })
)

// Find returns the program's path, or an error that says how to install it.
func Find() (string, error) { return process.Find("ffmpeg", "ffmpeg") }

// Environ is the environment for it and its like. They then complain in English, and
// write no report, which would hold their arguments.
func Environ() []string {
	return slices.DeleteFunc(append(os.Environ(), "LANGUAGE=en"), func(v string) bool { return strings.HasPrefix(v, "FFREPORT=") })
}

// Plain returns a line of its log without the part's name and address in front.
func Plain(line string) string { return speaker().ReplaceAllString(line, "") }

// Progress reads a line that the option -progress may have caused. Only one of each report
// says how much is done, and the others give 0.
func Progress(line string) (done time.Duration, ok bool) {
	match := progress().FindStringSubmatch(line)
	if match == nil || match[1] != "out_time_ms" {
		return 0, match != nil
	}
	micros, _ := strconv.ParseInt(match[2], 10, 64) // despite its name
	return time.Duration(max(micros, 0)) * time.Microsecond, true
}
