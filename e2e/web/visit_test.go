package web

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"agentkit/bridges/browser/chromium/chromiumtest"
	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/browser"
)

// with is a JSON object: the parameters of an action, or a target.
type with = map[string]any

func named(role, name string) with { return with{"role": role, "name": name} }
func button(name string) with      { return named("button", name) }
func field(name string) with       { return named("textbox", name) }
func text(text string) with        { return with{"text": text} }

// element and answer are what a caller gets. They are spelt out here, and not
// imported, so that a renamed JSON field fails the tests.
type element struct {
	Ref, Role, Name, Text string
	Value                 string
	States                []string
	Locator               with
	Bounds                struct{ X, Y, Width, Height float64 }
}

type answer struct {
	element
	Changed, Truncated           bool
	Changes, Pending, Title, URL string
	Count                        int
	Elements                     []element
	Tabs                         []struct {
		ID    any
		Title string
	}
	// raw is the whole JSON.
	raw string
}

// window is a browser node that the subtests of one test use in turn.
type window struct {
	t    *testing.T
	node *nodetest.Node
}

func open(t *testing.T) *window {
	t.Helper()
	chromiumtest.Need(t)
	t.Parallel()
	return &window{t, nodetest.Start(t, browser.Kind, nodetest.Setup{Config: with{"width": 1280, "height": 720}})}
}

// visit is one page, on a site of its own.
type visit struct {
	*site
	node *nodetest.Node
}

// on runs a subtest on a fresh load of a page of testdata.
func (w *window) on(page, name string, test func(v *visit)) {
	w.t.Run(name, func(t *testing.T) {
		v := &visit{newSite(t), w.node}
		t.Cleanup(func() {
			if t.Failed() {
				seen, err := v.try("snapshot", with{"max_bytes": 3000})
				t.Logf("the page at the end (error: %v):\n%s", err, seen.Text)
			}
		})
		v.load(page)
		test(v)
	})
}

func (v *visit) load(page string) {
	v.t.Helper()
	v.do("navigate", with{"url": v.home + "/" + page + ".html"})
}

func (v *visit) try(action string, params with) (answer, error) {
	if params == nil {
		params = with{}
	}
	result, err := nodetest.Call[with](v.node, action, params)
	if err != nil {
		return answer{}, err
	}
	raw, err := json.Marshal(result)
	if err != nil {
		return answer{}, err
	}
	a := answer{raw: string(raw)}
	return a, json.Unmarshal(raw, &a)
}

func (v *visit) do(action string, params with) answer {
	v.t.Helper()
	a, err := v.try(action, params)
	if err != nil {
		v.t.Fatalf("%s %v: %v", action, params, err)
	}
	return a
}

// refuses checks that an action fails in a class, with a message that holds some phrases.
func (v *visit) refuses(action string, params with, class node.Class, phrases ...string) string {
	v.t.Helper()
	a, err := v.try(action, params)
	if err == nil {
		v.t.Fatalf("%s %v succeeded: %s", action, params, a.raw)
	}
	if got := node.ClassOf(err); got != class {
		v.t.Errorf("%s %v failed as %v, want %v: %v", action, params, got, class, err)
	}
	v.holds("the error", err.Error(), phrases...)
	return err.Error()
}

func (v *visit) click(target with) answer {
	v.t.Helper()
	return v.do("click", with{"target": target})
}

func (v *visit) fill(target with, text string) answer {
	v.t.Helper()
	return v.do("type", with{"target": target, "text": text})
}

func (v *visit) choose(target with, option any) answer {
	v.t.Helper()
	return v.do("select", with{"target": target, "option": option})
}

func (v *visit) read(target with) answer {
	v.t.Helper()
	return v.do("read", with{"target": target})
}

// whole returns a snapshot that leaves nothing out.
func (v *visit) whole() string {
	v.t.Helper()
	a := v.do("snapshot", with{"max_bytes": 1 << 18})
	if a.Truncated {
		v.t.Fatal("the page does not fit in a snapshot")
	}
	return a.Text
}

// all returns every element that a target matches.
func (v *visit) all(target with) (elements []element) {
	v.t.Helper()
	for {
		a := v.do("find", with{"target": target, "offset": len(elements), "limit": 1000})
		if elements = append(elements, a.Elements...); len(a.Elements) == 0 || len(elements) >= a.Count {
			return elements
		}
	}
}

func (v *visit) holds(what, got string, phrases ...string) {
	v.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(got, phrase) {
			v.t.Errorf("%s lacks %q:\n%s", what, phrase, got)
		}
	}
}

func (v *visit) lacks(what, got string, phrases ...string) {
	v.t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(got, phrase) {
			v.t.Errorf("%s holds %q:\n%s", what, phrase, got)
		}
	}
}

func (e element) is(state string) bool { return slices.Contains(e.States, state) }
func (e element) byRef() with          { return with{"ref": e.Ref} }

// run runs a subtest that goes on from the page as it is.
func (v *visit) run(name string, test func()) {
	parent := v.t
	defer func() { v.t = parent }()
	parent.Run(name, func(t *testing.T) {
		v.t = t
		test()
	})
}

// line returns the line of the default snapshot that shows some text.
func (v *visit) line(text string) string {
	v.t.Helper()
	snapshot := v.do("snapshot", nil).Text
	for line := range strings.Lines(snapshot) {
		if strings.Contains(line, text) {
			return line
		}
	}
	v.t.Fatalf("the snapshot lacks %q:\n%s", text, snapshot)
	return ""
}

func refIn(line string) string {
	return strings.Trim(regexp.MustCompile(`\[[a-z]+\d+\]`).FindString(line), "[]")
}

// refInSnapshot returns the target that a reader of the snapshot would take for some text.
func (v *visit) refInSnapshot(text string) with {
	v.t.Helper()
	line := v.line(text)
	ref := refIn(line)
	if ref == "" {
		v.t.Fatalf("the snapshot gives no ref in %q", line)
	}
	return with{"ref": ref}
}
