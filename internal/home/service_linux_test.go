package home

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// withService returns a user's state folder, which does not exist yet, beside an installed service.
func withService(t *testing.T) (own Home) {
	t.Helper()
	t.Setenv("AGENTKIT_HOME", "")
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	service = Home(sharedDir(t))
	t.Cleanup(func() { service = Service })
	own, err := Find()
	if err != nil {
		t.Fatal(err)
	}
	return own
}

func sharedDir(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.Chmod(dir, SharedMode); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestAPrivateFlowIsPickedOnlyIfNoOtherRuns(t *testing.T) {
	own := withService(t)
	expect := func(name, want string) {
		t.Helper()
		state, _ := Target(name)
		if got, err := state.Pick(name); got.Name != want {
			t.Errorf("%q picks %q (%v), and not %s", name, got.Name, err, want)
		}
	}
	release, err := own.Flow("private").NameLock().Take(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	claim(t, own.Flow("private"))
	expect("", "private")
	claim(t, service.Flow("served"))
	expect("", "served")
	claim(t, own.Flow("mine"))
	expect("", "mine")
	expect("private", "private")
}

func TestTargetIsTheOwnFlowOrElseTheService(t *testing.T) {
	own := withService(t)
	expect := func(why, name string, want Home) {
		t.Helper()
		if got, err := Target(name); got != want || err != nil {
			t.Errorf("%s: Target(%q) = %s, %v; want %s", why, name, got, err, want)
		}
	}
	expect("the user has no folder", "", service)
	if _, err := service.Pick(""); !errors.Is(err, ErrNotRunning) || !strings.Contains(err.Error(), "systemctl status") {
		t.Errorf("a stopped service gives %v", err)
	}

	claim(t, service.Flow("served"))
	release := claim(t, own.Flow("mine"))
	expect("the user's flow runs", "", own)
	expect("the service's flow is named", "served", service)
	if all, err := All(); !slices.Equal(all, []Home{own, service}) {
		t.Errorf("All() = %v, %v", all, err)
	}

	release()
	expect("the user's flow has ended", "", service)
	expect("the ended flow is named", "mine", own)

	t.Setenv("AGENTKIT_HOME", string(own))
	expect("a folder is chosen", "served", own)

	t.Setenv("AGENTKIT_HOME", "")
	if err := os.Chmod(string(service), 0o700); err != nil {
		t.Fatal(err)
	}
	expect("the service is uninstalled", "", own)
}

func TestOnlyTheServiceSharesWithItsGroup(t *testing.T) {
	withService(t)
	for state, want := range map[Home][2]fs.FileMode{
		service: {0o770, 0o660},
		// A team's folder has the same mode, and credentials in it are still private.
		Home(filepath.Join(sharedDir(t), "state")): {0o700, 0o600},
	} {
		flow := state.Flow("f")
		claim(t, flow)
		log, err := OpenFile(filepath.Join(flow.Logs(), "log"), os.O_WRONLY)
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(log.Close(), WriteFile(flow.DynamicLaunch("n"), nil)); err != nil {
			t.Fatal(err)
		}
		err = filepath.Walk(string(state), func(path string, info fs.FileInfo, err error) error {
			if err != nil {
				return err
			}
			if mode := info.Mode().Perm(); info.IsDir() && mode != want[0] || !info.IsDir() && mode != want[1] {
				t.Errorf("%s has mode %v", path, mode)
			}
			return nil
		})
		if err != nil || flow.Home() != state {
			t.Errorf("in %s: %v, %v", state, flow.Home(), err)
		}
	}
}
