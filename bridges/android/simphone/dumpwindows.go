package simphone

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"agentkit/bridges/android/simphone/widget"
)

// windowKind is one of Android's window types, as old and new versions print it.
type windowKind struct {
	number int
	name   string
}

var (
	activityWindow   = windowKind{1, "BASE_APPLICATION"}
	dialogWindow     = windowKind{2, "APPLICATION"}
	popupWindow      = windowKind{1002, "APPLICATION_SUB_PANEL"}
	statusWindow     = windowKind{2000, "STATUS_BAR"}
	keyboardWindow   = windowKind{2011, "INPUT_METHOD"}
	navigationWindow = windowKind{2019, "NAVIGATION_BAR"}
	shadeWindow      = windowKind{2040, "NOTIFICATION_SHADE"}
)

// token names an activity as the window manager does. Android 13 has a stray brace.
func (a *Activity) token() string {
	id, p := a.windows[0].id, a.phone
	record := fmt.Sprintf("ActivityRecord{%s u0 %s/%s%s t%d}", hash(id<<8), a.app.Package, a.name, pick(p.options.API == 33, "}", ""), a.app.uid%100+1)
	if p.since(30) {
		return record
	}
	return fmt.Sprintf("AppWindowToken{%s token=Token{%s %s}}", hash(id<<9), hash(id<<10), record)
}

// listed is a window as the window manager lists it.
type listed struct {
	*window
	visible bool
	token   string // of its activity, if it has one
}

// listWindows returns all windows from the top down, with those of the activities behind, which are hidden.
func (p *Phone) listWindows() []listed {
	screen, shown := p.screen(), p.shown()
	fixed := func(id int, pkg, title string, kind windowKind, top, bottom int, visible bool) listed {
		bounds := image.Rect(0, top, screen.Max.X, bottom)
		return listed{window: &window{Window: widget.Window{Package: pkg, Bounds: bounds}, id: id, title: title, kind: kind}, visible: visible}
	}
	all := []listed{fixed(1, systemUIPackage, pick(p.since(29), "NavigationBar0", "NavigationBar"), navigationWindow, screen.Max.Y-barHeight, screen.Max.Y, true)}
	top := p.focused()
	if top.kind == shadeWindow {
		all = append(all, listed{window: top, visible: true})
	}
	if top.kind != shadeWindow || p.since(30) {
		all = append(all, fixed(2, systemUIPackage, "StatusBar", statusWindow, 0, barHeight, true))
	}
	keyboard, _, _ := strings.Cut(p.settings[currentKeyboard], "/")
	all = append(all, fixed(3, keyboard, "InputMethod", keyboardWindow, barHeight, screen.Max.Y, !p.keyboard().Empty()))
	behind := slices.DeleteFunc(slices.Clone(p.apps), func(app *install) bool { return app == p.front })
	for _, app := range slices.Backward(append(behind, p.front)) {
		for _, a := range slices.Backward(app.stack) {
			for _, w := range slices.Backward(a.windows) {
				w.arrange(screen)
				all = append(all, listed{w, slices.Contains(shown, w), a.token()})
			}
		}
	}
	return all
}

func (p *Phone) dumpWindows(c *Call) {
	c.Say("WINDOW MANAGER WINDOWS (dumpsys window windows)")
	all := p.listWindows()
	for i, w := range all {
		c.Say("  Window #%d %s:", pick(p.since(26), i, len(all)-1-i), w)
		p.dumpWindow(c, w)
	}
	c.Say("\n  mGlobalConfiguration={1.0 310mcc260mnc [en_US] ldltr sw411dp 420dpi nrml long %s finger}\n  mHasPermanentDpad=false", pick(p.rotation%2 == 0, "port", "land"))
	if p.since(29) {
		c.Say("  mTopFocusedDisplayId=0")
	} else {
		p.dumpFocus(c)
	}
	c.Say("  mInputMethodWindow=Window{%s u0 InputMethod}\n  mSystemBooted=true mDisplayEnabled=true", hash(3))
	switch {
	case p.since(36):
		c.Say("  mRotation=%d\n  mLastOrientation=-1", p.rotation)
	case p.since(29):
		c.Say("  mDisplayFrozen=false windows=0 client=false apps=0  mRotation=%d  mLastOrientation=-1", p.rotation)
	default:
		c.Say("  mDisplayFrozen=false windows=0 client=false apps=0 waitingForConfig=false\n  mRotation=%d mAltOrientation=false", p.rotation)
	}
	c.Say("  Animation settings: disabled=false window=1.0 transition=1.0 animator=1.0")
}

