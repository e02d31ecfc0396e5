package browser

import (
	"cmp"
	"fmt"
	"net/url"
	"reflect"
	"strings"
	"unicode"

	"agentkit/bridges/browser/page"
	"agentkit/bridges/uitree"
)

const (
	// maxSteps ends a recording while it still fits in a skill. Warnings count.
	maxSteps = 900
	// maxRecordedText is the most that the action type takes.
	maxRecordedText = 64 << 10
)

// Step is a call that repeats what a person did, or else a warning about what none could.
type Step struct {
	Action  string         `json:"action,omitempty" doc:"One of this node's actions; missing for a warning"`
	Params  map[string]any `json:"params,omitempty"`
	Element string         `json:"element,omitempty" doc:"The target, in words"`
	Secret  string         `json:"secret,omitempty" doc:"The name of the secret that stands for a typed password"`
	Warning string         `json:"warning,omitempty" doc:"What could not be recorded"`
}

// draft is a step that a later deed may still change or withdraw.
type draft struct {
	Step
	element uitree.ID
	// down is set on a click until its button is up, and focusing if it is on a text field.
	down, focusing bool
	// hovers come before it.
	hovers []Step
}

// script merges deeds into steps.
type script struct {
	target  func(*uitree.Tree, uitree.ID) any
	publish func([]Step)

	drafts []draft
	// count is the number published, and begun says that one was no warning.
	count int
	begun bool
	// warned is the last step's warning, which is not repeated. owed is one to give only if another step follows.
	warned, owed string
	// button is that of the latest click.
	button string
	// typedIn is the page as the latest typing found it.
	typedIn *uitree.Tree
	// secrets holds the last field that each name was given to.
	secrets map[string]uitree.ID
}

func (s *script) hear(d page.Deed) {
	switch last := s.last(); d.Kind {
	case "down", "click":
		s.click(d)
	case "up":
		last.down = last.down && last.Params["button"] == "right" // until the page shows whose menu it is
	case "undo", "drag":
		from := cmp.Or(last.Element, "the page")
		if last.down {
			s.drop()
		}
		if d.Kind == "drag" {
			s.warn("a drag from " + from + " was not recorded; add a drag step")
		}
	case "menu":
		last.down = false
	case "double":
		if n := len(s.drafts); n > 1 && last.Action == "click" && s.drafts[n-2].Action == "click" && s.drafts[n-2].element == last.element {
			s.drop()
			s.last().Params["count"] = 2
		}
	case "type":
		s.typed(d)
	case "select":
		if last.isTab() {
			s.drop()
		}
		var option any = d.Options
		if len(d.Options) == 1 {
			option = d.Options[0]
		}
		s.set(s.draft("select", d.Tree, d.Element, map[string]any{"option": option}))
	case "key":
		next := draft{Step: Step{Action: "press", Params: map[string]any{"key": d.Text}}}
		if d.Element == nil || d.Element.Role != "rootWebArea" {
			next = s.draft("press", d.Tree, d.Element, next.Params)
		}
		s.drafts = append(s.drafts, next)
	case "files":
		if last.Action == "click" {
			s.drop()
		}
		s.warn("the choice of a file was not recorded; add an upload step")
	case "chord":
		s.warn("a click with Control, Shift, Alt or Meta held was not recorded")
	case "shortcut":
		s.warn("a key that was pressed outside a field was not recorded; add a press step if it matters")
	}
}

// last returns the newest draft, or a blank one.
func (s *script) last() *draft {
	if len(s.drafts) == 0 {
		return &draft{}
	}
	return &s.drafts[len(s.drafts)-1]
}

func (s *script) drop() { s.drafts = s.drafts[:len(s.drafts)-1] }

// draft makes a step on an element, or a warning if no target would find that again.
func (s *script) draft(action string, tree *uitree.Tree, n *uitree.Node, params map[string]any) draft {
	if n == nil {
		return draft{Step: Step{Warning: fmt.Sprintf("a %s step was left out, because its element could not be seen", action)}}
	}
	what := tree.Describe(n.ID)
	if params["target"] = s.target(tree, n.ID); params["target"] == nil || n.Role == "rootWebArea" {
		return draft{Step: Step{Warning: fmt.Sprintf("a %s step on %s was left out, because nothing tells that element apart", action, what)}}
	}
	return draft{Step: Step{Action: action, Params: params, Element: what}, element: n.ID}
}

func (s *script) click(d page.Deed) {
	n := clicked(d.Tree, d.Element)
	next := draft{Step: Step{Warning: "a click on the page's background was left out"}}
	if n != nil || d.Element == nil {
		next = s.draft("click", d.Tree, n, map[string]any{})
	}
	if next.Action != "" {
		if d.Text != "left" {
			next.Params["button"] = d.Text
		}
		next.focusing = n.Actions&uitree.SetValue != 0
		for _, id := range d.Hovered {
			next.hovers = append(next.hovers, s.draft("hover", d.Tree, d.Tree.Node(id), map[string]any{}).Step)
		}
	}
	if last := s.last(); last.element != next.element && !last.isTab() {
		s.flush()
	}
	next.down, s.button = d.Kind == "down", d.Text
	s.drafts = append(s.drafts, next)
}

