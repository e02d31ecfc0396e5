package screen

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
)

var (
	withOCR  = object{"fallback_chain": Chain{byTree, byOCR}}
	withBoth = object{"fallback_chain": Chain{byTree, byOCR, byVision}}
)

func text(words string, x, y int) stroke { return stroke{text: words, x: x, y: y} }

// once returns the parameters of one try at a target, and any further keys and values.
func once(target object, more ...any) object {
	params := object{"target": target, "timeout": "0s"}
	for i := 0; i < len(more); i += 2 {
		params[more[i].(string)] = more[i+1]
	}
	return params
}

func holds(t *testing.T, result object, want object) {
	t.Helper()
	for key := range maps.Keys(want) {
		if fmt.Sprint(result[key]) != fmt.Sprint(want[key]) {
			t.Errorf("%s is %v, want %v, in %v", key, result[key], want[key], result)
		}
	}
}

func TestTheDefaultChainTakesNoPictureAndHintsAtOne(t *testing.T) {
	t.Parallel()
	e := startEasel(t, nil, text("Start", 50, 20))
	e.fails(node.Perception, "click", once(named("Start")), "nothing matches", "drawn in canvas", "fallback_chain [tree, ocr]")
	if got := e.fails(node.Perception, "click", once(object{"id": "start"})); strings.Contains(got, "fallback_chain") {
		t.Errorf("no picture shows an id, but: %s", got)
	}
	holds(t, e.do("click", once(object{"x": 50, "y": 20})), object{"perception": "tree", "changed": false})
	holds(t, e.do("find", object{"target": named("Start")}), object{"count": 0, "truncated": false})
	e.do("snapshot", nil)
	e.fails(node.Invalid, "type", once(object{"x": 50, "y": 20}, "text", "a"), "not a text field")
	e.fails(node.Invalid, "click", once(named("Start"), "fallback_chain", Chain{byOCR, byTree}), "write [tree, ocr]")
	if e.pictures != 0 {
		t.Errorf("%d pictures were taken", e.pictures)
	}
}

func TestDrawnTextIsClickedAndItsEffectSeen(t *testing.T) {
	t.Parallel()
	e := startEasel(t, withOCR, text("Start", 50, 20), text("Score 0", 50, 60))
	holds(t, e.do("click", once(named("start"))), object{"changed": false, "perception": "ocr"})
	e.when("Click", func() { e.strokes[1].text = "Score 1" })
	result := e.do("click", once(object{"role": "button", "name": "Start"}))
	holds(t, result, object{"changed": true, "changes": "~ the picture of canvas with id \"board\"\n+ drawn \"Score 1\""})
	holds(t, result["element"].(object), object{"ref": "", "name": "Start", "locator": object{"role": "button", "name": "Start"}})
	e.when("Press", func() { e.strokes[1].text = "Score 2" })
	holds(t, e.do("press", object{"key": "a"}), object{"changed": true, "perception": "tree"})
	holds(t, e.do("drag", once(named("Start"), "to", object{"regex": `Score \d`})), object{"perception": "ocr"})
	e.did("click 50,20", "click 50,20", "press a", "drag 50,20 to 50,60")
}

func TestASlowPageIsNotBeatenByALookAlike(t *testing.T) {
	t.Parallel()
	e := startEasel(t, withBoth, text("Save", 50, 20))
	looks := 0
	e.when("Look", func() {
		if looks++; looks == 4 {
			e.add("button", text("Save", 50, 130), 0)
		}
	})
	holds(t, e.do("click", object{"target": named("Save"), "timeout": "1h"}), object{"perception": "tree"})
	if e.did("click 50,130"); e.pictures != 0 {
		t.Errorf("%d pictures were taken", e.pictures)
	}
}

func TestWhatTheTreeKnowsIsNotOverruled(t *testing.T) {
	t.Parallel()
	heading, off, twin := text("Save", 50, 110), text("Send", 50, 130), text("Edit", 50, 150)
	e := startEasel(t, withOCR, heading, off, twin, text("Edit", 50, 20), text("Play", 150, 60), text("Hung", 150, 130))
	e.edit(func() {
		e.add("heading", heading, 0)
		e.add("button", off, uitree.Disabled)
		e.add("button", twin, 0)
		e.add("genericContainer", stroke{x: 150, y: 60}, 0)
		e.add("window", stroke{x: 150, y: 130}, uitree.Unread)
	})
	e.fails(node.Perception, "click", once(object{"role": "button", "name": "Save"}), `the tree's heading "Save"`)
	e.fails(node.Perception, "click", once(named("Send")), "is disabled")
	e.fails(node.Perception, "click", once(named("Send"), "fallback_chain", Chain{byOCR}), "is disabled")
	e.fails(node.Perception, "click", once(named("Play")), "is covered by")
	e.fails(node.Perception, "wait", once(named("Hung")), "its picture may be old")
	e.fails(node.Perception, "click", once(object{"name": "Edit", "nth": 1}), "the last match is 0")
	e.fails(node.Perception, "click", once(object{"name": "Play", "id": "play"}), "with no id, css or has")
	e.fails(node.Perception, "click", once(named("Edit"), "fallback_chain", Chain{byOCR}), "in 2 places")
	e.did()
	e.do("click", once(named("Edit")))
	e.do("click", once(object{"name": "Edit", "within": object{"id": "board"}}))
	e.do("click", once(object{"name": "Edit", "nth": -1}, "fallback_chain", Chain{byOCR}))
	e.did("click 50,150", "click 50,20", "click 50,150")
}

