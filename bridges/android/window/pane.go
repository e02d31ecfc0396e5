package window

import (
	"slices"
	"strconv"
	"strings"

	"agentkit/bridges/uitree"
)

// FLAG_NOT_FOCUSABLE and FLAG_NOT_TOUCHABLE. Flags and types are printed as numbers up to Android 8.
const notFocusable, notTouchable = 0x8, 0x10

// pane is one window.
type pane struct {
	id, title, pkg, activity string
	keyboard, hidden         bool
	unfocusable, untouchable bool
	frame, content           uitree.Rect
	region                   []uitree.Rect
	// ragged is set within the attributes for other rotations, which Android 13 does not indent.
	ragged    bool
	hasRegion bool
}

// named reads "Window{HASH USER TITLE}".
func named(line string) (w pane) {
	_, inner, _ := strings.Cut(line, "Window{")
	if end := strings.LastIndexByte(inner, '}'); end >= 0 {
		w.id, inner, _ = strings.Cut(inner[:end], " ")
		_, w.title, _ = strings.Cut(inner, " ")
	}
	return w
}

func (w *pane) take(line string) {
	switch key, rest, _ := strings.Cut(line, "="); key {
	case "mDisplayId":
		w.hidden = w.hidden || value(line, key) != "0"
	case "mOwnerUid":
		w.pkg = value(line, "package")
	case "mAttrs":
		kind := value(line, "ty")
		w.keyboard = kind == "INPUT_METHOD" || kind == "2011"
		flags, _ := strconv.ParseUint(strings.TrimPrefix(value(line, "fl"), "#"), 16, 64) // Named flags have a line of their own.
		w.unfocusable, w.untouchable = flags&notFocusable != 0, flags&notTouchable != 0
	case "fl":
		flags := strings.Fields(strings.TrimRight(rest, "}"))
		w.unfocusable = w.unfocusable || slices.Contains(flags, "NOT_FOCUSABLE")
		w.untouchable = w.untouchable || slices.Contains(flags, "NOT_TOUCHABLE")
	case "paramsForRotation", "Requested w":
		w.ragged = key == "paramsForRotation"
	case "mActivityRecord", "mAppToken":
		w.activity = component(line)
	case "mViewVisibility":
		w.hidden = w.hidden || value(line, key) != "0x0"
	case "mHasSurface", "isVisible", "mPolicyVisibility":
		w.hidden = w.hidden || value(line, key) == "false"
	case "mGivenContentInsets":
		w.content = rect(rest)
	case "mFrame":
		w.frame = rect(rest)
	case "Frames: parent":
		w.frame = rect(value(line, "frame"))
	case "touchable region":
		w.hasRegion = true
		for n := numbers(rest); len(n) >= 4; n = n[4:] {
			w.region = append(w.region, uitree.Rect{X0: n[0], Y0: n[1], X1: n[2], Y1: n[3]})
		}
	}
}

func (w *pane) shown() bool { return !w.hidden }

// touchable is smaller than a keyboard's frame, which is often the whole screen.
func (w *pane) touchable() []uitree.Rect {
	if w.hasRegion {
		return w.region
	}
	area := w.frame
	area.Y0 += w.content.Y0
	return []uitree.Rect{area}
}
