package simphone

import (
	"fmt"
	"slices"
	"time"

	"agentkit/bridges/android/simphone/widget"
)

const (
	mainActivity  = ".MainActivity"
	maxActivities = 64 // of one app; the oldest but its first is dropped
)

// App is an app. All of its functions run under the phone's lock, and so must call no method of [Phone].
type App struct {
	Package, Label string
	// Links are the beginnings of the URLs that it opens.
	Links []string
	// Main builds .MainActivity at each cold start, and for each link. Without it the app has no icon.
	Main func(a *Activity)
}

// install is an app on one phone.
type install struct {
	*App
	uid, pid int // pid is 0 while it is not running
	system   bool
	stack    []*Activity
	caller   *install // what is shown when the last activity ends
}

// Activity is one screen of an app. Its fields can be changed at any time.
type Activity struct {
	// Title is shown in a toolbar, unless it is empty.
	Title   string
	Content *widget.View
	// Data is the link that opened the activity.
	Data string
	// Secure makes screenshots black.
	Secure bool

	phone   *Phone
	app     *install
	name    string
	windows []*window // its own, then its dialogs and popups
}

// Start opens another activity, such as ".Second", over this one.
func (a *Activity) Start(name string, create func(*Activity)) { a.phone.push(a.app, name, "", create) }

// Finish closes the activity.
func (a *Activity) Finish() {
	p, app := a.phone, a.app
	app.stack = slices.DeleteFunc(app.stack, func(other *Activity) bool { return other == a })
	if len(app.stack) > 0 || p.front != app {
		return
	}
	if p.front = app.caller; p.front == nil || len(p.front.stack) == 0 {
		p.goHome()
	}
}

// After calls f later, unless the activity has ended by then.
func (a *Activity) After(d time.Duration, f func()) {
	time.AfterFunc(d, func() {
		a.phone.Do(func() {
			if a.phone.life.Err() == nil && slices.Contains(a.app.stack, a) {
				f()
			}
		})
	})
}

// Log writes to logcat as the app, with a priority of 'V', 'D', 'I', 'W', 'E' or 'F'.
func (a *Activity) Log(priority byte, tag, message string) {
	a.phone.log.add(a.app.pid, priority, tag, message)
}

// Launch brings an app to the front, as a tap on its icon does.
func (p *Phone) Launch(pkg string) (err error) {
	p.Do(func() {
		if app := p.app(pkg); app == nil || app.Main == nil {
			err = fmt.Errorf("the simulated phone has no app %q to launch", pkg)
		} else {
			p.launch(app, "")
		}
	})
	return err
}

func (p *Phone) add(app *App) *install {
	uid := 10100
	if len(p.apps) > 0 {
		uid = p.apps[len(p.apps)-1].uid + 1
	}
	p.apps = append(p.apps, &install{App: app, uid: uid})
	return p.apps[len(p.apps)-1]
}

func (p *Phone) app(pkg string) *install {
	if i := slices.IndexFunc(p.apps, func(app *install) bool { return app.Package == pkg }); i >= 0 {
		return p.apps[i]
	}
	return nil
}

// launch resumes an app where it was, or opens a link in it.
func (p *Phone) launch(app *install, url string) {
	if app.pid == 0 {
		app.pid = p.shell.NewPID()
		p.log.add(systemPID, 'I', "ActivityManager", fmt.Sprintf("Start proc %d:%s/u0a%d for top-activity {%[2]s/%[2]s%[4]s}",
			app.pid, app.Package, app.uid%10000, mainActivity))
	}
	if p.front != app {
		app.caller = pick(url != "", p.front, nil)
	}
	if p.front, p.shade = app, nil; len(app.stack) == 0 || url != "" {
		p.push(app, mainActivity, url, app.Main)
	}
}

func (p *Phone) push(app *install, name, url string, create func(*Activity)) {
	a := &Activity{Data: url, phone: p, app: app, name: name}
	a.openOwnWindow()
	if app.stack = append(app.stack, a); len(app.stack) > maxActivities {
		app.stack = slices.Delete(app.stack, 1, 2)
	}
	p.log.add(systemPID, 'I', pick(p.since(29), "ActivityTaskManager", "ActivityManager"), "START u0 {cmp="+app.Package+"/"+name+"}")
	create(a)
}

func (p *Phone) top() *Activity { return p.front.stack[len(p.front.stack)-1] }

func (p *Phone) goHome() {
	launcher := p.app(launcherPackage)
	p.launch(launcher, "")
	launcher.stack = launcher.stack[:1]
	p.refreshIcons()
}

// forceStop ends an app's process. Android also switches off its accessibility service and its keyboard.
func (p *Phone) forceStop(app *install) {
	if app.pid != 0 {
		p.log.add(systemPID, 'I', "ActivityManager", fmt.Sprintf("Killing %d:%s/u0a%d (adj 0): stop %[2]s", app.pid, app.Package, app.uid%10000))
	}
	app.pid, app.stack = 0, nil
	p.dropComponents(enabledServices, app.Package)
	if p.dropComponents(currentKeyboard, app.Package); p.settings[currentKeyboard] == "" {
		p.settings[currentKeyboard] = systemKeyboard
	}
	if p.front == app {
		p.goHome()
	}
}
