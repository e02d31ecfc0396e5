package web

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"agentkit/dataflow/node"
)

func TestCovers(t *testing.T) {
	w := open(t)
	for _, c := range []struct{ target, cover string }{
		{"Under a banner", "Cookie notice"},
		{"Under glass", "glass-pane"},
		{"Under a hover", "Special offer"},
		{"Under a pseudo-element", "pseudo"},
		{"Framed send", "Subscribe first"},
		{"Under a frame", "Chat widget"},
	} {
		w.on("covers", c.target, func(v *visit) {
			v.read(button(c.target))
			v.withoutWaitingOut(func() {
				v.refuses("click", with{"target": button(c.target), "timeout": "500ms"}, node.Perception, "cover", c.cover)
			})
			v.click(button("Free"))
			v.hears("Free")
		})
	}
	w.on("covers", "a modal dialog", func(v *visit) {
		free := v.read(button("Free")).byRef()
		v.click(button("Open"))
		v.refuses("click", with{"target": free, "timeout": "500ms"}, node.Perception, "Session expired")
		v.refuses("click", with{"target": button("Free"), "timeout": "500ms"}, node.Perception, "Session expired")
		v.click(button("Dismiss"))
		v.click(free)
		v.hears("Open", "Dismiss", "Free")
	})
	w.on("covers", "one that goes away is waited for", func(v *visit) {
		v.click(button("Finish"))
		v.do("click", with{"target": button("Under a spinner"), "timeout": "20s"})
		v.hears("Finish", "Under a spinner")
	})
	w.on("covers", "what a pointer can reach is clicked", func(v *visit) {
		v.click(button("Half covered"))
		v.click(button("Under a tint"))
		v.hears("Half covered", "Under a tint")
	})
	w.on("covers", "the snapshot marks them", func(v *visit) {
		for name, want := range map[string]bool{
			"Under a banner": true, "Under glass": true, "Under a frame": true, "Framed send": true,
			"Under a tint": false, "Chat send": false, "Free": false,
		} {
			if line := v.line(name); strings.Contains(line, "covered") != want {
				v.t.Errorf("covered should be %v in %q", want, line)
			}
		}
	})
	w.on("sticky", "sticky bars are scrolled clear of", func(v *visit) {
		for _, name := range []string{"Middle", "Low", "Middle"} {
			v.click(button(name))
			v.hears(strings.ToLower(name))
		}
	})
}

func TestNothingElseIsHit(t *testing.T) {
	w := open(t)
	w.on("shifty", "buttons that swap under the pointer", func(v *visit) {
		v.click(button("Keep"))
		v.hears("Keep")
	})
	w.on("shifty", "a button on the move", func(v *visit) {
		v.click(button("Slide"))
		v.click(button("Sliding"))
		v.hears("Slide", "Sliding")
	})
	w.on("shifty", "a link whose middle is between its lines", func(v *visit) {
		v.click(named("link", "the link"))
		v.hears("the link")
	})
	w.on("shifty", "a cover that hovering puts over a frame", func(v *visit) {
		v.read(button("Framed send"))
		v.refuses("click", with{"target": button("Framed send"), "timeout": "500ms"}, node.Perception, "Special offer")
		v.click(button("Free"))
		v.hears("Free")
	})
	w.on("shifty", "typing under a cover", func(v *visit) {
		v.refuses("type", with{"target": field("Hidden away"), "text": "x", "timeout": "500ms"}, node.Perception, "Sign in first")
		v.click(button("Free"))
		v.hears("Free")
	})
	w.on("shifty", "typing in a field that passes the keyboard on", func(v *visit) {
		v.refuses("type", with{"target": field("Decoy"), "text": "x", "timeout": "500ms"}, node.Perception)
		v.click(button("Free"))
		v.hears("Free")
	})
}

// withoutWaitingOut checks that a call did not use up the long time that it might have.
func (v *visit) withoutWaitingOut(call func()) {
	v.t.Helper()
	start := time.Now()
	if call(); time.Since(start) >= patience {
		v.t.Errorf("the call took %v", time.Since(start))
	}
}