func (p *Phone) dumpWindow(c *Call, w listed) {
	uid, pid := 10057, 722
	if app := p.app(w.Package); app != nil {
		uid, pid = app.uid, max(app.pid, 1542)
	}
	c.Say("    mDisplayId=0 %s=1 mSession=Session{%s %d:u0a%d} mClient=android.os.BinderProxy@%s",
		pick(p.since(35), "taskId", pick(p.since(30), "rootTaskId", "stackId")), hash(uid), pid, uid, hash(-w.id))
	c.Say("    mOwnerUid=%d %s package=%s appop=NONE", uid, pick(p.since(30), "showForAllUsers=false", "mShowToOwnerOnly=true"), w.Package)
	size, focusable := pick(w.Bounds == p.screen(), "fillxfill", "wrapxwrap"), w.Root != nil
	kind := pick(w.kind == shadeWindow && !p.since(30), statusWindow, w.kind)
	if p.since(28) {
		c.Say("    mAttrs={(0,0)(%s) sim={adjust=nothing} ty=%s fmt=TRANSLUCENT\n      fl=%sLAYOUT_IN_SCREEN SPLIT_TOUCH HARDWARE_ACCELERATED}",
			size, kind.name, pick(focusable, "", "NOT_FOCUSABLE "))
	} else {
		c.Say("    mAttrs=WM.LayoutParams{(0,0)(%s) sim=#30 ty=%d fl=#%x fmt=-3}", size, kind.number, pick(focusable, 0x1800100, 0x1800108))
	}
	c.Say("    Requested w=%d h=%d mLayoutSeq=107", w.Bounds.Dx(), w.Bounds.Dy())
	if w.token != "" {
		c.Say("    mBaseLayer=21000 mSubLayer=0    mToken=%s\n    %s=%[1]s", w.token, pick(p.since(30), "mActivityRecord", "mAppToken"))
	}
	c.Say("    mViewVisibility=%s mHaveFrame=true mObscured=false", pick(w.visible, "0x0", "0x8"))
	if w.kind == keyboardWindow {
		// Its frame is the whole screen, and a hidden one keeps a region.
		r := pick(w.visible, p.keyboard(), image.Rect(0, w.Bounds.Max.Y-2*barHeight, w.Bounds.Max.X, w.Bounds.Max.Y))
		c.Say("    mGivenContentInsets=[0,%d][0,0] mGivenVisibleInsets=[0,%[1]d][0,0]\n    mTouchableInsets=3 mGivenInsetsPending=false", r.Min.Y-barHeight)
		c.Say("    touchable region=SkRegion((%d,%d,%d,%d))", r.Min.X, r.Min.Y, r.Max.X, r.Max.Y)
	}
	c.Say("    mHasSurface=%t isReadyForDisplay()=%[1]t mWindowRemovalAllowed=false", w.visible)
	if p.since(31) {
		c.Say("    Frames: parent=%s display=%[1]s frame=%[2]s last=%[2]s insetsChanged=false", corners(p.screen()), corners(w.Bounds))
	} else {
		c.Say("    Frames: containing=%s parent=%[1]s\n        display=%[1]s overscan=%[1]s\n    mFrame=%[2]s last=%[2]s", corners(p.screen()), corners(w.Bounds))
	}
	c.Say("    WindowStateAnimator{%s %s}:\n      mDrawState=%s       mLastHidden=false", hash(w.id<<11), w.title, pick(w.visible, "HAS_DRAWN", "NO_SURFACE"))
	if p.since(28) {
		c.Say("    isOnScreen=%t\n    isVisible=%[1]t", w.visible)
	}
}
