package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"strings"
	"unicode"

	"agentkit/core/journal"
)

// The elements keep to what Jenkins's schema, junit-10.xsd, allows.
type (
	junitSuites struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suite junitSuite `xml:"testsuite"`
	}
	junitCounts struct {
		Name     string `xml:"name,attr"`
		Tests    int    `xml:"tests,attr"`
		Failures int    `xml:"failures,attr"`
		Errors   int    `xml:"errors,attr"`
		Time     string `xml:"time,attr"`
	}
	junitSuite struct {
		junitCounts
		Skipped    int             `xml:"skipped,attr"`
		Timestamp  string          `xml:"timestamp,attr"`
		Properties []junitProperty `xml:"properties>property"`
		Cases      []junitCase     `xml:"testcase"`
	}
	junitProperty struct {
		Name  string `xml:"name,attr"`
		Value string `xml:"value,attr"`
	}
	junitCase struct {
		Name    string      `xml:"name,attr"`
		Class   string      `xml:"classname,attr"`
		Time    string      `xml:"time,attr"`
		Failure *junitFault `xml:"failure"`
		Error   *junitFault `xml:"error"`
		Skipped *junitFault `xml:"skipped"`
		Out     *junitText  `xml:"system-out"`
	}
	junitFault struct {
		Type    string `xml:"type,attr"`
		Message string `xml:"message,attr"`
		junitText
	}
	junitText struct {
		Text string `xml:",chardata"`
	}
)

// JUnit returns the report as a suite with a case for each assertion, and one for the verdict.
// What is neither a pass nor a failure is an error, since a case that is skipped leaves a build green.
func (r *Report) JUnit() ([]byte, error) {
	class := legible(strings.TrimPrefix(r.Flow+"."+r.Skill, "."))
	suite := junitSuite{Timestamp: r.Start.UTC().Format("2006-01-02T15:04:05"), Properties: r.properties()}
	suite.Name, suite.Time = class, seconds(r.DurationMS)
	named := map[string]int{}
	add := func(name string, ms float64, outcome, message, detail string) *junitCase {
		// Consumers merge or drop cases of one name.
		name = legible(name)
		if named[name]++; named[name] > 1 {
			name += fmt.Sprintf(" #%d", named[name])
		}
		return suite.add(junitCase{Name: name, Class: class, Time: seconds(ms)}, outcome, message, detail)
	}
	rest := r.DurationMS // consumers add the cases up
	for _, a := range r.Assertions {
		outcome, message := a.Outcome, cmp.Or(a.Message, fmt.Sprintf("expected %s, got %s", a.Expected, a.Actual))
		if a.Tolerated {
			outcome, message = journal.Skipped, fmt.Sprintf("%s, which the skill allowed for: %s", a.Outcome, message)
		}
		add(a.title(), a.DurationMS, outcome, message, fmt.Sprintf("id: %s\nexpected: %s\nactual: %s\n", a.ID, a.Expected, a.Actual))
		rest -= a.DurationMS
	}
	add("verdict", max(rest, 0), r.Verdict, r.Reason, r.Reason).Out = &junitText{legible(r.account())}
	if r.Error != "" {
		add("flow", 0, "error", r.Error, r.Error)
	}
	text, err := xml.MarshalIndent(junitSuites{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	return []byte(xml.Header + string(text) + "\n"), err
}

// title stays the same from run to run, since consumers keep a case's history by it.
func (a Assertion) title() string {
	if a.Kind == kindCriterion {
		return strings.TrimSuffix(a.Step+": "+clip(a.Description, shownValue), ": ")
	}
	return a.Kind + ": " + a.Step
}

func (s *junitSuite) add(c junitCase, outcome, message, detail string) *junitCase {
	fault := &junitFault{Type: legible(outcome), Message: legible(message), junitText: junitText{legible(detail)}}
	switch s.Tests++; outcome {
	case journal.Pass:
	case journal.Fail:
		c.Failure = fault
		s.Failures++
	case journal.Skipped:
		c.Skipped = fault
		s.Skipped++
	default:
		c.Error = fault
		s.Errors++
	}
	s.Cases = append(s.Cases, c)
	return &s.Cases[len(s.Cases)-1]
}

func (r *Report) properties() (all []junitProperty) {
	add := func(name, value string) { all = append(all, junitProperty{legible(name), legible(value)}) }
	add(formatProperty, fmt.Sprint(Format))
	add("run", r.Run)
	add("verdict", r.Verdict)
	if r.Environment == nil {
		return all
	}
	builds := func(when string, s journal.Snapshot) {
		for _, m := range s.Machines {
			add("build."+when+"."+m.Name, describeBuild(m))
			add("sha256."+when+"."+m.Name, m.SHA256)
		}
	}
	if builds("before", r.Environment.Before); r.Environment.After != nil {
		builds("after", *r.Environment.After)
	}
	return all
}

const formatProperty = "agentkit.format"

// account lays out what has no case of its own, each part under its heading.
func (r *Report) account() string {
	var text strings.Builder
	heading := func(n int, title string) {
		if n > 0 {
			text.WriteString("\n" + title + "\n")
		}
	}
	// No text can pose as a heading or as another line.
	line := func(format string, args ...any) {
		text.WriteString("  " + strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(fmt.Sprintf(format, args...)) + "\n")
	}
	heading(len(r.Limits), "Limits")
	for _, l := range r.Limits {
		line("%s %s: %s", l.ID, l.Kind, l.Text)
	}
	heading(len(r.Observations), "Observations")
	for _, c := range r.Observations {
		result := cmp.Or(string(c.Output), c.OutputStart)
		if c.Error != nil {
			result = c.Error.Class + ": " + c.Error.Message
		}
		line("%s %s: %s %s -> %s %s", c.ID, c.Step, c.Action, clip(string(c.Input), briefedValue), c.Outcome, clip(result, briefedValue))
	}
	if a := r.Analysis; a != nil {
		heading(1, "A model's hypotheses, which are not evidence")
		line("%d kept, %d dropped. %s", len(r.Hypotheses), a.Dropped, a.Error)
	}
	for _, h := range r.Hypotheses {
		line("%s [%s]", h.Text, strings.Join(h.Evidence, ", "))
	}
	heading(len(r.Suggestions), "Suggestions")
	for _, s := range r.Suggestions {
		line("By a %s: %s [%s]", s.By, s.Text, strings.Join(s.Evidence, ", "))
	}
	return text.String()
}

func seconds(ms float64) string { return fmt.Sprintf("%.3f", ms/1000) }

// legible writes out the characters that XML 1.0 cannot hold in any form, and those that would steer a terminal.
func legible(text string) string {
	var out strings.Builder
	for _, r := range text { // which gives U+FFFD for a byte that is not UTF-8
		if r == 0xFFFE || r == 0xFFFF || unicode.In(r, unicode.Cc, unicode.Bidi_Control) && r != '\n' && r != '\t' {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
