package browser

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/browser/chromium"
	"agentkit/bridges/browser/chromium/chromiumtest"
	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
)

func TestLasting(t *testing.T) {
	for text, want := range map[string]string{
		"Saved.":                            "Saved",
		"Ticket #42 has been filed at 9:30": "has been filed at",
		"Welcome back, alice!":              "Welcome back",
		"订单123已成功提交":                        "已成功提交",
		"12:00":                             "",
	} {
		is(t, lasting(text, []string{"alice", ""}), want)
	}
}

func TestAHeadlessBrowserIsNotRecorded(t *testing.T) {
	d := open(t, nil)
	d.fails("record", nil, node.Invalid, "visible: true")
	d.fails("record", object{"stop": true}, node.Invalid, "the first call")
	d.fails("record", object{"recording": "other"}, node.Business, "gone")
}

// person makes input through a connection of its own to the browser that a node is attached to.
type person struct {
	driver
	tab       cdp.Session
	recording string
}

// listeningChromium starts a browser with a DevTools port on loopback.
func listeningChromium(t *testing.T) (address string) {
	chromiumtest.Need(t)
	profile := t.TempDir()
	process, err := chromium.Start(t.Context(), chromium.Options{Profile: profile, Flags: []string{"--remote-debugging-port=0"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = process.Close() })
	eventually(t, "the browser names its port", func() bool {
		text, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
		port, _, whole := strings.Cut(string(text), "\n")
		address = "127.0.0.1:" + port
		return whole
	})
	return address
}

func watchPerson(t *testing.T, html string) *person {
	s := newSite(t, map[string]string{"/": html, "/next": "<h1>Second page</h1>"})
	address := listeningChromium(t)
	p := &person{driver: open(t, object{"connect": address})}
	p.do("navigate", object{"url": s.URL})
	conn, err := cdp.Dial(t.Context(), address)
	is(t, err, nil)
	t.Cleanup(conn.Close)
	var reply struct {
		TargetInfos []struct{ TargetID, URL string }
		SessionID   string
	}
	is(t, conn.Session("").Call(t.Context(), "Target.getTargets", nil, &reply), nil)
	for _, info := range reply.TargetInfos {
		if info.URL == s.URL+"/" {
			is(t, conn.Session("").Call(t.Context(), "Target.attachToTarget", cdp.Params{"targetId": info.TargetID, "flatten": true}, &reply), nil)
		}
	}
	p.tab, p.recording = conn.Session(reply.SessionID), call[recordResult](p.driver, "record", nil).Recording
	return p
}

func (p *person) send(method string, params cdp.Params) {
	p.t.Helper()
	is(p.t, p.tab.Call(p.t.Context(), method, params, nil), nil)
}

func (p *person) clickOn(css, button string, modifiers int) {
	p.t.Helper()
	var reply struct{ Result struct{ Value uitree.Point } }
	is(p.t, p.tab.Call(p.t.Context(), "Runtime.evaluate", cdp.Params{"returnByValue": true, "expression": fmt.Sprintf(
		"(b => ({x: b.x + b.width / 2, y: b.y + b.height / 2}))(document.querySelector(%q).getBoundingClientRect())", css)}, &reply), nil)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		at := reply.Result.Value
		p.send("Input.dispatchMouseEvent", cdp.Params{"type": kind, "x": at.X, "y": at.Y, "button": button, "clickCount": 1, "modifiers": modifiers})
	}
}

func (p *person) key(key, text string) {
	p.t.Helper()
	p.send("Input.dispatchKeyEvent", cdp.Params{"type": "keyDown", "key": key, "text": text})
	p.send("Input.dispatchKeyEvent", cdp.Params{"type": "keyUp", "key": key})
}

// seen waits until a step or a warning has a text.
func (p *person) seen(text string) {
	p.t.Helper()
	eventually(p.t, "the recording has "+text, func() bool {
		return strings.Contains(fmt.Sprint(call[recordResult](p.driver, "record", object{"recording": p.recording}).Steps), text)
	})
}

