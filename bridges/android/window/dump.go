package window

import (
	"strconv"
	"strings"

	"agentkit/bridges/uitree"
)

// dump holds what the lines say about the phone's own display.
type dump struct {
	// windows are in order from the top.
	windows []*pane
	// focus has no id where saysFocus is false, or no window has it.
	focus        pane
	saysFocus    bool
	focusedApp   string
	size, bounds uitree.Rect
	rotation     int
	// flags holds the first value of each key that tells of sleep or the lock screen.
	flags map[string]string
}

func scan(text string) *dump {
	d := &dump{flags: map[string]string{}}
	var current *pane
	var old, elsewhere bool
	for line := range strings.Lines(text) {
		inWindow := current != nil && (strings.HasPrefix(line, "   ") || current.ragged && !strings.Contains(line, "Window #"))
		switch line = strings.TrimSpace(line); {
		case line == "":
		case inWindow:
			current.take(line)
		case strings.HasPrefix(line, "WINDOW MANAGER "):
			// The report of the last hang is a whole dump of its own, headings and all.
			old = strings.Contains(line, "LAST ANR") || old && !strings.Contains(line, "POLICY STATE")
			current, elsewhere = nil, false
		case old:
		case strings.HasPrefix(line, "Window #"):
			current = new(named(line))
			d.windows = append(d.windows, current)
		case strings.HasPrefix(line, "Display: "):
			current, elsewhere = nil, value(line, "mDisplayId") != "0"
		case !elsewhere:
			current = nil
			d.take(line)
		}
	}
	return d
}

func (d *dump) take(line string) {
	key, _, _ := strings.Cut(line, "=")
	switch key {
	case "mCurrentFocus":
		d.focus, d.saysFocus = named(line), true
	case "mFocusedApp":
		d.focusedApp = component(line)
	case "init":
		width, height, _ := strings.Cut(value(line, "cur"), "x")
		d.size = rect("0 0 " + width + " " + height)
	case "mGlobalConfiguration":
		if _, bounds, ok := strings.Cut(line, " mBounds=Rect"); ok {
			d.bounds = rect(strings.Replace(bounds, " - ", " ", 1))
		}
	case "mSystemDecorLayer":
		d.bounds = rect(value(line, "mScreenRect"))
	case "mRotation", "mDisplayFrozen":
		if turns, err := strconv.Atoi(value(line, "mRotation")); err == nil {
			d.rotation = turns & 3
		}
	default:
		for _, flag := range [...]string{"mAwake", "mScreenOnFully", "screenState", "mIsShowing", "mShowingLockscreen", "showing", "mKeyguardOccluded", "occluded"} {
			if v := value(line, flag); v != "" && d.flags[flag] == "" {
				d.flags[flag] = v
			}
		}
	}
}

// value returns the word after "key=", where that begins a word of the line.
func value(line, key string) string {
	for {
		before, after, ok := strings.Cut(line, key)
		if !ok {
			return ""
		}
		if (before == "" || before[len(before)-1] == ' ') && strings.HasPrefix(after, "=") {
			word, _, _ := strings.Cut(after[1:], " ")
			return strings.TrimRight(word, "}")
		}
		line = after
	}
}

// component returns PACKAGE/CLASS from a line that holds "ActivityRecord{HASH USER PACKAGE/CLASS TASK}".
func component(line string) string {
	_, record, _ := strings.Cut(line, "ActivityRecord{")
	if words := strings.Fields(record); len(words) > 2 {
		return strings.TrimRight(words[2], "}")
	}
	return ""
}

// numbers returns the whole numbers in a text.
func numbers(text string) (all []float64) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '-' && (r < '0' || r > '9') }) {
		if n, err := strconv.ParseInt(word, 10, 32); err == nil {
			all = append(all, float64(n))
		}
	}
	return all
}

// rect makes a box of a text's first four numbers.
func rect(text string) uitree.Rect {
	if n := numbers(text); len(n) >= 4 {
		return uitree.Rect{X0: n[0], Y0: n[1], X1: n[2], Y1: n[3]}
	}
	return uitree.Rect{}
}

func union(a, b uitree.Rect) uitree.Rect {
	switch {
	case b.Empty():
		return a
	case a.Empty():
		return b
	}
	return uitree.Rect{X0: min(a.X0, b.X0), Y0: min(a.Y0, b.Y0), X1: max(a.X1, b.X1), Y1: max(a.Y1, b.Y1)}
}
