//go:build linux

package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const (
	headlessFlow = "name: desk\nnodes:\n  - {id: browser, kind: browser}\n"
	visibleFlow  = "name: desk\nnodes:\n  - {id: browser, kind: browser, config: {visible: true, url: \"${SITE}\"}}\n"
	// fencedFlow keeps a key that misses the address bar from becoming a web search.
	fencedFlow = "name: desk\nnodes:\n  - {id: browser, kind: browser, config: {visible: true, allow: [127.0.0.1]}}\n"
	tellSite   = `<script>const tell = (what) => { const x = new XMLHttpRequest(); x.open("POST", "/" + what, false); x.send() }</script>`
)

func TestARecordedLoginAndFormReplayHeadless(t *testing.T) {
	const password = "tr0ub4dor-horse"
	d := openDesk(t, headlessFlow, map[string]string{
		"/": `<form method=post action=/form><label>User <input name=user data-at=user></label>
			<label>Password <input type=password name=pw id=pw></label>
			<button type=button data-at=show onclick="pw.type = 'text'; pw.focus(); pw.setSelectionRange(99, 99)">Show</button> <button>Sign in</button></form>`,
		"/form": `<h1>New ticket</h1><form method=post action=/done>
			<p><label>Notes <textarea name=notes data-at=notes></textarea></label>
			<label>Room <select name=room><option>Hall<option>Lab<option>Office</select></label>
			<label>Due <input type=date name=due></label>
			<label>Heat <input type=range name=heat value=20></label>
			<p><input type=checkbox name=urgent id=urgent> <label for=urgent data-at=urgent>Urgent</label>
			<p><button data-at=file>File</button></form>`,
		"/done": `<h1>Tickets</h1><p role=status data-at=done>Your ticket is filed as #<script>document.write(Date.now())</script></p>`,
	})
	s := openScreen(t, d.world, "agentkit", "skill", "record", "ticket", d.site)
	s.answer("Recording", "")
	d.click("user")
	d.write("alicx")
	d.keys("BackSpace", "e", "Tab")
	d.write(password[:6])
	d.click("show")
	d.write(password[6:])
	d.keys("Return")
	d.click("notes")
	d.write("hot {{here}}")
	d.keys("ctrl+a", "ctrl+c", "End", "Return", "ctrl+v", "Tab", "Down", "Down", "Up", "Tab")
	d.write("01312030")
	d.keys("Tab", "Tab", "Right", "Right")
	d.click("urgent")
	d.click("file")
	d.place("done")
	d.hears("/form pw="+password+"&user=alice",
		"/done due=2030-01-31&heat=22&notes=hot+%7B%7Bhere%7D%7D%0D%0Ahot+%7B%7Bhere%7D%7D&room=Lab&urgent=on")
	s.answer(`click +button "File"`, "\n")
	s.answer(`(?i)accept.*\?`, "n\n")
	s.ends(0, `SITE_127_0_0_1_PASSWORD=the password`)
	d.wantSteps(d.read("screen.out"), `
navigate url="SITE/"
type textbox "User" text="alice"
type textbox "Password" text="{{secret.SITE_127_0_0_1_PASSWORD}}"
click button "Show"
type textbox "Password" text="{{secret.SITE_127_0_0_1_PASSWORD}}"
press textbox "Password" key="Enter"
type textbox "Notes" text="hot {{here}}\nhot {{here}}"
select combobox "Room" option="Lab"
type dateinput "Due" text="2030-01-31"
type slider "Heat" text="22"
click checkbox "Urgent"
click button "File"`)
	check(t, match(`contains: "?Your ticket is filed as`, d.read("screen.out")))
	check(t, until(d.nothingLeft))

	// The folder holds the skill, the journal, the logs and all that the terminal showed.
	check(t, filepath.WalkDir(d.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if text, _ := os.ReadFile(path); strings.Contains(string(text), password[:6]) {
				t.Errorf("%s holds the password", path)
			}
		}
		return err
	}))
	d.env = append(d.env, "AGENTKIT_SECRET_SITE_127_0_0_1_PASSWORD="+password)
	d.replays("ticket")
}

