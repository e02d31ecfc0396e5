package doctor

import (
	"os"
	"path/filepath"
)

const otherHome = "export AGENTKIT_HOME=/var/tmp/agentkit-$USER"

// checkState judges a state folder that is not made yet by the folder that would hold it.
func (m machine) checkState(a *Area) {
	state, err := m.findHome()
	if err != nil {
		a.Fail(err.Error(), otherHome)
		return
	}
	a.Note("%s", state)
	nearest := string(state)
	info, err := os.Stat(nearest)
	for err != nil && nearest != filepath.Dir(nearest) {
		nearest = filepath.Dir(nearest)
		info, err = os.Stat(nearest)
	}
	switch {
	case err != nil || !info.IsDir():
		a.Fail(nearest+" is not a folder", otherHome)
	case !m.access(nearest).denied:
	case nearest == string(state):
		a.Fail("you may not write to it, as happens after a run under sudo", "sudo chown -R $USER "+quote(nearest))
	default:
		a.Fail("you may not make it, in "+nearest, "sudo install -d -m 700 -o $USER "+quote(string(state)))
	}
}
