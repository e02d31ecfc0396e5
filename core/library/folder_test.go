package library

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentkit/core/catalog"
	"agentkit/core/skill"
)

func (r *rig) finds(id, name string) {
	r.t.Helper()
	if found, err := r.Find(id); err != nil || found.Name != name {
		r.t.Fatalf("Find(%q) = %+v, %v; want %s", id, found, err, name)
	}
}

func (r *rig) refuses(id, reason string) {
	r.t.Helper()
	_, err := r.Find(id)
	if err == nil || catalog.Classify(err).Class != catalog.Invalid || !strings.Contains(err.Error(), reason) {
		r.t.Fatalf("Find(%q) gave %v; want an invalid error with %q", id, err, reason)
	}
}

func TestFindSeesEachEdit(t *testing.T) {
	r := newRig(t)
	r.open(false)
	r.refuses("heat", "there are none")
	r.write("a.yml", "skill_id: heat\n")
	r.refuses("heat", "a.yml")
	r.write("b.yaml", "{")
	r.refuses("b", "b.yaml")
	for _, name := range []string{"one", "two"} {
		r.write("a.yml", skillText("heat", name, "type: event, source: a/b"))
		r.finds("heat", name)
	}
	r.refuses("haet", `did you mean "heat"`)

	r.write("a.yml", "workflow: 3\n")
	r.finds("heat", "two")
	if entry := r.List()[0]; entry.ID != "heat" || entry.Trigger != "event a/b" || !strings.Contains(entry.Error, "a.yml:1") {
		t.Errorf("got %+v", entry)
	}
	r.loggedOnce("keeps its last good version")
	r.must(os.Remove(r.path("a.yml")))
	r.refuses("heat", "no skill")
	if r.armed.Load() || len(r.handlers) > 0 {
		t.Error("a trigger was armed")
	}
}

func TestOtherFilesAreIgnored(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"A.YML", ".#a.yml", "._a.yml", "#a.yml#", "a.yml~", ".a.yml.swp", "~$a.yml", "notes.txt", "old.yml/a.yml"} {
		r.write(name, skillText("a", "one", ""))
	}
	r.open(false)
	if entries := r.List(); len(entries) != 1 || entries[0].Error != "" {
		t.Errorf("got %+v", entries)
	}
}

func TestADuplicateNeverDisplacesASkill(t *testing.T) {
	r := newRig(t)
	r.write("b.yml", skillText("heat", "original", ""))
	r.open(false)
	r.write("a.yml", skillText("heat", "copy", ""))
	r.finds("heat", "original")
	if entries := r.List(); !strings.Contains(entries[0].Error, "already used by b.yml") || entries[1].Error != "" {
		t.Errorf("got %+v", entries)
	}
	r.loggedOnce("already used")
	r.must(os.Remove(r.path("b.yml")))
	r.finds("heat", "copy")
}

func TestTheLimitKeepsOutNewcomers(t *testing.T) {
	r := newRig(t)
	r.write("z.yml", skillText("z", "first", ""))
	r.open(false)
	for i := range maxFiles {
		r.write(fmt.Sprintf("%03d.yml", i), skillText(fmt.Sprint("s", i), "later", ""))
	}
	r.finds("z", "first")
	r.refuses(fmt.Sprint("s", maxFiles-1), "only 500 are read")
	r.loggedOnce("only 500 are read")
}

func TestChangesAreNoticed(t *testing.T) {
	r := newRig(t)
	r.open(true)
	r.write("a.yml", skillText("a", "one", ""))
	r.awaitLog(`"a" added`)
	r.write("a.yml.tmp", skillText("a", "two", ""))
	r.must(os.Rename(r.path("a.yml.tmp"), r.path("a.yml")))
	r.awaitLog(`"a" reloaded from a.yml`)
	r.must(os.Rename(r.path("a.yml"), r.path("b.yml")))
	r.awaitLog(`"a" reloaded from b.yml`)
	r.must(os.Rename(r.dir, r.dir+".old"))
	r.awaitLog(`"a" removed`)
	r.write("c.yml", skillText("c", "one", ""))
	r.awaitLog(`"c" added`)
	r.must(os.Remove(r.path("c.yml")))
	r.awaitLog(`"c" removed`)
	if strings.Contains(r.log(), "cannot watch") {
		t.Errorf("the folder was polled:\n%s", r.log())
	}
}

func TestALinkedFileIsWatched(t *testing.T) {
	r := newRig(t)
	target := filepath.Join(t.TempDir(), "real.yml")
	r.must(os.WriteFile(target, []byte(skillText("a", "one", "")), 0o600))
	r.must(os.Mkdir(r.dir, 0o700))
	if err := os.Symlink(target, r.path("a.yml")); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	r.open(true)
	r.must(os.WriteFile(target, []byte(skillText("a", "two", "")), 0o600))
	r.awaitLog(`"a" reloaded`)
}

func TestAFolderThatCannotBeWatchedIsPolled(t *testing.T) {
	r := newRig(t)
	r.dir = filepath.Join(r.dir, "deeper")
	r.open(true)
	r.write("a.yml", skillText("a", "one", ""))
	r.awaitLog(`"a" added`)
	r.loggedOnce("cannot watch")
}

func TestAMissingChildOnlyWarns(t *testing.T) {
	r := newRig(t)
	r.write("a.yml", "name: A\nworkflow: [{step_id: s, action: core.skill, params: {skill: b}}]\n")
	known := skill.Known{Unchecked: []string{"core"}}
	var logged []string
	l := Open(Config{Dir: r.dir, Known: func() skill.Known { return known }, Log: func(_, line string) { logged = append(logged, line) }})
	defer l.Close()
	if _, err := l.Find("a"); err != nil || len(logged) != 1 || !strings.Contains(logged[0], `warning: step "s": no skill "b"`) {
		t.Errorf("got %v, and logged %q", err, logged)
	}
}