func TestADoubtIsNotHandedOnAsAGuess(t *testing.T) {
	t.Parallel()
	faint := stroke{"Next", 50, 60, 20}
	e := startEasel(t, withBoth, text("Edit", 50, 20), text("Edit", 150, 20), faint)
	const question = `ai.locate the element labelled or described as "Next"`
	e.points(text("Edit", 50, 20))
	e.fails(node.Perception, "click", once(named("Edit")), "in 2 places")
	e.fails(node.Perception, "click", once(named("Next"), "fallback_chain", Chain{byOCR}), "not sure")
	e.did()
	e.points(text("Next", 150, 60))
	e.fails(node.Perception, "click", once(named("Next")), "not where OCR read it")
	e.points(text("Text", 50, 60))
	e.fails(node.Perception, "click", once(named("Next")), "not the text that was asked for")
	e.answers("missing")
	e.fails(node.Perception, "wait", once(named("Next"), "gone", true), "not sure")
	e.points(faint)
	holds(t, e.do("click", once(named("Next"))), object{"perception": "vision"})
	e.did(question, question, question, question, "click 50,60")
}

func TestAModelIsAskedOnceAndEveryTierReports(t *testing.T) {
	t.Parallel()
	e := startEasel(t, object{"fallback_chain": Chain{byTree, byOCR, byVision}, "vision": "eyes"}, text("Start", 50, 20))
	e.answers("missing")
	e.fails(node.Perception, "wait", object{"target": object{"role": "button", "text": "Quit"}, "timeout": "500ms"},
		"tree: nothing matches", `ocr: "Quit" is not among the 1 lines that it read, such as "Start"`, `vision: eyes.locate does not see it: "as scripted"`)
	e.did(`eyes.locate the button with exactly the text "Quit"`)
	e.answers("several")
	e.fails(node.Perception, "click", once(named("Quit")), "not sure of one place")
	e.fails(node.Perception, "click", once(object{"name": "Quit", "nth": 1}), "not trusted to count")
	e.edit(func() {
		e.model = func() (any, error) { return nil, node.Errorf(node.Transient, "the server is busy") }
		e.on = func(method string) error {
			return map[string]error{"OCR": errors.New("tesseract is not installed")}[method]
		}
	})
	e.edit(func() { e.strokes = nil })
	e.fails(node.Transient, "click", once(named("Quit")), "ocr: tesseract is not installed", "the server is busy")
	e.edit(func() { e.model = func() (any, error) { return nil, node.Errorf(node.Unknown, "cut short") } })
	e.fails(node.Perception, "click", once(named("Quit")), "cut short")
}

func TestASlowModelFailsTheCallInTime(t *testing.T) {
	t.Parallel()
	e := startEasel(t, object{"fallback_chain": Chain{byVision}})
	answered := make(chan struct{})
	defer close(answered)
	e.edit(func() {
		e.model = func() (any, error) {
			e.mu.Unlock()
			defer e.mu.Lock()
			<-answered
			return pointing(text("Start", 50, 20)), nil
		}
	})
	e.node.CallTimeout = 4 * time.Second
	e.fails(node.Perception, "click", once(named("Start")), "ai.locate took longer than the call's own timeout")
}

func TestAModelsAnswerIsHeldAgainstTheScreen(t *testing.T) {
	t.Parallel()
	icon, cancel := text("", 150, 20), text("Cancel", 50, 130)
	e := startEasel(t, object{"fallback_chain": Chain{byTree, byVision}}, text("Alice", 50, 20), icon, cancel, text("12:00", 50, 80))
	e.edit(func() { e.add("button", cancel, 0); e.add("link", text("Help", 150, 130), 0) })
	gear := once(object{"role": "button", "name": "the gear"})
	e.points(cancel)
	e.fails(node.Perception, "click", gear, `the tree's button "Cancel"`)
	e.points(text("", 150, 130))
	e.fails(node.Perception, "click", gear, `the tree's link "Help"`, "no button")
	meanwhile := func(i int, words string) {
		e.edit(func() {
			e.log, e.model = nil, func() (any, error) { e.strokes[i].text = words; return pointing(icon), nil }
		})
	}
	const question = `ai.locate the button labelled or described as "the gear"`
	meanwhile(0, "Bob")
	e.fails(node.Perception, "click", gear, "changed around")
	e.did(question)
	meanwhile(3, "12:01")
	e.do("click", gear)
	e.did(question, "click 150,20")
}

