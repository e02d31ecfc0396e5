package graph

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"agentkit/internal/schema"
)

// A kind marks each key of its config that reaches into its machine with one of these
// formats. On a board such a key is held to the [Site], before the kind sees it.
const (
	// formatProgram is a program or a library, or a list that starts with a program.
	formatProgram = "program"
	// formatFolder is a folder that the node writes to.
	formatFolder = "folder"
	// formatProfile is a folder that a program takes its settings from.
	formatProfile = "profile"
	// formatEnvironment is a map of variables for a program.
	formatEnvironment = "environment"
	// formatUnconfined is a switch that opens the whole machine to the node's callers.
	formatUnconfined = "unconfined"
	// formatDisplay is the desktop to work, which is the owner's own unless it is virtualDisplay.
	formatDisplay  = "display"
	virtualDisplay = "virtual"
)

const (
	refusedVariable = "a variable can change which code runs, so machine %q takes only APP_*, TZ, LANG, NO_COLOR and RUST_LOG: "
	renameVariable  = "rename it, or set it in that daemon's environment or in a script among its programs"
)

// hubMaySet lists what is harmless, since no list could hold every variable
// by which some loader, interpreter or library runs a program or writes a file.
func hubMaySet(variable string) bool {
	return strings.HasPrefix(variable, "APP_") || slices.Contains([]string{"TZ", "LANG", "NO_COLOR", "RUST_LOG"}, variable)
}

// confined reports whether a node runs on a board, and this loader knows its entry.
func (l *loader) confined(d *draft) bool {
	return d.Machine != Local && !d.machineUnsure && (l.part == nil || !d.Remote)
}

// confineEntry holds the keys of a board's node to what boards allow. The hub
// can check only what does not depend on the board's folders.
func (l *loader) confineEntry(d *draft) {
	if !l.confined(d) {
		return
	}
	if d.Build != "" {
		l.errorf(d.at("build"), "machine %q builds nothing: put the built program in the folder that its daemon's --programs names", d.Machine)
	}
	for _, name := range slices.Sorted(maps.Keys(d.Env)) {
		if hubMaySet(name) {
			continue
		}
		if _, own := d.spec.Env[name]; own {
			l.errorf(d.at("env", name), refusedVariable+renameVariable, d.Machine)
		} else {
			l.errorf(root("env", name), refusedVariable+"move it to the env of the local nodes that need it", d.Machine)
		}
	}
	if l.site == nil {
		return
	}
	if d.Dir != l.site.Dir {
		l.refused(d.at("deploy", "working_dir"), l.site.checkFolder(d.Dir))
	}
	if d.Path != "" {
		d.Path = l.program(d.at("path"), d.spec.Path)
	}
	if d.python == defaultPython() {
		d.python = ""
	} else if d.python != "" {
		d.python = l.program(d.at("python"), d.python)
	}
}

// confineConfig returns a checked config with its marked values as the board allows them.
func (l *loader) confineConfig(d *draft, at place, s *schema.Schema, value any) any {
	if s == nil || !l.confined(d) {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		for key, property := range s.Properties {
			if _, set := value[key]; !set && property.Format == formatUnconfined && l.site != nil {
				value[key] = false // whatever the kind would choose by itself
			}
			if property.Format == formatDisplay && value[key] != virtualDisplay {
				l.errorf(at.in(key), "a desktop would open all of machine %q to the hub, so a board's node must have %s: %s", d.Machine, key, virtualDisplay)
			}
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if s.Format == formatEnvironment && !hubMaySet(key) {
				l.errorf(at.in(key), refusedVariable+renameVariable, d.Machine)
			}
			property, listed := s.Properties[key]
			if !listed {
				property = s.AdditionalProperties
			}
			value[key] = l.confineConfig(d, at.in(key), property, value[key])
		}
	case []any:
		for i := range value {
			item := s.Items
			if i == 0 && s.Format == formatProgram {
				item = s
			}
			value[i] = l.confineConfig(d, at.in(strconv.Itoa(i)), item, value[i])
		}
	case bool:
		if value && s.Format == formatUnconfined {
			l.errorf(at, "it would open all of machine %q to the hub, so only a local node may set it", d.Machine)
		}
	case string:
		if l.site != nil && value != "" {
			return l.confinePath(d, at, s.Format, value)
		}
	}
	return value
}

func (l *loader) confinePath(d *draft, at place, format, name string) string {
	switch format {
	case formatProgram:
		return l.program(at, name)
	case formatFolder:
		whole := resolve(d.Dir, name) // as it was checked: the kernel would take .. after a link elsewhere
		l.refused(at, l.site.checkFolder(whole))
		return whole
	case formatProfile:
		folder, err := l.site.profile(name)
		l.refused(at, err)
		return cmp.Or(folder, name)
	}
	return name
}

func (l *loader) program(at place, name string) string {
	whole, err := l.site.program(name)
	l.refused(at, err)
	return cmp.Or(whole, name)
}

// refused reports the site's refusal, if there is one.
func (l *loader) refused(at place, refusal error) {
	if refusal != nil {
		l.errorf(at, "%v", refusal)
	}
}
