package web

import (
	"fmt"
	"strings"
	"testing"

	"agentkit/dataflow/node"
)

// sendsForm works one of the small forms that the pages put in hard places.
func (v *visit) sendsForm(kind string) answer {
	v.t.Helper()
	v.fill(field(kind+" field"), "hello")
	result := v.click(button(kind + " send"))
	v.hears(kind + " hello")
	return result
}

func TestShadowDOM(t *testing.T) {
	w := open(t)
	for _, kind := range []string{"Open", "Closed", "Nested"} {
		w.on("shadow", kind, func(v *visit) { v.holds("the result", v.sendsForm(kind).Changes, kind+" was sent") })
	}
	w.on("shadow", "declared in the markup and closed", func(v *visit) { v.sendsForm("Declared") })
	w.on("shadow", "attached late", func(v *visit) {
		v.holds("the result", v.click(button("Attach")).Changes, "Late send")
		v.sendsForm("Late")
	})
	w.on("shadow", "slots", func(v *visit) {
		page := strings.Join(strings.Fields(v.do("read", nil).Text), " ")
		v.holds("the page", page, "Before the title Slotted title After the title", "Shown fallback")
		v.lacks("the page", page, "Replaced fallback", "Unassigned text")
		v.click(button("Slotted button"))
		v.click(button("Slotted caption"))
		v.hears("slotted", "caption")
	})
}

func TestFrames(t *testing.T) {
	w := open(t)
	// One load serves them all, so each is also reached from where the last left the page.
	w.on("frames", "forms", func(v *visit) {
		for _, kind := range []string{"Same", "Cross", "Nested", "Srcdoc", "Sandboxed", "Far", "Scaled", "Deep", "Zoomed", "Shadowed"} {
			v.run(kind, func() { v.holds("the result", v.sendsForm(kind).Changes, kind+" was sent") })
		}
	})
	w.on("frames", "where scripts are forbidden", func(v *visit) {
		v.fill(field("Scriptless field"), "hello")
		v.holds("the result", v.click(button("Scriptless send")).Changes, "Thank you")
		v.hears("word=hello")
	})
	w.on("frames", "one that moves to another process", func(v *visit) {
		link := v.read(named("link", "Leave for the other site")).byRef()
		v.holds("the result", v.click(link).Changes, "Moved send")
		v.sendsForm("Moved")
		v.refuses("click", with{"target": link}, node.Perception)
	})
	w.on("frames", "keys and points", func(v *visit) {
		v.fill(field("Cross field"), "keys")
		v.do("press", with{"key": "Tab"})
		v.do("press", with{"key": "Enter"})
		v.hears("Cross keys")
		box := v.read(button("Scaled send")).Bounds
		v.click(with{"x": box.X + box.Width/2, "y": box.Y + box.Height/2})
		v.hears("Scaled ")
	})
}

func TestListeners(t *testing.T) {
	w := open(t)
	// Plain text has no ref in a snapshot.
	clickable := func(v *visit, label string) bool { return refIn(v.line(label)) != "" }
	w.on("listeners", "each way to listen", func(v *visit) {
		for label, report := range map[string]string{
			"Added listener": "added", "Attribute handler": "attribute", "Property handler": "property",
			"Mouse down handler": "down", "one live word": "word", "Delegated two": "Delegated two",
		} {
			if !clickable(v, label) {
				v.t.Errorf("%q is not shown as clickable", label)
			}
			v.click(v.refInSnapshot(label))
			v.hears(report)
		}
		if clickable(v, "Plain text") {
			v.t.Error("plain text is shown as clickable")
		}
	})
	w.on("listeners", "added late", func(v *visit) {
		before := clickable(v, "Late listener")
		v.click(button("Arm"))
		if after := clickable(v, "Late listener"); before || !after {
			v.t.Errorf("clickable is %v before the listener is added, and %v after", before, after)
		}
		v.click(text("Late listener"))
		v.hears("late")
	})
	w.on("listeners", "double and right clicks", func(v *visit) {
		v.do("click", with{"target": text("Other clicks"), "count": 2})
		v.do("click", with{"target": text("Other clicks"), "button": "right"})
		v.hears("double", "menu")
	})
}

