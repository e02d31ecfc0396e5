package library

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentkit/core/skill"
)

func learnedText(name string) []byte {
	return []byte("accepted: false\n" + skillText("a", name, "type: event, source: s/out"))
}

func (r *rig) content(name string) string {
	text, _ := os.ReadFile(r.path(name))
	return string(text)
}

func (r *rig) find() *skill.Skill {
	r.t.Helper()
	s, err := r.Find("a")
	r.must(err)
	return s
}

func (r *rig) accept() {
	r.t.Helper()
	p, err := r.Waiting("a")
	r.must(err)
	_, err = p.Accept()
	r.must(err)
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("want %q, got %v", want, err)
	}
}

func TestALearnedSkillHasNoTriggerUntilItIsAccepted(t *testing.T) {
	r := newRig(t)
	r.open(true)
	_, err := r.Propose("a", learnedText("one"), "")
	r.must(err)
	r.send("s/out", "1", 0)
	if r.armed.Load() || !r.List()[0].Unaccepted {
		t.Errorf("armed is %v, and the list %+v", r.armed.Load(), r.List())
	}
	r.accept()
	r.eventually("the trigger", r.armed.Load)
}

func TestANewVersionChangesNothingUntilItIsAccepted(t *testing.T) {
	r := newRig(t)
	first := skillText("a", "one", "type: manual")
	r.write("other name.yaml", first)
	r.open(false)
	for _, name := range []string{"two", "three"} {
		before := r.find()
		p, err := r.Propose("a", learnedText(name), "why\nworkflow: \x1b")
		r.must(err)
		if !strings.Contains(p.Diff, "+name: "+name) || r.find() != before || r.List()[0].Proposal != p.File {
			t.Fatalf("proposed %+v", p)
		}
		_, err = r.Repair(before, []byte(first), "")
		refused(t, err, "another version waits")
		r.accept()
		if s := r.find(); s.Name != name || s.Unaccepted || r.List()[0].Proposal != "" {
			t.Fatalf("in use is %+v", s)
		}
	}
	if r.content("previous/other name~1.yaml") != first || !strings.Contains(r.content("previous/other name.yaml"), "two") {
		t.Error("an old version is lost")
	}
}

func TestARepairIsForOneVersion(t *testing.T) {
	r := newRig(t)
	r.write("a.yml", string(learnedText("one")))
	r.open(false)
	_, err := r.Repair(r.find(), learnedText("two"), "moved")
	r.must(err)
	if r.accept(); r.find().Name != "two" || !r.find().Unaccepted {
		t.Errorf("a repair gave %+v", r.find())
	}

	old := r.find()
	shown, err := r.Repair(old, learnedText("three"), "moved")
	r.must(err)
	_, err = r.Repair(old, learnedText("three"), "moved")
	r.must(err)
	_, err = r.Repair(old, learnedText("four"), "moved")
	refused(t, err, "another version waits")
	_, err = r.Reject("a")
	r.must(err)
	_, err = r.Repair(old, learnedText("four"), "moved")
	r.must(err)
	_, err = shown.Accept()
	refused(t, err, "changed since it was shown")

	r.write("a.yml", string(learnedText("edited")))
	_, err = r.Waiting("a")
	refused(t, err, "stale")
	_, err = r.Repair(old, learnedText("five"), "moved")
	refused(t, err, "changed since the run began")
}

func TestWhatCannotBeSaved(t *testing.T) {
	r := newRig(t)
	r.write("a.yml", skillText("b", "one", "type: manual"))
	r.open(false)
	for _, id := range []string{"../a", "x/a", "..", ""} {
		_, err := r.Propose(id, learnedText("one"), "")
		refused(t, err, "not a skill's id")
		_, err = r.Reject(id)
		refused(t, err, "not a skill's id")
	}
	_, err := r.Propose("a", []byte(skillText("a", "one", "type: manual")), "")
	refused(t, err, "accepted: false")
	_, err = r.Propose("a", learnedText("one"), "")
	refused(t, err, "holds another skill")

	// A file in the folder's place stops root too, as a mode would not.
	r.folder.dir, r.stateDir = filepath.Join(r.path("a.yml"), "skills"), t.TempDir()
	r.folder.files = nil
	_, err = r.Propose("a", learnedText("one"), "")
	spare := filepath.Join(r.stateDir, "unsaved", "a.yml")
	refused(t, err, "this user can write. Its text is in "+spare)
	if text, _ := os.ReadFile(spare); string(text) != string(learnedText("one")) {
		t.Errorf("kept %q", text)
	}
}

func TestAMarkLastsUntilAPassOrAnEdit(t *testing.T) {
	r, state := newRig(t), t.TempDir()
	r.write("a.yml", skillText("a", "one", "type: manual"))
	restart := func(want string) {
		t.Helper()
		r.Library = Open(Config{Dir: r.dir, StateDir: state, Log: func(string, string) {}, Known: func() skill.Known {
			return skill.Known{Unchecked: []string{"led"}}
		}})
		if got := r.List()[0].NeedsPerson; got != want {
			t.Fatalf("the mark is %q, want %q", got, want)
		}
	}
	restart("")
	r.Ended(r.find(), false, "no Save button")
	r.Ended(r.find(), false, "")
	restart("no Save button")
	r.Ended(r.find(), true, "")
	restart("")
	r.Ended(r.find(), false, "no Save button")
	r.write("a.yml", skillText("a", "edited", "type: manual"))
	restart("")

	const later = `{"version": 2, "skills": []}`
	r.must(os.WriteFile(filepath.Join(state, "marks.json"), []byte(later), 0o600))
	restart("")
	r.Ended(r.find(), false, "no Save button")
	if text, _ := os.ReadFile(filepath.Join(state, "marks.json")); string(text) != later {
		t.Errorf("a later version's file became %s", text)
	}
}
