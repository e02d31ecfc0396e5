package simphone

import (
	"image"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentkit/bridges/android/simphone/widget"
)

func (p *Phone) input(c *Call, args []string) int {
	if slices.Contains([]string{"touchscreen", "keyboard", "dpad", "mouse"}, first(args)) {
		args = args[1:]
	}
	if len(args) == 0 {
		return c.Fail(1, "Usage: input [<source>] <command> [<arg>...]")
	}
	verb, args := args[0], args[1:]
	valid := len(args) > 0
	switch {
	case verb == "tap":
		n, ok := numbers(args, 2, 2)
		if valid = ok; ok {
			p.touch(widget.Stroke{From: image.Pt(n[0], n[1]), To: image.Pt(n[0], n[1])})
		}
	case verb == "swipe", verb == "draganddrop" && p.since(26):
		valid = p.swipe(args, pick(verb == "swipe", 0, widget.LongPress))
	case verb == "motionevent" && p.since(29):
		valid = valid && p.motion(strings.ToUpper(args[0]), args[1:])
	case verb == "text":
		// Android 12 and later ignore further arguments.
		if valid = valid && (len(args) == 1 || p.since(31)); valid && !p.typeText(args[0]) {
			const crash = "NullPointerException: Attempt to get length of null array"
			if !p.since(31) {
				return c.Fail(137, "java.lang.%s\nKilled", crash)
			}
			return throw(c, verb, crash)
		}
	case verb == "keyevent":
		for _, code := range args {
			p.press(keyFor(code))
		}
	case verb == "keycombination" && p.since(31):
		valid = p.combine(args)
	case p.since(31):
		return c.Say("Unknown command: %s", verb)
	default:
		return c.Fail(0, "Error: Unknown command: %s\nUsage: input [<source>] <command> [<arg>...]", verb)
	}
	switch {
	case valid:
		return 0
	case p.since(31):
		return throw(c, verb, "IllegalArgumentException: Error: Invalid arguments for command: "+verb)
	}
	return c.Fail(0, "Error: Invalid arguments for command: %s\nUsage: input [<source>] <command> [<arg>...]", verb)
}

func numbers(args []string, least, most int) ([]int, bool) {
	var all []int
	for _, arg := range args {
		f, err := strconv.ParseFloat(arg, 32)
		if err != nil || math.IsNaN(f) {
			return nil, false
		}
		all = append(all, int(math.Floor(max(-1e6, min(f, 1e6)))))
	}
	return all, least <= len(all) && len(all) <= most
}

// swipe moves a finger that first rests for hold. The rest counts towards the duration.
func (p *Phone) swipe(args []string, hold time.Duration) bool {
	n, ok := numbers(args, 4, 5)
	if !ok || len(n) == 5 && strings.ContainsAny(args[4], ".eE") {
		return false
	}
	duration := 300 * time.Millisecond
	if len(n) == 5 && n[4] >= 0 {
		duration = time.Duration(n[4]) * time.Millisecond
	}
	p.touch(widget.Stroke{From: image.Pt(n[0], n[1]), To: image.Pt(n[2], n[3]), Hold: hold, Move: max(0, duration-hold)})
	return true
}

// finger is a stroke that motionevent has begun. It is delivered when it ends.
type finger struct {
	from        image.Point
	down, moved time.Time
}

func (p *Phone) motion(action string, args []string) bool {
	n, ok := numbers(args, 2, 2)
	switch f, now := &p.finger, time.Now(); {
	case action == "CANCEL":
		*f = finger{}
	case !ok:
		return false
	case action == "DOWN":
		*f = finger{from: image.Pt(n[0], n[1]), down: now}
	case action != "MOVE" && action != "UP":
		return false
	case !f.down.IsZero():
		if f.moved.IsZero() {
			f.moved = now
		}
		if action == "UP" {
			p.touch(widget.Stroke{From: f.from, To: image.Pt(n[0], n[1]), Hold: f.moved.Sub(f.down), Move: now.Sub(f.moved)})
			*f = finger{}
		}
	}
	return true
}

// typeText presses the keys for a text, or none of them if one has no key.
func (p *Phone) typeText(text string) bool {
	if strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' && r != '\t' }) {
		return false
	}
	for _, r := range strings.ReplaceAll(text, "%s", " ") {
		key := widget.Key{Char: r}
		if i := strings.IndexRune("\n\t ", r); i >= 0 {
			key.Name = [...]string{"ENTER", "TAB", "SPACE"}[i]
		}
		p.press(key)
	}
	return true
}

// combine holds keys down together. Only from API 33 do they modify each other.
func (p *Phone) combine(args []string) bool {
	if first(args) == "-t" && len(args) > 1 && p.since(33) {
		args = args[2:]
	}
	if len(args) < 2 || slices.ContainsFunc(args, func(code string) bool { return keyFor(code).Name == "" }) {
		return false
	}
	var ctrl, shift, other bool
	for _, code := range args {
		key := keyFor(code)
		if key.Ctrl, key.Shift = ctrl, shift; shift && 'a' <= key.Char && key.Char <= 'z' {
			key.Char -= 'a' - 'A'
		}
		if !other {
			p.press(key)
		}
		if p.since(33) {
			ctrl, shift = ctrl || strings.HasPrefix(key.Name, "CTRL_"), shift || strings.HasPrefix(key.Name, "SHIFT_")
			other = other || strings.HasPrefix(key.Name, "ALT_") || strings.HasPrefix(key.Name, "META_")
		}
	}
	return true
}