func TestScrollAreas(t *testing.T) {
	w := open(t)
	w.on("scroll", "a click scrolls every area around its target", func(v *visit) {
		v.click(button("In the corner"))
		v.click(button("After a glide"))
		v.hears("corner", "smooth")
	})
	w.on("scroll", "an inner area", func(v *visit) {
		v.do("scroll", with{"target": with{"id": "terms"}, "direction": "down", "pages": 3})
		v.hearsAtLast("read to the end")
	})
	w.on("scroll", "a virtual list", func(v *visit) {
		first := v.read(button("Row 0")).byRef()
		for pages := 0; len(v.all(button("Row 20"))) == 0; pages++ {
			if pages == 10 {
				v.t.Fatal("ten pages of four rows did not bring row 20")
			}
			v.holds("the result", v.do("scroll", with{"target": with{"id": "rows"}, "direction": "down"}).Changes, "Row ")
		}
		v.refuses("click", with{"target": first}, node.Perception)
		v.click(button("Row 20"))
		v.hears("Row 20")
	})
	w.on("scroll", "content that scrolling loads", func(v *visit) {
		v.holds("the result", v.do("scroll", with{"target": text("End of the page")}).Changes, "Loaded on scroll")
	})
}

func TestWhatComesAndGoes(t *testing.T) {
	w := open(t)
	w.on("late", "late content", func(v *visit) {
		v.do("click", with{"target": button("Arrived"), "timeout": "20s"})
		v.do("wait", with{"target": text("Loading"), "gone": true})
		v.do("click", with{"target": button("Next"), "timeout": "20s"})
		v.hears("arrived", "next")
	})
	for menu, item := range map[string]string{"Products": "Sensors", "Help": "Manual", "Account": "Profile"} {
		w.on("hover", "the hover menu "+menu, func(v *visit) {
			v.do("hover", with{"target": with{"x": 600, "y": 400}})
			v.do("wait", with{"target": named("link", item), "gone": true})
			v.holds("the result", v.do("hover", with{"target": text(menu)}).Changes, item)
			v.click(named("link", item))
			v.hears(item)
		})
	}
}

func TestDocumentsThatChangeInPlace(t *testing.T) {
	w := open(t)
	w.on("rewrite", "pushState and back", func(v *visit) {
		v.holds("the result", v.click(button("Go on")).raw, "Second view", "?page=2")
		v.holds("the result", v.do("back", nil).Changes, "First view")
	})
	w.on("rewrite", "document.write", func(v *visit) {
		v.holds("the result", v.click(button("Rewrite")).Changes, "Written anew")
		v.holds("the result", v.click(v.refInSnapshot("Written anew")).Changes, "Still alive")
		v.hears("rewritten")
	})
	w.on("rewrite", "a popover", func(v *visit) {
		v.holds("the result", v.click(button("Options")).Changes, "In a popover")
		v.click(button("In a popover"))
		v.hears("popover")
	})
	w.on("rewrite", "a frame that a click adds", func(v *visit) {
		v.holds("the result", v.click(button("Add a frame")).Changes, "Added send")
		v.sendsForm("Added")
	})
}

func TestNewTabs(t *testing.T) {
	w := open(t)
	for _, opener := range []string{"By link", "By script"} {
		w.on("tabs", opener, func(v *visit) {
			stay := v.read(button("Stay here")).byRef()
			v.holds("the result", v.click(with{"name": opener}).raw, "opened.html")
			tabs := map[string]any{}
			for _, tab := range v.do("tabs", nil).Tabs {
				tabs[tab.Title] = tab.ID
			}
			if len(tabs) != 2 {
				v.t.Fatalf("the tabs are %v", tabs)
			}
			v.do("switch_tab", with{"tab": tabs["Opened"]})
			v.refuses("click", with{"target": stay}, node.Perception)
			v.click(button("In the new tab"))
			v.hears("opened")

			v.click(button("Close this"))
			v.click(stay)
			v.hears("opener")
		})
	}
}