func TestRefs(t *testing.T) {
	w := open(t)
	pick := func(tree string) with {
		return with{"role": "button", "name": "Pick", "within": with{"role": "listitem", "contains": tree}}
	}
	failsAtOnce := func(v *visit, ref with) {
		v.t.Helper()
		v.withoutWaitingOut(func() {
			v.refuses("click", with{"target": ref, "timeout": patience.String()}, node.Perception, ref["ref"].(string))
		})
		v.click(button("Barrier"))
		v.hears("barrier")
	}
	w.on("refs", "follow their elements", func(v *visit) {
		ash := v.read(pick("Ash"))
		v.click(button("Reverse"))
		v.click(ash.byRef())
		v.click(ash.Locator)
		v.click(button("Fold"))
		v.click(button("Fold"))
		v.click(ash.byRef())
		v.hears("Ash", "Ash", "Ash")
	})
	w.on("refs", "do not pass to a twin", func(v *visit) {
		ash := v.read(pick("Ash"))
		v.click(button("Rebuild"))
		failsAtOnce(v, ash.byRef())
		v.click(ash.Locator)
		v.hears("Ash")
	})
	w.on("refs", "are not used again after a navigation", func(v *visit) {
		old := v.all(with{"role": "button"})
		v.load("refs")
		for _, now := range v.all(with{"role": "button"}) {
			for _, before := range old {
				if now.Ref == before.Ref {
					v.t.Errorf("%s names an element of both documents", now.Ref)
				}
			}
		}
		failsAtOnce(v, old[0].byRef())
	})
	w.on("refs", "an ambiguous locator lists the candidates", func(v *visit) {
		birch := v.read(pick("Birch"))
		v.refuses("click", with{"target": button("Pick"), "timeout": "200ms"}, node.Perception, "Ash", "Birch", "Cedar", birch.Ref)
		v.click(birch.byRef())
		v.hears("Birch")
	})
}

func TestResults(t *testing.T) {
	w := open(t)
	for name, want := range map[string]string{
		"Fetch": "Brought by fetch", "XHR": "Brought by XHR", "Debounce": "Brought after a pause",
		"Chain": "Brought in two steps", "Navigate": "Brought by a new page", "Fetch in a frame": "Brought in a frame",
	} {
		w.on("settle", name, func(v *visit) { v.holds("the result", v.click(with{"name": name}).Changes, want) })
	}
	w.on("settle", "typing with a debounce", func(v *visit) {
		v.holds("the result", v.fill(field("Query"), "tea").Changes, "Results for tea")
	})
	w.on("settle", "a click that does nothing says so", func(v *visit) {
		if result := v.click(button("Nothing")); result.Changed || !strings.Contains(strings.ToLower(result.Changes), "nothing") {
			v.t.Errorf("the result is %s", result.raw)
		}
	})
}

func TestWhatNeverEnds(t *testing.T) {
	w := open(t)
	for _, name := range []string{"Long poll", "Event stream", "Animation", "Timer"} {
		w.on("settle", name, func(v *visit) {
			v.withoutWaitingOut(func() {
				result := v.click(button(name))
				v.holds("the result", result.Changes, "Started")
				if name == "Long poll" {
					v.holds("what is pending", result.Pending, "/poll")
				}
			})
			v.click(button("Check"))
			v.hears("still works")
		})
	}
}

func TestEndlessLoop(t *testing.T) {
	open(t).on("settle", "is an error, and the browser goes on", func(v *visit) {
		v.click(button("Loop"))
		v.orders <- "loop"
		v.hears("looping")
		// An error of any other class would say that the node itself let the deadline pass.
		v.refuses("snapshot", nil, node.Transient)
		v.load("settle")
		v.click(button("Check"))
		v.hears("still works")
	})
}

func TestHugePage(t *testing.T) {
	open(t).on("huge", "is cut short, and all within reach", func(v *visit) {
		snapshot := v.do("snapshot", nil)
		if len(snapshot.Text) > 8192 || !snapshot.Truncated {
			v.t.Errorf("the snapshot has %d bytes, and truncated is %v", len(snapshot.Text), snapshot.Truncated)
		}
		if !regexp.MustCompile(`\d{3,}[^"\n]*(left out|more)|left out[^"\n]*\d{3,}`).MatchString(snapshot.Text) {
			v.t.Errorf("the snapshot does not say how much it left out:\n%s", snapshot.Text)
		}
		v.holds("the snapshot", snapshot.Text, `"Add item 1"`)

		last := v.do("find", with{"target": with{"role": "button"}, "offset": 2499})
		if last.Count != 2500 || len(last.Elements) != 1 {
			v.t.Fatalf("find gave %s", last.raw)
		}
		v.click(last.Elements[0].byRef())
		v.hears("item 2500")
		v.holds("the snapshot at the end of the page", v.do("snapshot", nil).Text, "Add item 2500")
	})
}
