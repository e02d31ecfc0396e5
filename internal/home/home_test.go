package home

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func claim(t *testing.T, flow Flow) (release func()) {
	t.Helper()
	release, err := flow.Claim(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(release)
	return release
}

func TestFind(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, name := range []string{"HOME", "USERPROFILE"} {
		t.Setenv(name, filepath.Join(dir, "user"))
	}
	for _, c := range []struct{ own, xdg, want string }{
		{"relative", dir, "relative"},
		{"", filepath.Join(dir, "xdg"), "xdg/agentkit"},
		{"", "not-absolute", "user/.local/state/agentkit"},
	} {
		t.Setenv("AGENTKIT_HOME", c.own)
		t.Setenv("XDG_STATE_HOME", c.xdg)
		if got, err := Find(); err != nil || string(got) != filepath.Join(dir, c.want) {
			t.Errorf("%+v: got %s (%v)", c, got, err)
		}
	}
}

func TestEveryNameHasItsOwnFolder(t *testing.T) {
	h := Home(t.TempDir())
	names := []string{"plain", "..", ".", "a/b", `a\b`, "a%2Fb", "温度 é", strings.Repeat("ताप्", 16), strings.Repeat("/", 64)}
	for _, name := range names {
		flow := h.Flow(name)
		claim(t, flow)
		if parent := filepath.Dir(flow.dir); parent != filepath.Join(string(h), "flows") {
			t.Errorf("%q is kept in %s", name, parent)
		}
	}
	running, err := h.Running()
	if got := slices.Sorted(slices.Values(Names(running))); err != nil || !slices.Equal(got, slices.Sorted(slices.Values(names))) {
		t.Errorf("got %q (%v)", got, err)
	}
}

func TestClaim(t *testing.T) {
	flow := Home(t.TempDir()).Flow("a")
	if err := WriteFile(flow.Bus(), []byte("left by a crash")); err != nil {
		t.Fatal(err)
	}
	if flow.Running() {
		t.Error("it runs before it is claimed")
	}
	release := claim(t, flow)
	if _, err := os.Stat(flow.Bus()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("old credentials are kept: %v", err)
	}
	if _, err := flow.Claim(t.Context()); err == nil || !strings.Contains(err.Error(), "already running") {
		t.Errorf("a second claim gave %v", err)
	}
	release()
	if flow.AwaitEnd(t.Context()); flow.Running() {
		t.Error("it runs after its release")
	}
}

func TestPick(t *testing.T) {
	h := Home(t.TempDir())
	expect := func(name, want string, wantErr error) {
		t.Helper()
		if flow, err := h.Pick(name); flow.Name != want || !errors.Is(err, wantErr) {
			t.Errorf("Pick(%q) = %q, %v", name, flow.Name, err)
		}
	}
	expect("", "", ErrNotRunning)
	release := claim(t, h.Flow("a"))
	expect("", "a", nil)
	expect("b", "", ErrNotRunning)
	claim(t, h.Flow("b"))
	expect("", "", ErrSeveral)
	expect("b", "b", nil)
	release()
	expect("", "b", nil)
}

func TestWriteFileLeavesNoDraft(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "deep", "file")
	if err := errors.Join(WriteFile(path, []byte("the old content")), WriteFile(path, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	if text, err := os.ReadFile(path); string(text) != "new" {
		t.Errorf("got %q (%v)", text, err)
	}
	if WriteFile(filepath.Dir(path), nil) == nil {
		t.Error("a folder was replaced")
	}
	if entries, err := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("got %v (%v)", entries, err)
	}
	if err := errors.Join(Remove(path), Remove(path)); err != nil {
		t.Error(err)
	}
}