func TestTextThatMovesIsNotClicked(t *testing.T) {
	t.Parallel()
	e := startEasel(t, withOCR, text("Start", 30, 20), text("0", 170, 20))
	e.when("Screenshot", func() { e.strokes[0].x += 10 })
	e.fails(node.Perception, "click", once(named("Start")), "is moving")
	e.when("Screenshot", func() { e.strokes[0].x, e.strokes[1].text = 30, e.strokes[1].text+"0" })
	e.do("click", once(named("Start")))
	e.did("click 30,20")
}

func TestCriticalWordsAreHeededInEveryTier(t *testing.T) {
	t.Parallel()
	e := startEasel(t, withBoth, text("Bob", 50, 20), text("Delete", 150, 20), text("It will be erased", 50, 50), text("OK", 50, 80), text("Cancel", 150, 80))
	for _, c := range []struct {
		action string
		params object
		model  stroke
		shows  string
	}{
		{"click", once(named("Delete")), stroke{}, `drawn "Delete" at x 150, y 20 beside "Bob" in canvas`},
		{"click", once(object{"regex": "^Del"}), stroke{}, `drawn "Delete"`},
		{"click", once(object{"x": 150, "y": 20}), stroke{}, `drawn "Delete"`},
		{"click", once(named("OK")), stroke{}, `under "It will be erased"`},
		{"drag", once(named("Bob"), "to", named("Delete")), stroke{}, `dragging "Bob" at x 50, y 20`},
		{"type", once(named("Delete"), "text", "a"), stroke{}, `drawn "Delete"`},
		{"click", once(named("the red one")), text("Keep", 150, 20), `takes for "the red one"`},
		{"click", once(named("the icon to remove it")), text("", 100, 95), "remove"},
		{"click", once(named("the blue one")), text("Buy", 100, 95), `drawn "Buy"`},
	} {
		e.points(c.model)
		e.asked = nil
		if e.fails(node.Denied, c.action, c.params); len(e.asked) != 1 || !strings.Contains(e.asked[0], c.shows) {
			t.Errorf("%v: the owner saw %q, want %s", c.params, e.asked, c.shows)
		}
	}
	e.edit(func() { e.log = nil })
	e.do("click", once(named("Cancel")))
	e.did("click 150,80")
}

func TestAnApprovalHoldsWhileItsRowDoes(t *testing.T) {
	t.Parallel()
	for name, again := range map[string][]string{"Delete": nil, "delete it": {`ai.locate the element labelled or described as "delete it"`}} {
		e := startEasel(t, withBoth, text("Bob", 50, 20), text("Delete", 150, 20), text("12:00", 50, 80))
		e.points(text("", 150, 20))
		meanwhile := func(changed int, words string) {
			e.node.Approve = func(string) bool {
				e.edit(func() { e.strokes[changed].text, e.log = words, nil })
				return true
			}
		}
		meanwhile(2, "12:01")
		e.do("click", once(named(name)))
		e.did("click 150,20")
		meanwhile(0, "Eve")
		e.fails(node.Perception, "click", once(named(name)), `beside "Eve"`, "after it was approved")
		e.did(again...)
	}
}

