package simphone

import (
	"slices"
	"strings"
)

func (p *Phone) dumpsys(c *Call, args []string) int {
	switch first(args) {
	case "window":
		p.dumpWindowManager(c, first(args[1:]))
	case "power":
		c.Say("POWER MANAGER (dumpsys power)\n\nPower Manager State:\n  mDirty=0x0\n  mWakefulness=%s\n\nDisplay Power: state=%s",
			pick(p.asleep, "Asleep", "Awake"), pick(p.asleep, "OFF", "ON"))
	case "input_method":
		c.Say("Current Input Method Manager state:\n  mCurMethodId=%s\n  mCurFocusedWindow=android.os.BinderProxy@%s\n"+
			"  mCurId=%[1]s mHaveConnection=true mBoundToMethod=true mVisibleBound=%[3]t\n"+
			"  mShowRequested=%[3]t mShowExplicitlyRequested=false mShowForced=false mInputShown=%[3]t\n  mSystemReady=true mInteractive=%[4]t",
			p.settings[currentKeyboard], hash(-p.focused().id), !p.keyboard().Empty(), !p.asleep)
	case "package":
		p.dumpPackage(c, first(args[1:]))
	default:
		return c.Fail(0, "Can't find service: %s", first(args))
	}
	return 0
}

func (p *Phone) dumpPackage(c *Call, pkg string) {
	app := p.app(pkg)
	if app == nil {
		c.Say("Unable to find package: %s", pkg)
		return
	}
	filter := func(action, component, permission string) {
		c.Say("      %s:\n        %s %s filter %s%s\n          Action: %[1]q", action, hash(app.uid), shortComponent(component), hash(-app.uid), permission)
	}
	if app.Main != nil {
		c.Say("Activity Resolver Table:\n  Non-Data Actions:")
		filter(actionMain, pkg+"/"+mainActivity, "")
		c.Say("          Category: %q\n", app.category())
	}
	if i := slices.IndexFunc(p.keyboards(), func(id string) bool { return strings.HasPrefix(id, pkg+"/") }); i >= 0 {
		c.Say("Service Resolver Table:\n  Non-Data Actions:")
		if build := buildOf(pkg); build != NoPortal {
			filter("android.accessibilityservice.AccessibilityService", build.service(), " permission android.permission.BIND_ACCESSIBILITY_SERVICE")
		}
		filter("android.view.InputMethod", p.keyboards()[i], " permission android.permission.BIND_INPUT_METHOD")
		c.Say("")
	}
	c.Say("Packages:\n  Package [%s] (%s):\n    userId=%d\n    versionCode=1 minSdk=21 targetSdk=%d\n    versionName=%s",
		pkg, hash(app.uid), app.uid, p.options.API, version(pkg))
}

func (p *Phone) dumpWindowManager(c *Call, section string) {
	if !slices.Contains([]string{"", "policy", "displays", "windows"}, section) {
		c.Say("Bad window command, or no windows match: %s\nUse -h for help.", section)
	}
	if section == "" || section == "policy" {
		p.dumpPolicy(c)
	}
	if section == "" || section == "displays" {
		p.dumpDisplays(c)
	}
	if section == "" || section == "windows" {
		p.dumpWindows(c)
	}
}

func (p *Phone) dumpPolicy(c *Call) {
	locked := p.keyguard != nil
	c.Say("WINDOW MANAGER POLICY STATE (dumpsys window policy)\n    mSafeMode=false mSystemReady=true mSystemBooted=true")
	if !p.since(29) {
		c.Say("    mAwake=%t\n    mScreenOnEarly=%[1]t mScreenOnFully=%[1]t", !p.asleep)
		c.Say("    %s=%t mShowingDream=false mDreamingLockscreen=%t", pick(p.since(26), "isStatusBarKeyguard", "mShowingLockscreen"), locked, locked)
	}
	if !p.since(23) {
		return
	}
	c.Say("    KeyguardServiceDelegate\n      showing=%t\n      showingAndNotOccluded=true\n      inputRestricted=false\n      occluded=false\n"+
		"      secure=%t\n      dreaming=false\n      systemIsReady=true\n      deviceHasKeyguard=true\n      enabled=true", locked, p.options.PIN)
	if p.since(28) {
		c.Say("      screenState=SCREEN_STATE_%s\n      interactiveState=INTERACTIVE_STATE_%s", pick(p.asleep, "OFF", "ON"), pick(p.asleep, "SLEEP", "AWAKE"))
	}
	c.Say("      KeyguardStateMonitor\n        mIsShowing=%t\n        mSimSecure=false\n        mInputRestricted=%[1]t", locked)
}

func (p *Phone) dumpDisplays(c *Call) {
	size := p.screen().Max
	c.Say("WINDOW MANAGER DISPLAY CONTENTS (dumpsys window displays)\n  Display: mDisplayId=0%s", pick(p.since(33), " (organized)", pick(p.since(30), " rootTasks=2", "")))
	c.Say("    init=%dx%d 420dpi cur=%dx%d app=%[3]dx%[5]d rng=1080x1017-2337x2274\n    deferred=false mLayoutNeeded=false\n",
		screenWidth, screenHeight, size.X, size.Y, size.Y-barHeight)
	if p.since(29) {
		p.dumpFocus(c)
		c.Say("\n  DisplayPolicy\n    mAwake=%t mScreenOnEarly=%[1]t mScreenOnFully=%[1]t\n    mKeyguardDrawComplete=true mWindowManagerDrawComplete=true\n", !p.asleep)
		c.Say("  DisplayRotation\n    mCurrentAppOrientation=SCREEN_ORIENTATION_UNSPECIFIED\n    mRotation=%d mDeferredRotationPauseCount=0\n"+
			"    mLandscapeRotation=ROTATION_90 mSeascapeRotation=ROTATION_270\n    mUserRotationMode=USER_ROTATION_FREE mUserRotation=ROTATION_0", p.rotation)
	}
}

func (p *Phone) dumpFocus(c *Call) {
	c.Say("  mCurrentFocus=%s\n  mFocusedApp=%s", p.focused(), p.top().token())
}