func TestARecordingReachesMenusFramesAndShadowRoots(t *testing.T) {
	d := openDesk(t, visibleFlow, map[string]string{
		"/": tellSite + `<style>.drop a { display: none } .drop:hover a { display: block }</style>
			<button data-at=menu onclick="menu.innerHTML = '<div role=menuitem data-at=item>Archive</div>'">Menu</button>
			<div id=menu onmousedown="this.innerHTML = ''; tell('archive')"></div>
			<p><button data-at=twice ondblclick="tell('twice')">Open</button>
			<p><span id=host></span> <span data-at=card draggable=true>Card</span> <span data-at=bin>Bin</span>
			<p><iframe id=frame></iframe>
			<div class=drop><span data-at=more>More</span><a data-at=leave href=/end>Leave</a></div>
			<script>
			  frame.src = location.origin.replace("127.0.0.1", "localhost") + "/frame";
			  const root = host.attachShadow({mode: "closed"});
			  root.innerHTML = "<input aria-label=Tag data-at=tag>";
			  root.firstChild.onkeydown = (e) => { if (e.key === "Escape") tell("tag-" + e.target.value) };
			  hiddenAway = [root.firstChild];
			</script>`,
		"/frame": tellSite + `<button data-at=inner onclick="tell('inner')">Inner</button>`,
		"/end":   `<h1 data-at=end>All done</h1>`,
	})
	check(t, d.start("record", "agentkit", "skill", "record", "tour", "-f", "dataflow.yml"))
	d.await("the terminal", "Recording", func() string { return d.read("record.err") })
	d.click("menu")
	d.click("item")
	d.click("twice", "--repeat", "2", "--delay", "30")
	d.click("tag")
	d.write("red")
	d.keys("Escape")
	d.click("inner")
	d.point("card")
	bin := d.place("bin")
	d.xdotool("mousedown", "1", "mousemove_relative", "15", "0", "mousemove", bin[0], bin[1], "mouseup", "1")
	d.await("the terminal", "a drag", func() string { return d.read("record.err") })
	d.point("more")
	d.click("leave")
	d.place("end")
	d.hears("/archive", "/twice", "/tag-red", "/inner")
	check(t, d.jobs["record"].cmd.Process.Signal(syscall.SIGINT))
	r, err := d.wait("record")
	if err != nil || r.code != 0 {
		t.Fatalf("got %+v, %v", r, err)
	}
	d.wantSteps(r.stderr, `
navigate url="SITE/"
click button "Menu"
click menuitem "Archive"
click button "Open" count=2
type textbox "Tag" text="red"
press textbox "Tag" key="Escape"
click button "Inner"
warning a drag from generic "Card" was not recorded; add a drag step
hover text "More"
click link "Leave"`)
	d.replays("tour")
}

func TestARecordingFollowsAddressesTabsAndDialogsUntilTheWindowCloses(t *testing.T) {
	d := openDesk(t, fencedFlow, map[string]string{
		"/": tellSite + `<a data-at=next href=/next>Next</a> <a data-at=help href=/help target=_blank>Help</a>
			<button data-at=ask onclick="tell('asking'); tell('sure-' + confirm('Sure?')); forged.click(); out.innerHTML = '<b data-at=sent>Request sent</b>'">Send</button>
			<button id=forged>Forged</button> <p id=out></p>`,
		"/next":  `<p data-at=second>Second</p>`,
		"/help":  tellSite + `<button data-at=helped onclick="tell('helped')">Thanks</button>`,
		"/other": tellSite + `<button data-at=other onclick="tell('other')">Other</button>`,
	})
	check(t, d.start("record", "agentkit", "skill", "record", "roam", "-f", "dataflow.yml"))
	shows := func(text string) { d.await("the terminal", text, func() string { return d.read("record.err") }) }
	shows("Recording")
	d.xdotool("mousemove", "600", "500")
	d.keys("ctrl+l")
	d.write(d.site + "/\n")
	d.click("next")
	d.place("second")
	d.keys("alt+Left")
	d.click("help")
	d.click("helped")
	d.hears("/helped")
	d.keys("ctrl+t")
	d.insist("open_tab", "key", "ctrl+l", "type", d.site+"/other\n") // The new tab's page may take the keyboard as it loads.
	d.click("other")
	d.hears("/helped", "/other")
	d.keys("ctrl+1")
	d.click("ask")
	d.hears("/helped", "/other", "/asking")
	d.insist("accept=true", "key", "Return") // A dialog takes no key in its first moments.
	d.place("sent")
	d.hears("/helped", "/other", "/asking", "/sure-true")
	d.keys("ctrl+shift+w")
	r, err := d.wait("record")
	if err != nil || r.code != 0 || strings.Contains(r.stderr, "went away") {
		t.Fatalf("got %+v, %v", r, err)
	}
	d.wantSteps(r.stderr, `
navigate url="SITE/"
click link "Next"
back
click link "Help"
click button "Thanks"
open_tab url="SITE/other"
click button "Other"
switch_tab tab="SITE/"
click button "Send"
dialog accept=true`)
	check(t, match(`contains: "?Request sent`, r.stderr))
	d.replays("roam")
}

func TestRecordSaysWhatItNeeds(t *testing.T) {
	s := openShop(t, shopFlow+"  - {id: viewer, kind: browser, config: {read_only: true}}\n")
	for _, c := range [][2]string{
		{"x", "give --node one of the browsers of flow \"shop\": browser, viewer"},
		{"x --node browser", "headless.*visible: true.*--with browser"},
		{"x --node viewer", "read_only"},
		{"x --with browser", "there is no display"},
		{"../x", "skill"},
	} {
		check(t, match(c[1], s.agentkit(2, append([]string{"skill", "record"}, strings.Fields(c[0])...)...).stderr))
	}
	s.stop()
}
