package simphone

import (
	"cmp"
	"context"
	"sync"

	"agentkit/bridges/android/simphone/shell"
)

// Options describes a phone. The zero value is Android 14 with only the built-in apps.
type Options struct {
	// API is the level, from 21 to 36.
	API   int
	Model string
	// Portal is installed with its service on, unless PortalOff. PortalHTTP switches on its server, at port 8080.
	Portal                PortalBuild
	PortalOff, PortalHTTP bool
	// ADBKeyboard is installed, but neither enabled nor chosen.
	ADBKeyboard bool
	// PIN makes the lock screen one that no command can dismiss.
	PIN bool
	// Apps are installed beside the built-in ones.
	Apps []*App
	// World is a path on the host. The files World+".code" and World+".connected" (1 or 0)
	// say what sim.authenticator and sim.companion show.
	World string
}

// Phone is a simulated phone, and is safe for concurrent use.
type Phone struct {
	options Options
	shell   *shell.Shell
	life    context.Context
	end     context.CancelFunc
	serving sync.WaitGroup

	history history

	mu       sync.Mutex // guards all below, and every view
	apps     []*install
	front    *install
	settings map[string]string // by TABLE/KEY
	display
	log    logBuffer
	portal portalState
	// automating is true while a uiautomator client is connected.
	automating, animating bool
}

// New returns a phone that shows its launcher.
func New(o Options) *Phone {
	o.API, o.Model = min(max(cmp.Or(o.API, 34), 21), 36), cmp.Or(o.Model, "Simulated phone")
	p := &Phone{options: o, settings: map[string]string{
		enabledKeyboards: systemKeyboard, currentKeyboard: systemKeyboard,
		"secure/accessibility_enabled": "0", autoRotate: "1", userRotation: "0",
	}}
	p.life, p.end = context.WithCancel(context.Background())
	p.shell = shell.New(p.start)
	for _, app := range p.builtInApps() {
		p.add(app).system = app.Package == launcherPackage || app.Package == "sim.settings" || app.Main == nil
	}
	for _, app := range o.Apps {
		p.add(app)
	}
	if o.ADBKeyboard {
		p.add(named(adbKeyboardPackage))
	}
	if o.Portal != NoPortal {
		if p.add(named(o.Portal.pkg())); !o.PortalOff {
			p.putSetting(enabledServices, o.Portal.service())
		}
	}
	p.goHome()
	return p
}

// Close hangs up on all commands and connections. The phone is then unreachable.
func (p *Phone) Close() error {
	p.Do(p.end)
	p.serving.Wait()
	return nil
}

// Do runs f under the phone's lock, as an app's callbacks run. It is how a test reads or changes views.
func (p *Phone) Do(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}

// Rotate turns the display to a number of quarter turns from upright.
func (p *Phone) Rotate(quarterTurns int) { p.Do(func() { p.rotation = quarterTurns & 3 }) }

// Lock shows the lock screen.
func (p *Phone) Lock() { p.Do(p.lock) }

// SetAnimating makes the screen never come to rest, so that uiautomator cannot dump it.
func (p *Phone) SetAnimating(on bool) { p.Do(func() { p.animating = on }) }

// SetAutomated connects or disconnects another uiautomator client, such as a test runner. While
// there is one, uiautomator is killed, and Android suspends the Portal's service.
func (p *Phone) SetAutomated(on bool) { p.Do(func() { p.automating = on }) }

func (p *Phone) since(api int) bool { return p.options.API >= api }
