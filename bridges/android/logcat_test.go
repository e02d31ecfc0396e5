package android

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func newYear() time.Time { return time.Date(2027, 1, 1, 0, 0, 30, 0, time.FixedZone("", 8*3600)) }

func TestLogLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := LogLine{
			Time:    newYear().Add(time.Duration(rapid.Int64Range(-300*24*3600_000, 2000).Draw(t, "ms")) * time.Millisecond),
			PID:     rapid.IntRange(0, 4<<20).Draw(t, "pid"),
			Level:   levels[rapid.IntRange(0, len(levels)-1).Draw(t, "level")],
			Tag:     rapid.StringMatching(`([a-z]([a-z /]|:[a-z]){0,12}[a-z])?`).Draw(t, "tag"),
			Message: rapid.StringMatching(`[a-z: 长]{0,20}`).Draw(t, "message"),
		}
		text := fmt.Sprintf("%s %5d %5d %c %-8s: %s\r\n", want.Time.Format("01-02 15:04:05.000"), want.PID, 7, want.Level, want.Tag, want.Message)
		if got, ok := parseLogLine(text, newYear()); !ok || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("%q gives %v", text, got)
		}
	})
}

func TestWhoseLines(t *testing.T) {
	const log = `--------- beginning of main
12-31 23:00:00.000    40    40 I A: before its number was the app's
12-31 23:00:01.000     1     1 I ActivityManager: Start proc 40:org.app:sync/u0a5 for service org.app/.Sync
12-31 23:00:02.000    40    41 I A: mine 1
12-31 23:00:03.000     1     1 I ActivityManager: Start proc org.app for activity org.app/.Main: pid=50 uid=10005 gids={}
12-31 23:00:04.000    50    50 I A: mine 2
12-31 23:00:05.000     1     1 I ActivityManager: Start proc 50:org.apple/u0a6 for activity org.apple/.Main
12-31 23:00:06.000    50    50 I A: after its number was the app's
12-31 23:00:07.000    60    60 I A: mine 3
12-31 23:00:08.000    70    70 E AndroidRuntime: FATAL EXCEPTION: main
12-31 23:00:08.000    70    70 E AndroidRuntime: Process: org.app, PID: 70
12-31 23:00:08.000    70    70 E AndroidRuntime: mine 4
12-31 23:00:09.000    80    80 I A: nobody's`
	var lines []LogLine
	for text := range strings.Lines(log) {
		if line, ok := parseLogLine(text, newYear()); ok {
			lines = append(lines, line)
		}
	}
	var got []string
	for _, l := range ofApp(lines, map[int]string{40: "org.app", 60: "org.app"}, func(pkg string) bool { return pkg == "org.app" }) {
		got = append(got, l.Message)
	}
	if want := "mine 1|mine 2|mine 3|FATAL EXCEPTION: main|Process: org.app, PID: 70|mine 4"; strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
}

func FuzzLogLine(f *testing.F) {
	f.Add("02-29 23:00:01.000     1     1 I ActivityManager: Start proc 40:org.app/u0a5 for x")
	f.Fuzz(func(_ *testing.T, text string) {
		if line, ok := parseLogLine(text, newYear()); ok {
			ofApp([]LogLine{line}, map[int]string{}, IsPackage)
		}
	})
}

func TestTheLogDoesNotRepeatWhatWasTyped(t *testing.T) {
	phone := answering(t, map[string]string{"date": "2027-01-01T12:00:00+0000", "logcat": `
01-01 10:00:00.000 4 4 I adbd    : adbd service requested 'shell,v2,raw:input text 'open%ssesame''
01-01 10:00:00.000 4 4 I adbd    : in ShellService: am broadcast -a ADB_INPUT_B64 --es msg c2VzYW1l
01-01 10:00:01.000 5 5 I Input   : injectKeyEvent: KeyEvent { action=ACTION_DOWN, keyCode=KEYCODE_S }
01-01 10:00:02.000 6 6 D DroidrunKeyboardIME: Text input successful: sesame (clear=true)
01-01 10:00:02.000 6 6 D MobilerunKeyboardIME: Text input successful: sesame (clear=true)
01-01 10:00:03.000 7 7 W Input   : an app's own`})
	for contains, want := range map[string]int{"": 1, "sesa": 0} {
		if lines, _, err := phone.Logcat(t.Context(), LogQuery{Contains: contains}); len(lines) != want || err != nil {
			t.Errorf("with %q: got %v, %v", contains, lines, err)
		}
	}
}