func TestDialogs(t *testing.T) {
	w := open(t)
	w.on("dialogs", "alert", func(v *visit) {
		v.holds("the result", v.click(button("Alert")).Changes, "Mind the step")
		v.holds("the snapshot", v.whole(), "Mind the step")
		v.refuses("click", with{"target": button("Confirm"), "timeout": "200ms"}, node.Perception)
		v.click(button("OK"))
		v.hears("alerted")
	})
	w.on("dialogs", "confirm", func(v *visit) {
		for _, accept := range []bool{true, false} {
			v.holds("the result", v.click(button("Confirm")).Changes, "Go ahead?")
			v.do("dialog", with{"accept": accept})
			v.hears(fmt.Sprint("confirm ", accept))
		}
	})
	w.on("dialogs", "prompt", func(v *visit) {
		v.click(button("Prompt"))
		v.do("dialog", with{"accept": true, "text": "小明"})
		v.click(button("Prompt"))
		v.do("dialog", with{"accept": true})
		v.click(button("Prompt"))
		v.fill(with{"role": "textbox"}, "typed")
		v.click(button("OK"))
		v.click(button("Prompt"))
		v.click(button("Cancel"))
		v.hears("prompt 小明", "prompt nobody", "prompt typed", "prompt null")
	})
	w.on("dialogs", "one after another", func(v *visit) {
		v.click(button("Twice"))
		v.holds("the result", v.do("dialog", with{"accept": true}).Changes, "Second of two")
		v.do("dialog", with{"accept": true})
		v.hears("both")
	})
	w.on("dialogs", "in the middle of a click", func(v *visit) {
		v.holds("the result", v.click(button("Early")).Changes, "On the way down")
		v.do("dialog", with{"accept": true})
		v.hears("down")
	})
	w.on("dialogs", "from a frame of another site", func(v *visit) {
		v.holds("the result", v.click(button("Ask from a frame")).Changes, "From a frame?")
		v.do("dialog", with{"accept": true})
		v.hears("framed true")
	})
	w.on("dialogs", "while a page loads", func(v *visit) {
		v.holds("the result", v.click(named("link", "Greeting")).Changes, "Before anything")
		v.holds("the result", v.do("dialog", with{"accept": true}).Changes, "After the alert")
	})
	w.on("dialogs", "beforeunload", func(v *visit) {
		v.click(button("Edit"))
		v.click(named("link", "Leave"))
		v.do("dialog", with{"accept": false})
		v.click(named("link", "Leave"))
		v.holds("the title", v.do("dialog", with{"accept": true}).Title, "Received")
		v.hears("left=yes")
	})
}

func TestAwkwardPages(t *testing.T) {
	w := open(t)
	w.on("strict", "a strict content policy with Trusted Types", func(v *visit) {
		v.fill(field("Word"), "allowed")
		v.holds("the result", v.click(v.refInSnapshot("Send")).Changes, "It was sent")
		v.hears("allowed")
	})
	w.on("prototypes", "overwritten built-ins", func(v *visit) {
		v.fill(field("Word"), "intact")
		v.choose(named("combobox", "Side"), "Right")
		v.click(v.refInSnapshot("Send"))
		v.hears("word=intact&side=Right")
	})
	w.on("clobber", "fields named like DOM properties", func(v *visit) {
		v.holds("the snapshot", v.whole(), "After the form")
		var pairs []string
		for _, e := range v.all(with{"role": "textbox", "within": with{"id": "record"}}) {
			v.fill(e.byRef(), "x")
			pairs = append(pairs, strings.TrimPrefix(e.Name, "Field ")+"=x")
		}
		v.click(button("Save"))
		v.hears(strings.Join(pairs, "&"))
	})
}