// did ends the recording, and compares its steps after the first, which loads the page.
func (p *person) did(want ...string) recordResult {
	p.t.Helper()
	r := call[recordResult](p.driver, "record", object{"recording": p.recording, "stop": true, "skip": 1})
	var got []string
	for _, step := range r.Steps {
		delete(step.Params, "target")
		params, _ := json.Marshal(step.Params)
		line := fmt.Sprintf("%s %s %s %s", step.Action, step.Element, step.Warning, strings.NewReplacer("null", "", "{}", "").Replace(string(params)))
		got = append(got, strings.Join(strings.Fields(line), " "))
	}
	is(p.t, strings.Join(got, "\n"), strings.Join(want, "\n"))
	is(p.t, r.Ended, true)
	return r
}

func TestRecordingOfTextThatComesInOtherWays(t *testing.T) {
	p := watchPerson(t, `<meta charset=utf-8><input id=ime aria-label=City>
		<input id=masked aria-label=Phone onkeydown="event.preventDefault(); this.value += event.key + '-'">
		<div id=editor contenteditable role=textbox aria-label=Chat
		  onkeydown="if (event.key === 'Enter') { event.preventDefault(); this.textContent = '' }"></div>
		<input type=password aria-label=旧密码> <input type=password aria-label=新密码>`)
	p.clickOn("#ime", "left", 0)
	p.send("Input.imeSetComposition", cdp.Params{"text": "beijing", "selectionStart": 7, "selectionEnd": 7})
	p.send("Input.insertText", cdp.Params{"text": "北京"})
	p.clickOn("#masked", "left", 0)
	p.key("1", "1")
	p.key("2", "2")
	p.clickOn("#editor", "left", 0)
	p.key("h", "h")
	p.key("i", "i")
	p.key("Enter", "\r")
	for _, field := range []string{"[aria-label=旧密码]", "[aria-label=新密码]"} {
		p.clickOn(field, "left", 0)
		p.send("Input.insertText", cdp.Params{"text": "hunter"})
	}
	r := p.did(`type textbox "City" {"text":"北京"}`, `type textbox "Phone" {"text":"1-2-"}`,
		`type textbox "Chat" {"text":"hi"}`, `press textbox "Chat" {"key":"Enter"}`,
		`type textbox "旧密码" {"text":"{{secret.SITE_127_0_0_1_PASSWORD}}"}`, `type textbox "新密码" {"text":"{{secret.SITE_127_0_0_1_PASSWORD_2}}"}`)
	is(t, r.Outcome, nil)
}

func TestRecordingWarnsOfWhatItLeavesOut(t *testing.T) {
	p := watchPerson(t, `<button id=row oncontextmenu="return false" onclick="other.click(); other.focus()">Row</button> <button id=other>Other</button>
		<button id=attach onclick="file.click()">Attach</button> <input type=file id=file hidden> <div style="height: 200px"></div>`)
	p.send("Page.enable", nil)
	p.send("Page.setInterceptFileChooserDialog", cdp.Params{"enabled": true})
	p.clickOn("#row", "left", 0)
	p.key(" ", " ")
	p.clickOn("#row", "right", 0)
	p.seen("right")
	p.clickOn("#other", "left", 8)
	p.key("7", "7")
	p.seen("outside a field")
	p.clickOn("html", "left", 0)
	p.clickOn("#attach", "left", 0)
	p.seen("upload")
	p.did(`click button "Row"`, `press button "Other" {"key":"Space"}`, `click button "Row" {"button":"right"}`,
		"a click with Control, Shift, Alt or Meta held was not recorded",
		"a key that was pressed outside a field was not recorded; add a press step if it matters",
		"a click on the page's background was left out", "the choice of a file was not recorded; add an upload step")
}

func TestRecordingLocatesInThePageAsItWas(t *testing.T) {
	p := watchPerson(t, `<table><tr><td>Alice<td><button>Edit</button><tr><td>Bob<td>
		<button id=bob onpointerdown="document.body.innerHTML = '<p>Editing a person</p>'">Edit</button></table>`)
	p.clickOn("#bob", "left", 0)
	r := call[recordResult](p.driver, "record", object{"recording": p.recording, "stop": true})
	has(t, r.Steps[1].Params["target"], "has:Bob")
	is(t, *r.Outcome, uitree.Locator{Contains: "Editing a person"})

	// A stopped recording sees no more, and a new one takes its place.
	p.clickOn("p", "left", 0)
	is(t, len(call[recordResult](p.driver, "record", object{"recording": p.recording}).Steps), 2)
	call[recordResult](p.driver, "record", nil)
	p.fails("record", object{"recording": p.recording}, node.Business, "gone")
}
