package simphone

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"agentkit/bridges/android/simphone/widget"
)

// Sizes, in pixels.
const (
	screenWidth, screenHeight = 1080, 2400
	barHeight                 = 63 // of the status bar, and of the navigation bar
	toolbarHeight             = 147
	keyboardHeight            = 900
	maxWindows                = 16 // of one activity
)

// window is a window with views.
type window struct {
	widget.Window
	id    int
	title string
	kind  windowKind
	// arrange brings the window's bounds and its own views up to date.
	arrange func(screen image.Rectangle)
}

func (w *window) String() string {
	return fmt.Sprintf("Window{%s u0 %s}", hash(w.id), w.title)
}

// hash stands for Java's identity hash of an object. Different ids have different ones.
func hash(id int) string { return fmt.Sprintf("%x", uint32(id)*0x9e3779b1&0xfffffff) }

// The ids below firstWindow are those of the system's fixed windows.
const firstWindow = 10

func (p *Phone) newWindow(pkg, title string, kind windowKind) *window {
	p.windowsMade++
	w := &window{Window: widget.Window{Package: pkg}, id: firstWindow + p.windowsMade, title: title, kind: kind}
	w.OnEdit = func() { p.keyboardFor = w }
	return w
}

func (a *Activity) class() string {
	if strings.HasPrefix(a.name, ".") {
		return a.app.Package + a.name
	}
	return a.name
}

func (a *Activity) open(kind windowKind, root *widget.View) *window {
	w := a.phone.newWindow(a.app.Package, a.app.Package+"/"+a.class(), kind)
	w.Root, w.OnSpinner = root, a.dropDown
	if a.windows = append(a.windows, w); len(a.windows) > maxWindows {
		a.windows = slices.Delete(a.windows, 1, 2)
	}
	return w
}

func (a *Activity) dismiss(w *window) {
	a.windows = slices.DeleteFunc(a.windows, func(other *window) bool { return other == w })
}

func (a *Activity) openOwnWindow() {
	bar := func(id string) *widget.View {
		return &widget.View{Class: "android.view.View", ID: "android:id/" + id, Height: barHeight}
	}
	title, content := widget.Text(""), widget.Stack().WithID("android:id/content")
	toolbar := widget.Stack(title).With(func(v *widget.View) {
		v.Class, v.ID, v.Height = "android.view.ViewGroup", "action_bar", toolbarHeight
	})
	w := a.open(activityWindow, widget.Stack(widget.Column(bar("statusBarBackground"), toolbar, content, bar("navigationBarBackground"))))
	w.arrange = func(screen image.Rectangle) {
		w.Bounds, title.Text, toolbar.Gone = screen, a.Title, a.Title == ""
		content.Height = screen.Dy() - 2*barHeight - pick(toolbar.Gone, 0, toolbarHeight)
		content.Children = pick(a.Content == nil, nil, []*widget.View{a.Content})
	}
}

// Dialog opens an alert in a window of its own, with the positive button last. A button closes
// it, and so do Back and a touch outside.
func (a *Activity) Dialog(title, message string, buttons ...*widget.View) {
	w := a.open(dialogWindow, widget.Stack(widget.Stack(widget.Column(
		widget.Column(widget.Text(title).WithID("android:id/alertTitle")).WithID("android:id/topPanel"),
		widget.Stack(widget.Text(message).WithID("android:id/message")).WithID("android:id/contentPanel"),
		widget.Row(buttons...).WithID("android:id/buttonPanel"),
	).WithID("android:id/parentPanel")).WithID("android:id/content")))
	for i, button := range buttons {
		if button.ID == "" {
			button.ID = fmt.Sprint("android:id/button", len(buttons)-i)
		}
		click := button.OnClick
		button.OnClick = func() {
			if a.dismiss(w); click != nil {
				click()
			}
		}
	}
	w.arrange = func(screen image.Rectangle) {
		half := image.Pt(470, w.Root.NaturalHeight()/2)
		w.Bounds = image.Rectangle{Min: screen.Max.Div(2).Sub(half), Max: screen.Max.Div(2).Add(half)}.Intersect(screen)
	}
}

// dropDown opens a spinner's options below it, or as near as they fit.
func (a *Activity) dropDown(spinner *widget.View) {
	list := widget.List()
	list.Class = "android.widget.ListView"
	w := a.open(popupWindow, widget.Stack(list))
	w.title = "PopupWindow:" + hash(-w.id)
	height := 0
	for i, option := range spinner.Options {
		row := widget.Text(option).WithID("android:id/text1")
		row.Class, row.Checked = "android.widget.CheckedTextView", i == spinner.Selected
		row.OnClick = func() {
			a.dismiss(w)
			if spinner.Selected = i; !row.Checked && spinner.OnChange != nil {
				spinner.OnChange()
			}
		}
		list.Children, height = append(list.Children, row), height+row.NaturalHeight()
	}
	w.arrange = func(screen image.Rectangle) {
		frame, height := spinner.Frame(), min(height, screen.Dy()/2)
		top := min(frame.Max.Y, screen.Max.Y-barHeight-height)
		w.Bounds = image.Rect(frame.Min.X, top, frame.Max.X, top+height).Intersect(screen)
	}
}

// systemWindow returns the lock screen or the shade, which show only words.
func (p *Phone) systemWindow(id string, texts ...string) *window {
	w := p.newWindow(systemUIPackage, pick(p.since(30), "NotificationShade", "StatusBar"), shadeWindow)
	column := widget.Column(&widget.View{Class: "android.view.View", Height: barHeight}).WithID(id)
	for _, text := range texts {
		column.Children = append(column.Children, widget.Text(text))
	}
	w.Root, w.arrange = widget.Stack(column), func(screen image.Rectangle) { w.Bounds = screen }
	return w
}
