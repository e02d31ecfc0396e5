package android

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"agentkit/bridges/android/link"
	"agentkit/bridges/android/simphone"
	"agentkit/bridges/uitree"
)

func causeOf(err error) uitree.Cause {
	if refusal, ok := errors.AsType[*uitree.Refusal](err); ok {
		return refusal.Cause
	}
	return 0
}

// answering returns a simulated phone on which some programs, named by how their lines begin, print a fixed text.
func answering(t *testing.T, answers map[string]string) *Phone {
	phone := simphone.New(simphone.Options{})
	t.Cleanup(func() { _ = phone.Close() })
	phone.Intercept(func(c *simphone.Call, run func() int) int {
		for start, answer := range answers {
			if strings.HasPrefix(strings.Join(c.Argv, " "), start) {
				return c.Say("%s", answer)
			}
		}
		return run()
	})
	return New(phone)
}

func TestNames(t *testing.T) {
	for name, want := range map[string]string{
		"a.b": "a.b", "android": "android", "a_1.B/.Main$Inner": "a_1.B", "a.b/c.主页": "a.b",
		"": "", "a": "", "a..b": "", "a.1": "", "-a.b": "", "a.b/": "", "a.b/c d": "", "a.b/c/d": "", "a.b;id": "", "a.b\n": "",
	} {
		if got := PackageOf(name); got != want {
			t.Errorf("%q gives %q", name, got)
		}
	}
}

func TestPlainLinks(t *testing.T) {
	for cause, links := range map[uitree.Cause][]string{
		0:                {"https://example.com/a?b='c'#d", "geo:0,0?q=北京", "my-app.v2://x", "tel:+4712345678", "mailto:a@example.com"},
		uitree.Malformed: {"", "example.com", "-d:x", " intent:a", "https:", "https://a b", "https://a\nb", "https://\xff", "a:" + strings.Repeat("b", maxLink)},
		uitree.Forbidden: {"intent://a#Intent;end", "InTeNt:a", "android-app://a.b", "file:///sdcard/a", "content://sms", "javascript:a", "data:,a", "package:a.b", "tel:*%2306%23", "tel:%2A1"},
	} {
		for _, address := range links {
			if _, err := checkLink(address); causeOf(err) != cause {
				t.Errorf("%.40q: got %v", address, err)
			}
		}
	}
}

func TestToolsThatFailWithStatusZero(t *testing.T) {
	for text, fails := range map[string]bool{
		"Starting: Intent { dat=x:Error: }": false,
		"Starting: Intent { }\nWarning: Activity not started, its current task has been brought to the front": false,
		"Events injected: 1\n## Network stats: elapsed time=9ms":                                              false,
		"Error type 3\r\nError: Activity class {a.b/a.b.C} does not exist.":                                   true,
		"Starting: Intent { }\njava.lang.SecurityException: Permission Denial: not exported":                  true,
		"Security exception: Permission Denial":                                                               true,
		"** No activities found to run, monkey aborted.":                                                      true,
	} {
		if err := verdict("start", link.Output{Stdout: []byte(text)}); (causeOf(err) == uitree.Declined) != fails {
			t.Errorf("%q: got %v", text, err)
		}
	}
	if err := verdict("start", link.Output{Status: 137}); err == nil || causeOf(err) != 0 {
		t.Errorf("a tool that was killed may have acted, but got %v", err)
	}
}

func TestASystemThatIsDown(t *testing.T) {
	const mayHaveActed = 0
	for text, want := range map[string]uitree.Cause{
		"cmd: Failure calling service package: Broken pipe (32)":                                                 mayHaveActed,
		"android.os.DeadObjectException\n\tat android.os.BinderProxy.transactNative":                             mayHaveActed,
		"cmd: Can't find service: package":                                                                       uitree.Unavailable,
		"Error: device is still booting.":                                                                        uitree.Unavailable,
		"Error: Could not access the Package Manager.  Is the system running?":                                   uitree.Unavailable,
		"Error type 2\nandroid.util.AndroidException: Can't connect to activity manager; is the system running?": uitree.Unavailable,
	} {
		if err := succeeded("install", link.Output{Stdout: []byte(text)}); err == nil || causeOf(err) != want {
			t.Errorf("%q: got cause %d: %v", text, causeOf(err), err)
		}
	}
}

func TestOpeners(t *testing.T) {
	const two = "2 activities found:\n  Activity #0:\n    priority=0 isDefault=true\n    b.b/.Main\n  Activity #1:\n    priority=0\n    a.a/.Main"
	for best, want := range map[string]string{"b.b/.Main": "[b.b]", "android/com.android.internal.app.ResolverActivity": "[a.a b.b]"} {
		phone := answering(t, map[string]string{"cmd package query": two, "cmd package resolve": "priority=0\n" + best})
		if got, known, err := phone.Openers(t.Context(), "https://example.com"); fmt.Sprint(got) != want || !known || err != nil {
			t.Errorf("with %s: got %v, %t, %v", best, got, known, err)
		}
	}
}

func TestAPhoneThatIsStillStarting(t *testing.T) {
	phone := answering(t, map[string]string{"cmd": "cmd: Can't find service: package", "pm": "Error: Could not access the Package Manager."})
	for _, err := range []error{phone.Launch(t.Context(), "sim.notes"), phone.Stop(t.Context(), "sim.notes")} {
		if causeOf(err) != uitree.Unavailable {
			t.Errorf("got %v", err)
		}
	}
}

func TestAProfileThatIsClosedToTheShell(t *testing.T) {
	phone := simphone.New(simphone.Options{})
	t.Cleanup(func() { _ = phone.Close() })
	phone.Intercept(func(c *simphone.Call, run func() int) int {
		switch line := strings.Join(c.Argv, " "); {
		case line == "pm list packages --user current":
			return c.Say("package:android\npackage:sim.notes")
		case strings.HasPrefix(line, "pm list"):
			return c.Fail(255, "Exception occurred while executing 'list':\njava.lang.SecurityException: Shell does not have permission to access user 150")
		}
		return run()
	})
	if err := New(phone).Stop(t.Context(), "sim.notes"); err != nil {
		t.Error(err)
	}
}

func TestTheLogGoesByThePhonesClock(t *testing.T) {
	phone := answering(t, map[string]string{
		"date":   "2027-01-01T00:00:30+0800",
		"logcat": "12-31 23:59:29.999 1 1 I A: old\n12-31 23:59:30.000 1 1 I A: new\n01-01 00:00:30.500 1 1 I A: newest",
	})
	lines, _, err := phone.Logcat(t.Context(), LogQuery{Since: time.Minute})
	if err != nil || len(lines) != 2 || lines[0].Time.UTC().Format(time.DateTime) != "2026-12-31 15:59:30" {
		t.Errorf("got %v, %v", lines, err)
	}
}

func TestALogTooLongToSearch(t *testing.T) {
	phone := answering(t, map[string]string{
		"date":   "2027-01-01T12:00:00+0000",
		"logcat": strings.Repeat("01-01 10:00:00.000 1 1 I A: a\n", maxLogLines),
	})
	for since, want := range map[time.Duration]bool{time.Hour: false, 3 * time.Hour: true} {
		if _, cut, err := phone.Logcat(t.Context(), LogQuery{Since: since}); cut != want || err != nil {
			t.Errorf("since %s: got %t, %v", since, cut, err)
		}
	}
}
