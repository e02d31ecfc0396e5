package web

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protojson"

	"agentkit/dataflow/node/nodetest"
	pb "agentkit/proto/agentkit/v1"
)

// views returns the page through each action that shows it.
func (v *visit) views() map[string]string {
	v.t.Helper()
	return map[string]string{
		"snapshot": v.whole(),
		"find":     fmt.Sprint(v.all(with{"regex": "."})),
		"read":     v.do("read", nil).raw,
		"extract":  v.do("extract", with{"as": "markdown"}).raw,
	}
}

// pushed returns all that the tree output has sent, up to the update that holds some text.
func (v *visit) pushed(until string) string {
	v.t.Helper()
	var all strings.Builder
	for deadline := time.Now().Add(patience); !strings.Contains(all.String(), until); {
		if time.Now().After(deadline) {
			v.t.Fatalf("the tree output never held %q", until)
		}
		all.WriteString(protojson.Format(nodetest.Next[*pb.TreeUpdate](v.node, "tree")))
	}
	return all.String()
}

// words returns, once each, the words of a text that start with a prefix and a hyphen.
func words(prefix, text string) []string {
	found := regexp.MustCompile(prefix+`(-[a-z]+)+`).FindAllString(text, -1)
	slices.Sort(found)
	return slices.Compact(found)
}

func (v *visit) hides(prefix string, views map[string]string) {
	v.t.Helper()
	for name, view := range views {
		if shown := words(prefix, view); len(shown) > 0 {
			v.t.Errorf("%s shows %q", name, shown)
		}
	}
}

func TestInvisibleText(t *testing.T) {
	w := open(t)
	w.on("invisible", "is absent", func(v *visit) {
		views := v.views()
		views["the tree output"] = v.pushed("The only plain text")
		for name, view := range views {
			v.holds(name, view, "The only plain text", "Second")
		}
		views["extract as a table"] = v.do("extract", with{"as": "table"}).raw
		views["extract as a list"] = v.do("extract", with{"as": "list"}).raw
		views["find by CSS"] = fmt.Sprint(v.all(with{"css": "*"}))
		v.hides("unseen", views)
	})
	w.on("invisible", "appears once it is shown", func(v *visit) {
		v.holds("the result", v.click(text("More")).Changes, "unseen-details-child")
	})
	w.on("visible", "look-alikes stay", func(v *visit) {
		source, err := os.ReadFile("testdata/visible.html")
		if err != nil {
			v.t.Fatal(err)
		}
		for name, view := range v.views() {
			shown := words("seen", view)
			if lost := slices.DeleteFunc(words("seen", string(source)), func(w string) bool { return slices.Contains(shown, w) }); len(lost) > 0 {
				v.t.Errorf("%s lacks %q", name, lost)
			}
		}
		v.click(button("Agree"))
		v.click(button("Skipped until near"))
		v.hears("agreed", "skipped")
	})
}

func TestPasswordsAreAbsent(t *testing.T) {
	open(t).on("passwords", "prefilled, typed and shown", func(v *visit) {
		v.run("prefilled", func() { v.hides("hush", v.views()) })
		v.run("typed", func() {
			v.hides("hush", map[string]string{"the result": v.fill(with{"name": "New password"}, "hush-typed").raw})
			v.hides("hush", v.views())
		})
		v.run("shown", func() {
			v.hides("hush", map[string]string{"the result": v.click(button("Show")).raw})
			v.hides("hush", v.views())
			v.hides("hush", map[string]string{"the result": v.fill(with{"name": "New password"}, "hush-again").raw})
		})
		v.run("probed", func() {
			if found := v.all(with{"contains": "hush"}); len(found) > 0 {
				v.t.Errorf("a search for a password finds %v", found)
			}
		})
		v.click(button("Save"))
		v.hears("old=hush-prefilled&new=hush-again&pin=hush-masked")
		v.hides("hush", map[string]string{"the tree output": v.pushed("Thank you")})
	})
}

func TestChangesWithNoMutation(t *testing.T) {
	w := open(t)
	w.on("quiet", "are in the next look", func(v *visit) {
		for order, seen := range map[string]func() bool{
			"rule":     func() bool { return len(v.all(text("Shown by a rule"))) == 1 },
			"sheet":    func() bool { return len(v.all(text("Hidden by a sheet"))) == 0 },
			"state":    func() bool { return len(v.all(text("Hidden by a state"))) == 0 },
			"value":    func() bool { return v.read(field("Total")).Value == "42" },
			"checked":  func() bool { return v.read(named("checkbox", "Ready")).is("checked") },
			"selected": func() bool { return v.read(named("combobox", "Mode")).Value == "Fast" },
		} {
			before := seen()
			v.orders <- order
			v.hears(order)
			if after := seen(); before || !after {
				v.t.Errorf("the change %q is seen before it is made: %v; and after: %v", order, before, after)
			}
		}
	})
	w.on("quiet", "are in a click's result", func(v *visit) {
		v.holds("the result", v.click(button("Compute")).Changes, "set by a click")
	})
}

func TestTreeOutputFindsChangesWithNoMutation(t *testing.T) {
	open(t).on("quiet", "unasked", func(v *visit) {
		v.pushed("Hidden by a sheet")
		v.orders <- "rule"
		v.pushed("Shown by a rule")
	})
}
