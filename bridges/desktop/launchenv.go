package desktop

import (
	"path"
	"slices"
	"strings"
)

// treeMarker begins the name of the variable by which a supervisor finds, and ends, all that a node has started.
const treeMarker = "AGENTKIT_TREE_"

// withheld reports whether a program is started without a variable: one that may hold a secret, a key or the
// flow's credentials, or that switches accessibility off.
func withheld(name string) bool {
	globs := []string{"AGENTKIT_*", "NATS_*", "*KEY", "*TOKEN", "*SECRET*", "*PASSW*", "*_PASS", "NO_AT_BRIDGE", "GTK_A11Y"}
	return slices.ContainsFunc(globs, func(glob string) bool {
		matches, _ := path.Match(glob, strings.ToUpper(name)) // the globs are well formed
		return matches
	})
}

// programEnv returns the environment of a program on the desktop that env leads to.
// Only a program that is bound to the node keeps the supervisor's marker.
func programEnv(env []string, bound bool) []string {
	kept := slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, treeMarker) {
			return !bound
		}
		return withheld(name)
	})
	// For Qt, Chromium and Firefox. GTK has accessibility unless it is told otherwise.
	return append(kept, "QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1", "ACCESSIBILITY_ENABLED=1", "GNOME_ACCESSIBILITY=1")
}
