package report

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentkit/core/journal"
)

func verdicts(t testing.TB, machines []journal.Machine, arguments ...string) string {
	t.Helper()
	expected, err := ParseExpectations(arguments)
	if err != nil {
		return err.Error()
	}
	return strings.Join(each(CheckBuilds(expected, machines, "before"), func(c journal.BuildCheck) string { return c.Machine + ":" + c.Verdict }), " ")
}

func TestExpectations(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("v=2", []byte("binary"), 0o600))
	hub, pi := machine("local", "aa"), machine("pi", "bb")
	hub.Commit, pi.Commit, pi.Dirty, pi.SHA256 = "c0ffee123456", "c0ffee123456", true, fmt.Sprintf("%x", sha256.Sum256([]byte("binary")))
	machines := []journal.Machine{hub, pi, {Name: "lost", Error: "unreachable"}, {Name: "blind"}}
	for arguments, want := range map[string]string{
		"pi=v=2":                          "pi:pass",
		"v=2":                             "local:fail pi:pass lost:inconclusive blind:inconclusive",
		"v=2 local=AAAAAAA":               "local:pass pi:pass lost:inconclusive blind:inconclusive",
		"local=c0ffee1 pi=c0ffee1":        "local:pass pi:fail",
		"local=c0ffee1.dirty":             "local:fail",
		"pi=0.1.0+c0ffee123456.dirty":     "pi:pass",
		"pi=" + pi.SHA256:                 "pi:pass",
		"pi=" + pi.SHA256[1:]:             "pi:fail",
		"gone=aaaaaaa":                    "gone:inconclusive",
		"c0ffee":                          `"c0ffee" has 6 digits`,
		pi.SHA256 + "0":                   "has 65 digits",
		"pi=main":                         `"main" is no file, SHA-256 or commit`,
		"pi=":                             `"" is no file`,
		"":                                `"" is no file`,
		".":                               "is not a plain file",
		"aaaaaaa bbbbbbb":                 "a second build for every machine",
		"pi=aaaaaaa local=v=2 pi=1234567": "a second build for pi",
	} {
		if got := verdicts(t, machines, strings.Split(arguments, " ")...); got != want && (strings.Contains(want, ":") || !strings.Contains(got, want)) {
			t.Errorf("%q: got %q, want %q", arguments, got, want)
		}
	}
	verdict, reason := Judge([]journal.BuildCheck{{Verdict: journal.Inconclusive}, {Machine: "pi", When: "after", Expected: "x", Actual: "y", Verdict: journal.Fail}})
	equal(t, verdict+": "+reason, `fail: after the run, machine "pi" should have x, and has y`)
}

func TestOnlyTheStartOfADigestMatchesIt(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		m := machine("pi", "")
		m.SHA256 = rapid.StringMatching(`[0-9a-f]{64}`).Draw(r, "digest")
		start := []byte(m.SHA256[:rapid.IntRange(leastDigits, mostDigits).Draw(r, "length")])
		right := verdicts(t, []journal.Machine{m}, "pi="+strings.ToUpper(string(start)))
		at := rapid.IntRange(0, len(start)-1).Draw(r, "at")
		start[at] = "01"[strings.Count(string(start[at]), "0")]
		if wrong := verdicts(t, []journal.Machine{m}, string(start)); right != "pi:pass" || wrong != "pi:fail" {
			r.Fatalf("got %s and %s", right, wrong)
		}
	})
}

func FuzzNoOtherTextMatchesABuild(f *testing.F) {
	for _, seed := range []string{"pi=aaaaaaa", "=", "+.dirty", "pi=+"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, argument string) {
		if strings.ContainsAny(argument, `/\`) {
			t.Skip("it could name any file of this machine")
		}
		got := verdicts(t, []journal.Machine{machine("pi", "aa")}, argument)
		if got == "" || got == "pi:pass" && !strings.Contains(strings.ToLower(argument), "aaaaaaa") {
			t.Errorf("%q gives %q", argument, got)
		}
	})
}
