package simphone

import (
	"encoding/base64"
	"slices"
	"strings"
)

const (
	keyboardPackage    = "sim.keyboard"
	systemKeyboard     = keyboardPackage + "/.LatinIME"
	adbKeyboardPackage = "com.android.adbkeyboard"
	adbKeyboard        = adbKeyboardPackage + "/.AdbIME"
)

// keyboards returns the input methods that are installed.
func (p *Phone) keyboards() []string {
	return slices.DeleteFunc([]string{systemKeyboard, adbKeyboard, OldPortal.keyboard(), NewPortal.keyboard()}, func(id string) bool {
		pkg, _, _ := strings.Cut(id, "/")
		return p.app(pkg) == nil
	})
}

func (p *Phone) ime(c *Call, args []string) int {
	verb := first(args)
	if verb == "list" && slices.Contains(args, "-s") {
		for _, id := range p.keyboards() {
			if slices.Contains(args, "-a") || p.lists(enabledKeyboards, id) {
				c.Say("%s", id)
			}
		}
		return 0
	}
	if len(args) != 2 || !slices.Contains([]string{"enable", "disable", "set"}, verb) {
		return c.Fail(255, "Unknown command: %s", strings.Join(args, " "))
	}
	id := args[1]
	pkg, _, _ := strings.Cut(id, "/")
	enabled := p.lists(enabledKeyboards, id)
	switch {
	case !slices.Contains(p.keyboards(), id), verb == "set" && !enabled && p.since(29):
		return c.Fail(255, "Unknown input method %s cannot be %s for user #0", id, pick(verb == "set", "selected", verb+"d"))
	case verb == "set":
		p.settings[currentKeyboard] = id
		return c.Say("Input method %s selected%s", id, pick(p.since(29), " for user #0", ""))
	case verb == "disable":
		if p.dropComponents(enabledKeyboards, pkg); p.settings[currentKeyboard] == id {
			p.settings[currentKeyboard] = first(p.components(enabledKeyboards))
		}
	case !enabled:
		p.settings[enabledKeyboards] = strings.Join(append(p.components(enabledKeyboards), id), ":")
	}
	return c.Say("Input method %s: %s %sd%s", id, pick(enabled == (verb == "enable"), "already", "now"), verb, pick(p.since(29), " for user #0", ""))
}

// tellADBKeyboard delivers a broadcast, which ADBKeyboard hears only while it is the current keyboard.
func (p *Phone) tellADBKeyboard(in intent) {
	if p.settings[currentKeyboard] != adbKeyboard || in.pkg != "" && in.pkg != adbKeyboardPackage {
		return
	}
	switch w := p.focused(); in.action {
	case "ADB_INPUT_TEXT":
		w.Commit(in.extras["msg"], false)
	case "ADB_INPUT_B64":
		if text, ok := decodeBase64(in.extras["msg"]); ok {
			w.Commit(text, false)
		}
	case "ADB_CLEAR_TEXT":
		w.Commit("", true)
	case "ADB_INPUT_CODE":
		p.press(keyFor(in.extras["code"]))
	}
}

func decodeBase64(encoded string) (string, bool) {
	text, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\n"))
	return string(text), err == nil
}
