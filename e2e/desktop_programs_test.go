//go:build linux

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"agentkit/bridges/android/simphone"
	"agentkit/bridges/android/simphone/widget"
	"agentkit/bridges/browser/chromium/chromiumtest"
	"agentkit/bridges/desktop/desktoptest"
)

// useDesktopHome keeps the world's programs from the user's own settings.
func (e example) useDesktopHome() (home string) {
	home, env := desktoptest.Home(e.t)
	e.env = append(e.env, env...)
	e.useOwnTempDir()
	return home
}

// openDesktop gives a world with the files of testdata/desktop, whose flow has a virtual display "desk" and more nodes.
func openDesktop(t *testing.T, apps, more string, programs ...string) example {
	t.Parallel()
	desktoptest.Need(t, programs...)
	e := example{testWorld(t, "nodes:\n  - {id: desk, kind: desktop, config: {display: virtual, apps: {"+apps+"}}}\n"+more), t}
	check(t, os.CopyFS(e.dir, os.DirFS("testdata/desktop")))
	e.useDesktopHome()
	return e
}

func (e example) awaitFile(name, want string) {
	e.t.Helper()
	check(e.t, until(func() error {
		if got := e.read(name); got != want {
			return fmt.Errorf("%s holds %q, want %q", name, got, want)
		}
		return nil
	}))
}

func TestExampleDesktop(t *testing.T) {
	desktoptest.Need(t, "gnome-calculator")
	e := copyExample(t, "desktop")
	home := e.useDesktopHome()
	e.wantSkill("", "multiply", "-f", "dataflow.yml")
	if isFile(filepath.Join(home, ".cache/gnome-calculator")) {
		t.Error("the calculator has made the folder into which it downloads currency rates")
	}
	check(t, e.nothingLeft())
}

func TestSkillsDriveMousepadAndAnAccessKitProgram(t *testing.T) {
	python, err := filepath.Abs("../.cache/python/accesskit/bin/python")
	check(t, err)
	e := openDesktop(t, fmt.Sprintf("editor: [mousepad], tally: [%q, accesskit_tally.py]", python), "", "mousepad", python)
	e.serve()
	const text = "你好，世界。\n第二行 Zoë"
	e.wantSkill("", "note.yml", "text="+text, "path="+e.path("笔记.txt"))
	e.awaitFile("笔记.txt", text)
	e.wantSkill("", "tally.yml")
	e.awaitFile("accesskit.log", "Green tea 1\nGreen tea 3\n")

	// A display that dies is replaced, and takes its programs with it.
	for pid, line := range e.processes() {
		if strings.Contains(line, "Xvfb ") {
			check(t, syscall.Kill(pid, syscall.SIGKILL))
		}
	}
	e.await("the windows", `"windows":[]`, func() string {
		r, _ := e.run("agentkit", "call", "desk.windows")
		return r.stdout
	})
	e.stop()
}

const formPage = `<!doctype html><meta charset=utf-8><title>Registration</title><form method=post>
<label>Name <input name=name></label> <label>Size <select name=size><option>Small<option>Medium<option>Large</select></label>
<label><input type=checkbox name=news> Newsletter</label> <button>Register</button></form>`

func formSite(records chan<- string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			_, _ = io.WriteString(w, formPage)
			return
		}
		records <- fmt.Sprintf("%s|%s|%t", r.FormValue("name"), r.FormValue("size"), r.FormValue("news") != "")
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, "Registered "+r.FormValue("name"))
	}
}

func formApp(records chan<- string) *simphone.App {
	return &simphone.App{Package: "test.form", Label: "Registration", Main: func(a *simphone.Activity) {
		name, size, news, status := widget.Field("Name"), widget.Spinner("Size", "Small", "Medium", "Large"), widget.CheckBox("Newsletter"), widget.Text("")
		a.Content = widget.Column(name, size, news, widget.Button("Register", func() {
			records <- fmt.Sprintf("%s|%s|%t", name.Text, size.Options[size.Selected], news.Checked)
			status.Text = "Registered " + name.Text
		}), status)
	}}
}

func TestOneSkillFillsAFormOnEveryScreen(t *testing.T) {
	chromiumtest.Need(t)
	web, phone := make(chan string, 8), make(chan string, 8)
	site := httptest.NewServer(formSite(web))
	t.Cleanup(site.Close)
	e := openDesktop(t, "form: [/usr/bin/python3, qt_form.py]",
		"  - {id: web, kind: browser, config: {allow: [127.0.0.1], url: '"+site.URL+"'}}\n  - id: phone\n    kind: adb\n", "/usr/lib/python3/dist-packages/PyQt5")
	e.movePhoneBehindAdb(simphone.Options{Portal: simphone.NewPortal, Apps: []*simphone.App{formApp(phone)}})
	e.serve()
	e.agentkit(0, "call", "phone.launch", "app=test.form")
	e.agentkit(0, "call", "desk.launch", "app=form")

	skill := e.read("register.yml")
	for _, id := range []string{"web", "phone", "desk"} {
		e.write("register.yml", strings.ReplaceAll(skill, "action: web.", "action: "+id+"."))
		e.wantSkill("", "register.yml")
	}
	const record = "Ada 王|Large|true"
	for screen, records := range map[string]chan string{"site": web, "phone": phone} {
		if len(records) != 1 {
			t.Errorf("the %s has %d records", screen, len(records))
		} else if got := <-records; got != record {
			t.Errorf("the %s has recorded %q", screen, got)
		}
	}
	e.awaitFile("qt.log", record+"\n")

	e.wantSkill("", "book.yml")
	e.awaitFile("qt.log", record+"\n12 guests in Room 33\n")
	e.stop()
}
