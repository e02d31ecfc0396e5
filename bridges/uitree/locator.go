package uitree

import (
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
)

const (
	maxWithin       = 8
	maxLocatorBytes = 4096
	maxRegexBytes   = 512
	// maxRegexSteps bounds the compiled size, which a short x{1000} makes large.
	maxRegexSteps = 1000
)

// Locator describes elements. All that it gives must hold.
//
// Name, Text, Has and Contains ignore case and spacing. Where one match lies inside
// another, Text, Has, Contains and Regex keep the inner. Without a Role, a Name that
// a control has finds only controls.
type Locator struct {
	Role     string   `json:"role,omitempty" doc:"Such as button, link, textbox, checkbox, heading or row"`
	Name     string   `json:"name,omitempty" doc:"The whole name, or the text of an element with no name"`
	Text     string   `json:"text,omitempty" doc:"The whole visible text"`
	Contains string   `json:"contains,omitempty" doc:"Part of the name or the text"`
	Regex    string   `json:"regex,omitempty" doc:"An RE2 pattern for the name or the text"`
	Has      string   `json:"has,omitempty" doc:"The whole name or text of something inside the row, item or card"`
	ID       string   `json:"id,omitempty" doc:"The HTML id, test id or resource id"`
	CSS      string   `json:"css,omitempty" doc:"A CSS selector, on the web"`
	Within   *Locator `json:"within,omitempty" doc:"A locator of what the element is inside"`
	Nth      *int     `json:"nth,omitempty" doc:"Which match, from 0; -1 is the last"`
}

// Query returns the elements that a CSS selector matches.
type Query func(css string) ([]ID, error)

func (l Locator) parts() [8][2]string {
	return [...][2]string{
		{"role", l.Role}, {"name", l.Name}, {"text", l.Text}, {"contains", l.Contains},
		{"regex", l.Regex}, {"has", l.Has}, {"id", l.ID}, {"css", l.CSS},
	}
}

// String returns the locator as one line of YAML, with long texts cut.
func (l Locator) String() string { return l.format(maxWithin) }

func (l Locator) format(levels int) string {
	var parts []string
	for _, part := range l.parts() {
		if key, text := part[0], part[1]; key == "role" && roles().meant[text] != nil {
			parts = append(parts, "role: "+text)
		} else if text != "" {
			parts = append(parts, key+": "+brief(text))
		}
	}
	if l.Within != nil && levels > 0 {
		parts = append(parts, "within: "+l.Within.format(levels-1))
	}
	if l.Nth != nil {
		parts = append(parts, "nth: "+strconv.Itoa(*l.Nth))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// Check returns a [Malformed] refusal if the locator makes no sense on any screen.
func (l Locator) Check() error {
	_, err := l.compile(0)
	return err
}

// matcher is a locator that has been checked, with its texts folded.
type matcher struct {
	roles                     *roleSet
	name, text, contains, has string
	regex                     *regexp.Regexp
	id, css                   string
	within                    *matcher
	nth                       *int
}

func (l Locator) compile(level int) (m *matcher, err error) {
	if l == (Locator{Nth: l.Nth}) {
		return nil, Refuse(Malformed, "the locator is empty: give a role, name, text, contains, regex, has, id or css")
	}
	for _, part := range l.parts() {
		if len(part[1]) > maxLocatorBytes {
			return nil, Refuse(Malformed, "%s is longer than %d bytes: give a part of it as contains", part[0], maxLocatorBytes)
		}
	}
	m = &matcher{name: fold(l.Name), text: fold(l.Text), contains: fold(l.Contains), has: fold(l.Has), id: l.ID, css: l.CSS, nth: l.Nth}
	for _, part := range [...][3]string{{"name", l.Name, m.name}, {"text", l.Text, m.text}, {"contains", l.Contains, m.contains}, {"has", l.Has, m.has}} {
		if part[1] != "" && part[2] == "" {
			return nil, Refuse(Malformed, "%s is blank: give some text, or leave it out", part[0])
		}
	}
	if l.Role != "" {
		if m.roles, err = rolesMeant(l.Role); err != nil {
			return nil, err
		}
	}
	if l.Regex != "" {
		if m.regex, err = compileRegex(l.Regex); err != nil {
			return nil, err
		}
	}
	if l.Within != nil {
		if level == maxWithin {
			return nil, Refuse(Malformed, "within is nested more than %d deep", maxWithin)
		}
		if m.within, err = l.Within.compile(level + 1); err != nil && level == 0 {
			err = Refuse(Malformed, "within: %v", err)
		}
	}
	return m, err
}

func compileRegex(pattern string) (*regexp.Regexp, error) {
	if len(pattern) > maxRegexBytes {
		return nil, Refuse(Malformed, "regex is longer than %d bytes", maxRegexBytes)
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, Refuse(Malformed, "regex %s is not RE2: %s", brief(pattern), strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	if program, err := syntax.Compile(parsed.Simplify()); err != nil || len(program.Inst) > maxRegexSteps {
		return nil, Refuse(Malformed, "regex %s is too complex: use smaller repeat counts", brief(pattern))
	}
	return regexp.Compile(pattern)
}