func TestReadsSayWhatAPictureCannotProve(t *testing.T) {
	t.Parallel()
	known := text("Menu", 50, 130)
	e := startEasel(t, withOCR, text("Item 1", 50, 20), text("Item 2", 50, 40), stroke{"lt3m", 50, 60, 10}, known)
	e.edit(func() { e.add("heading", known, 0) })
	shot := e.do("snapshot", nil)
	if text := shot["text"].(string); !strings.HasSuffix(text, "[ocr]):\n  \"Item 1\" x=50 y=20\n  \"Item 2\" x=50 y=40") || strings.Count(text, "Menu") != 1 || shot["perception"] != "ocr" {
		t.Errorf("got %v", shot)
	}
	if text := e.do("snapshot", object{"max_bytes": 256})["text"].(string); len(text) > 256 || !strings.HasSuffix(text, " more") {
		t.Errorf("got %q", text)
	}
	found := e.do("find", object{"target": object{"regex": "^Item"}})
	holds(t, found, object{"count": 2, "truncated": false, "perception": "ocr"})
	second := found["elements"].([]any)[1].(object)
	holds(t, e.do("read", once(second["locator"].(object))), object{"text": "Item 2", "truncated": false, "ref": "", "bounds": second["bounds"]})
	holds(t, e.do("read", once(object{"role": "canvas"})), object{"text": "Item 1\nItem 2", "truncated": true})
	holds(t, e.do("find", object{"target": named("Error")}), object{"count": 0, "truncated": true})
	holds(t, e.do("find", object{"target": object{"id": "error"}}), object{"count": 0, "truncated": false})
	holds(t, e.do("find", object{"target": object{"regex": `\d`}}), object{"count": 2, "truncated": true})
	e.fails(node.Perception, "find", object{"target": named("lt3m")}, "not sure")

	e.fails(node.Perception, "wait", once(named("Item 1"), "gone", true), "still there")
	holds(t, e.do("wait", once(named("Error"), "gone", true)), object{"truncated": true, "perception": "ocr"})
	looks := 0
	e.when("Look", func() {
		if looks++; looks == 2 {
			e.nodes, e.strokes = nil, []stroke{text("Done", 50, 20)}
		}
	})
	holds(t, e.do("wait", object{"target": named("Menu"), "gone": true, "timeout": "1h"}), object{"truncated": nil, "perception": "tree"})
	holds(t, e.do("wait", object{"target": named("Done"), "timeout": "1h"}), object{"count": 1, "perception": "ocr"})

	e.points(text("Won", 150, 20))
	holds(t, e.do("read", once(named("the banner"), "fallback_chain", Chain{byVision})), object{"text": "Won", "truncated": true, "perception": "vision"})
}

func TestWithNoTreeAPictureIsOnlyRead(t *testing.T) {
	t.Parallel()
	e := startEasel(t, withBoth, text("Start", 50, 20))
	e.edit(func() {
		e.on = func(method string) error { return map[string]error{"Look": errors.New("never idle")}[method] }
	})
	holds(t, e.do("wait", once(named("Start"))), object{"count": 1, "perception": "ocr"})
	if text := e.do("snapshot", nil)["text"].(string); !strings.Contains(text, "could not be read") || !strings.Contains(text, `"Start"`) {
		t.Errorf("got %q", text)
	}
	e.fails(node.Transient, "wait", once(named("Error"), "gone", true), "tree: the screen did not answer", "cannot be blanked")
	e.fails(node.Transient, "find", object{"target": named("Error")})
	e.fails(node.Transient, "click", once(named("Start")), "never idle")
	e.edit(func() {
		e.on = func(method string) error {
			return map[string]error{"Look": uitree.Refuse(uitree.Unready, "never still")}[method]
		}
	})
	holds(t, e.do("find", object{"target": named("Start")}), object{"count": 1, "perception": "ocr"})
	e.fails(node.Perception, "wait", once(named("Error"), "gone", true), "never still")
	e.did()
}

func TestTypingIntoADrawnField(t *testing.T) {
	t.Parallel()
	e := startEasel(t, withOCR, text("Search", 50, 20), text("Name", 50, 60))
	e.when("TypeKeys", func() { e.strokes[0].text += "!" })
	result := e.do("type", once(named("Search"), "text", "cats"))
	holds(t, result, object{"value": "", "truncated": true, "changed": true, "perception": "ocr", "changes": `~ the picture of canvas with id "board"`})
	if !strings.Contains(fmt.Sprint(result["notes"]), "not read back") {
		t.Errorf("got %v", result)
	}
	e.do("type", once(object{"x": 80, "y": 20}, "text", "dogs"))
	e.fails(node.Business, "type", once(named("Name"), "text", "astray"), "nothing changed where the click was")
	e.did("click 50,20", "keys cats", "click 80,20", "keys dogs", "click 50,60", "keys astray")

	e.fails(node.Invalid, "type", once(named("Name"), "text", "a\nb"), "one line")
	e.fails(node.Invalid, "type", once(named("Name"), "text", ""), "cannot be cleared")
	e.node.SecretSites = []string{"game.example"}
	e.fails(node.Denied, "type", once(named("Name"), "text", "hunter2"), "only into a password field")
	e.node.SecretSites = nil
	e.did()
	for _, role := range []uitree.Role{"textInput", "terminal"} {
		e.edit(func() { e.focus = e.add(role, text("Other", 50, 130), 0).ID })
		e.fails(node.Business, "type", once(named("Name"), "text", "x"), "nothing was typed", "has the keyboard")
	}
	e.did("click 50,60", "click 50,60")
}
