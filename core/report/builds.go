package report

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"agentkit/core/journal"
	"agentkit/internal/suggest"
	"agentkit/internal/version"
)

const (
	// leastDigits is as short as git makes a commit, and mostDigits is a whole SHA-256.
	leastDigits, mostDigits = 7, 64
	shownDigits             = 12
	dirtySuffix             = ".dirty"
)

// Expectation says which binary a machine must run.
type Expectation struct {
	// Machine is "" for every machine that has no expectation of its own.
	Machine string `json:"machine,omitempty"`
	// Digits is the start of the binary's SHA-256 or of its commit, in lower case.
	Digits string `json:"digits"`
	// File is where Digits came from, if they are a file's.
	File string `json:"file,omitempty"`
	// Dirty accepts a build of the commit with changes that were not committed.
	Dirty bool `json:"dirty,omitempty"`
}

// ParseExpectations reads arguments of the form [MACHINE=]BUILD.
func ParseExpectations(arguments []string) (all []Expectation, err error) {
	for _, argument := range arguments {
		e, err := parseExpectation(argument)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(all, func(other Expectation) bool { return other.Machine == e.Machine }) {
			return nil, fmt.Errorf("%q is a second build for %s; give one for each, as MACHINE=BUILD", argument, cmp.Or(e.Machine, "every machine"))
		}
		all = append(all, e)
	}
	return all, nil
}

func parseExpectation(argument string) (e Expectation, err error) {
	build := argument
	if _, err := os.Stat(argument); err != nil { // a path may hold "=" too
		if machine, rest, named := strings.Cut(argument, "="); named && machine != "" {
			e.Machine, build = machine, rest
		}
	}
	// A build is also taken as `runs show` prints it, after its release and a plus sign.
	digits := strings.ToLower(build[strings.LastIndex(build, "+")+1:])
	e.Digits, e.Dirty = strings.CutSuffix(digits, dirtySuffix)
	isHex := e.Digits != "" && strings.Trim(e.Digits, "0123456789abcdef") == ""
	switch info, statErr := os.Stat(build); {
	case statErr == nil && info.Mode().IsRegular():
		e = Expectation{Machine: e.Machine, File: build}
		e.Digits, err = version.Digest(build)
	case isHex && len(e.Digits) >= leastDigits && len(e.Digits) <= mostDigits:
	case statErr == nil:
		err = fmt.Errorf("%q is not a plain file; name the agentkit binary itself", build)
	case isHex:
		err = fmt.Errorf("%q has %d digits; give from %d to %d of a SHA-256 or a commit", build, len(e.Digits), leastDigits, mostDigits)
	case errors.Is(statErr, os.ErrPermission):
		err = statErr
	default:
		err = fmt.Errorf("%q is no file, SHA-256 or commit; for a branch or a tag, give what `git rev-parse` prints", build)
	}
	return e, err
}

func (e Expectation) String() string {
	switch {
	case e.File != "":
		return fmt.Sprintf("%s (SHA-256 %.*s)", e.File, shownDigits, e.Digits)
	case e.Dirty:
		return e.Digits + dirtySuffix
	}
	return e.Digits
}

// CheckMachines refuses an expectation of a machine that the flow does not have.
func CheckMachines(expected []Expectation, machines []string) error {
	for _, e := range expected {
		if e.Machine != "" && !slices.Contains(machines, e.Machine) {
			return fmt.Errorf("the flow runs on no machine %q%s; it runs on %s", e.Machine, suggest.Hint(e.Machine, machines), strings.Join(machines, ", "))
		}
	}
	return nil
}

// CheckBuilds holds each machine to what is expected of it. when is "before" or "after".
func CheckBuilds(expected []Expectation, machines []journal.Machine, when string) (checks []journal.BuildCheck) {
	byMachine := map[string]Expectation{}
	for _, e := range expected {
		byMachine[e.Machine] = e
		if _, found := machineNamed(machines, e.Machine); !found && e.Machine != "" {
			machines = append(slices.Clip(machines), journal.Machine{Name: e.Machine, Error: "it has left the flow"})
		}
	}
	for _, m := range machines {
		if e := cmp.Or(byMachine[m.Name], byMachine[""]); e.Digits != "" {
			check := journal.BuildCheck{Machine: m.Name, When: when, Expected: e.String()}
			check.Verdict, check.Actual = e.judge(m)
			checks = append(checks, check)
		}
	}
	return checks
}

func (e Expectation) judge(m journal.Machine) (verdict, actual string) {
	actual = describeBuild(m)
	ofCommit := e.File == "" && strings.HasPrefix(m.Commit, e.Digits)
	switch {
	case m.Error != "":
		return journal.Inconclusive, actual
	case strings.HasPrefix(m.SHA256, e.Digits), ofCommit && m.Dirty == e.Dirty:
		return journal.Pass, actual
	case ofCommit && m.Dirty:
		return journal.Fail, actual + ", which has changes that are not in that commit; expect its file or its SHA-256"
	case m.SHA256 == "" && !ofCommit:
		return journal.Inconclusive, actual
	}
	return journal.Fail, actual
}

// Judge returns the worst verdict of the checks, with the reason for it.
func Judge(checks []journal.BuildCheck) (verdict, reason string) {
	for _, verdict := range []string{journal.Fail, journal.Inconclusive} {
		var faults []string
		for _, c := range checks {
			if c.Verdict == verdict {
				faults = append(faults, fmt.Sprintf("%s the run, machine %q should have %s, and has %s", c.When, c.Machine, c.Expected, c.Actual))
			}
		}
		if faults != nil {
			return verdict, strings.Join(faults, "; ")
		}
	}
	return journal.Pass, ""
}

func describeBuild(m journal.Machine) string {
	if m.Error != "" {
		return "an unknown build (" + m.Error + ")"
	}
	commit := "no commit"
	if m.Commit != "" {
		commit = fmt.Sprintf("commit %.*s", shownDigits, m.Commit)
	}
	if m.Dirty {
		commit += dirtySuffix
	}
	return fmt.Sprintf("SHA-256 %.*s (%s, %s, %s/%s)", shownDigits, cmp.Or(m.SHA256, "unknown"), m.Version, commit, m.OS, m.Arch)
}

func machineNamed(machines []journal.Machine, name string) (m journal.Machine, found bool) {
	if i := slices.IndexFunc(machines, func(m journal.Machine) bool { return m.Name == name }); i >= 0 {
		return machines[i], true
	}
	return m, false
}
