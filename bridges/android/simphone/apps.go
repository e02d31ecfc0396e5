package simphone

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"

	"agentkit/bridges/android/simphone/widget"
)

const (
	launcherPackage = "sim.launcher"
	maxNotes        = 200
)

func (p *Phone) builtInApps() []*App {
	return []*App{
		{Package: launcherPackage, Label: "Launcher", Main: func(*Activity) {}},
		{Package: keyboardPackage, Label: "Keyboard"},
		{Package: "sim.settings", Label: "Settings", Main: p.settingsApp},
		{Package: "sim.notes", Label: "Notes", Main: new(notes).open},
		{Package: "sim.browser", Label: "Browser", Links: []string{"http://", "https://"}, Main: func(a *Activity) {
			a.Title, a.Content = "Browser", widget.Column(widget.Text(cmp.Or(a.Data, "about:blank")).WithID("url"))
		}},
		{Package: "sim.authenticator", Label: "Authenticator", Main: reader("Authenticator", "Your code", "code", func() string {
			return p.world(".code", "482913")
		})},
		{Package: "sim.companion", Label: "Companion", Main: reader("Companion", "Device", "status", func() string {
			return pick(p.world(".connected", "1") == "1", "Connected", "Disconnected")
		})},
	}
}

// world reads one of the host's files through which the world outside the phone is played.
func (p *Phone) world(suffix, absent string) string {
	if p.options.World == "" {
		return absent
	}
	// Opening a pipe would block, under the phone's lock.
	if info, err := os.Stat(p.options.World + suffix); err != nil || !info.Mode().IsRegular() {
		return absent
	}
	file, err := os.Open(p.options.World + suffix)
	if err != nil {
		return absent
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, 256))
	return strings.TrimSpace(string(text))
}

// reader is an app that shows one changing value.
func reader(title, label, id string, value func() string) func(*Activity) {
	return func(a *Activity) {
		shown := widget.Text("").WithID(id)
		shown.Live = value
		a.Title, a.Content = title, widget.Column(widget.Text(label), shown)
	}
}

// showIcons fills one of the launcher's activities with a grid of apps.
func (p *Phone) showIcons(a *Activity, has func(*install) bool) {
	var icons, rows []*widget.View
	for _, app := range p.apps {
		if app.Package != launcherPackage && has(app) {
			icon := widget.Text(cmp.Or(app.Label, app.Package)).WithID("icon")
			icon.Description, icon.Height = icon.Text, 240
			icon.OnClick = func() {
				if slices.Contains(p.apps, app) {
					p.launch(app, "")
				}
			}
			icons = append(icons, icon)
		}
	}
	for row := range slices.Chunk(icons, 3) {
		rows = append(rows, widget.Row(row...))
	}
	a.Content = widget.Scroll(rows...).WithID("workspace")
}

func (p *Phone) refreshIcons() {
	if launcher := p.app(launcherPackage); len(launcher.stack) > 0 {
		p.showIcons(launcher.stack[0], func(app *install) bool { return app.Main != nil })
	}
}

func (p *Phone) showRecents() {
	p.goHome()
	p.top().Start(".RecentsActivity", func(a *Activity) {
		a.Title = "Recent apps"
		p.showIcons(a, func(app *install) bool { return len(app.stack) > 0 })
	})
}

// settingsApp keeps its switches where the settings program finds them.
func (p *Phone) settingsApp(a *Activity) {
	list := widget.List().WithID("recycler_view")
	for _, s := range [][2]string{{"Wi-Fi", "wifi_on"}, {"Bluetooth", "bluetooth_on"}, {"Airplane mode", "airplane_mode_on"}} {
		toggle, key := widget.Switch(s[0]).WithID(s[1]), "global/"+s[1]
		toggle.Live = func() string {
			toggle.Checked = p.settings[key] == "1"
			return s[0]
		}
		toggle.OnChange = func() { p.settings[key] = pick(toggle.Checked, "1", "0") }
		list.Children = append(list.Children, toggle)
	}
	const pages = "Connected devices,Apps,Notifications,Battery,Storage,Sound,Display,Wallpaper,Accessibility,Security," +
		"Privacy,Location,Safety,Passwords,Accounts,Languages,Date and time,Backup,System,About phone"
	for page := range strings.SplitSeq(pages, ",") {
		row := widget.Column(widget.Text(page).WithID("android:id/title"))
		row.Height, row.OnClick = 190, func() {
			a.Start(".SubSettings", func(sub *Activity) {
				sub.Title, sub.Content = page, widget.Column(widget.Text(pick(page == "About phone", p.options.Model, "Nothing to set here")))
			})
		}
		list.Children = append(list.Children, row)
	}
	a.Title, a.Content = "Settings", list
}

// notes is the notes app's storage, which outlasts its process.
type notes struct{ rows []*widget.View }

func (n *notes) open(a *Activity) {
	field, list := widget.Field("Note").WithID("note"), widget.List().WithID("notes")
	var show func()
	show = func() {
		list.Children = slices.Clone(n.rows)
		for _, row := range n.rows {
			row.OnLongClick = func() {
				a.Dialog("Delete this note?", row.Text, widget.Button("Cancel", nil), widget.Button("Delete", func() {
					n.rows = slices.DeleteFunc(n.rows, func(other *widget.View) bool { return other == row })
					show()
				}))
			}
		}
	}
	field.OnEnter = func() {
		if field.Text != "" && len(n.rows) < maxNotes {
			n.rows, field.Text = append(n.rows, widget.Text(field.Text).WithID("text")), ""
			a.Log('I', "Notes", "saved a note")
			show()
		}
	}
	show()
	a.Title, a.Content = "Notes", widget.Column(field, widget.Button("Save", field.OnEnter).WithID("save"), list)
}
