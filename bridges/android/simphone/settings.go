package simphone

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	enabledServices  = "secure/enabled_accessibility_services"
	enabledKeyboards = "secure/enabled_input_methods"
	currentKeyboard  = "secure/default_input_method"
	autoRotate       = "system/accelerometer_rotation"
	userRotation     = "system/user_rotation"

	maxSettings     = 1024
	maxSettingBytes = 32 << 10
)

func (p *Phone) settingsTool(c *Call, args []string) int {
	if len(args) < 2 || !slices.Contains([]string{"system", "secure", "global"}, args[1]) {
		return c.Fail(255, "Invalid namespace or command")
	}
	key := args[1] + "/" + first(args[2:])
	value, set := p.settings[key]
	switch verb := args[0]; {
	case verb == "get" && len(args) == 3:
		return c.Say("%s", pick(set, value, "null"))
	case verb == "put" && len(args) == 4:
		if len(key)+len(args[3]) > maxSettingBytes || !set && len(p.settings) >= maxSettings {
			return throw(c, verb, "IllegalStateException: You are adding too many system settings.")
		}
		p.putSetting(key, args[3])
		return 0
	case verb == "delete" && len(args) == 3:
		delete(p.settings, key)
		return c.Say("Deleted %d rows", pick(set, 1, 0))
	case verb == "list" && len(args) == 2:
		for _, other := range slices.Sorted(maps.Keys(p.settings)) {
			if name, ok := strings.CutPrefix(other, key); ok {
				c.Say("%s=%s", name, p.settings[other])
			}
		}
		return 0
	}
	return c.Fail(255, "Bad arguments")
}

func (p *Phone) putSetting(key, value string) {
	p.settings[key] = value
	switch {
	case key == enabledServices:
		p.settings["secure/accessibility_enabled"] = pick(value == "", "0", "1")
	case (key == userRotation || key == autoRotate) && p.settings[autoRotate] == "0":
		turns, _ := strconv.Atoi(p.settings[userRotation])
		p.rotation = turns & 3
	}
}

// components returns the entries of a setting that is a list.
func (p *Phone) components(key string) []string {
	return strings.FieldsFunc(p.settings[key], func(r rune) bool { return r == ':' })
}

func (p *Phone) lists(key, component string) bool {
	return slices.ContainsFunc(p.components(key), func(c string) bool { return shortComponent(c) == shortComponent(component) })
}

func (p *Phone) dropComponents(key, pkg string) {
	all := p.components(key)
	if kept := slices.DeleteFunc(all, func(c string) bool { return strings.HasPrefix(c, pkg+"/") }); len(kept) < len(all) {
		p.putSetting(key, strings.Join(kept, ":"))
	}
}