// clicked returns what a click on n means: the control that it is part of, else its own text, else whatever listens.
func clicked(tree *uitree.Tree, n *uitree.Node) *uitree.Node {
	for at := n; at != nil; at = tree.Parent(at.ID) {
		if at.Actions&uitree.Click == 0 {
			continue
		}
		if at.Actions&uitree.Focus == 0 && n.Name != "" { // It may listen on behalf of many items.
			return n
		}
		return at
	}
	if n != nil && n.Role != "rootWebArea" && (n.Name != "" || len(n.Children) == 0) {
		return n
	}
	return nil
}

func (d *draft) isTab() bool { return d.Params["key"] == "Tab" }

func (s *script) typed(d page.Deed) {
	if d.Element == nil { // Only the first key comes with a look, and the last may take the field away.
		d.Tree, d.Element = s.typedIn, s.typedIn.Node(d.Target)
	}
	s.typedIn = d.Tree
	if last := s.last(); d.NewLine && last.Action == "press" {
		s.drop()
	}
	// The action focuses its field by itself.
	for last := s.last(); last.isTab() || last.focusing && d.Element != nil && last.element == d.Element.ID; last = s.last() {
		s.drop()
	}
	next := s.draft("type", d.Tree, d.Element, map[string]any{"text": d.Text})
	switch {
	case next.Action == "":
	case d.Secret:
		next.Secret = s.secretFor(d.Tree, d.Element)
		next.Params["text"] = "{{secret." + next.Secret + "}}"
	case len(d.Text) > maxRecordedText || strings.ContainsFunc(d.Text, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }):
		next.Step = Step{Warning: "the text in " + next.Element + " was left out, because it has a tab or is over 64 KiB"}
	}
	s.set(next)
}

// set adds a step that gives a field its whole value, in place of the one before if that was on the same field.
func (s *script) set(next draft) {
	last := s.last()
	same := last.element == next.element || reflect.DeepEqual(last.Params["target"], next.Params["target"])
	if last.Action != next.Action || next.Action == "" || !same {
		s.flush()
		s.drafts = append(s.drafts, next)
		return
	}
	next.Params["target"], next.Element = last.Params["target"], last.Element // as it was before any typing
	*last = next
}

// secretFor names a password after its site and its field.
func (s *script) secretFor(tree *uitree.Tree, field *uitree.Node) string {
	document := field
	for document.Role != "rootWebArea" && tree.Parent(document.ID) != nil {
		document = tree.Parent(document.ID)
	}
	var site string
	if u, err := url.Parse(document.URL); err == nil {
		site = identifier(strings.TrimPrefix(u.Hostname(), "www."))
	}
	if site == "" || site[0] <= '9' {
		site = strings.TrimSuffix("SITE_"+site, "_")
	}
	base := site + "_" + cmp.Or(identifier(field.Name), identifier(field.AuthorID), "PASSWORD")
	name := base
	for n := 2; s.secrets[name] != field.ID && tree.Node(s.secrets[name]) != nil; n++ { // another field of this page has it
		name = fmt.Sprintf("%s_%d", base, n)
	}
	if s.secrets == nil {
		s.secrets = map[string]uitree.ID{}
	}
	s.secrets[name] = field.ID
	return name
}

func identifier(text string) string {
	name := strings.Join(strings.FieldsFunc(strings.ToUpper(text), func(r rune) bool { return (r < 'A' || r > 'Z') && (r < '0' || r > '9') }), "_")
	return strings.TrimSuffix(name[:min(len(name), 30)], "_")
}

// add publishes a step that has no element.
func (s *script) add(action string, params map[string]any) {
	s.drafts = append(s.drafts, draft{Step: Step{Action: action, Params: params}})
	s.flush()
}

func (s *script) warn(text string) {
	s.drafts = append(s.drafts, draft{Step: Step{Warning: text}})
	s.flush()
}

// rest is told when the person pauses, and publishes the drafts unless more may come of the last.
func (s *script) rest() {
	if last := s.last(); !last.down && !last.focusing && !last.isTab() && last.Action != "type" && last.Action != "select" {
		s.flush()
	}
}

func (s *script) flush() {
	var steps []Step
	for _, d := range s.drafts {
		if d.Action != "" && s.owed != "" {
			steps, s.owed = append(steps, Step{Warning: s.owed}), ""
		}
		if d.Action != "" || d.Warning != s.warned {
			steps = append(append(steps, d.hovers...), d.Step)
		}
		s.warned, s.begun = d.Warning, s.begun || d.Action != ""
	}
	if s.count < maxSteps && s.count+len(steps) >= maxSteps {
		steps = append(steps, Step{Warning: fmt.Sprintf("the recording ended here, at the limit of %d steps", maxSteps)})
	}
	if s.drafts, s.count = nil, s.count+len(steps); len(steps) > 0 {
		s.publish(steps)
	}
}
