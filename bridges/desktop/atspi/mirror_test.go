package atspi

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func scripted(t *testing.T, things map[string]*thing, test func(*testing.T, *script)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		test(t, play(t, map[string]map[string]*thing{first: things, second: windowOf(map[string]*thing{})}))
	})
}

func TestAWarmReadAsksForWhatEventsName(t *testing.T) {
	things := windowOf(map[string]*thing{
		"a": {role: RoleLabel, name: "A"}, "b": {role: RoleLabel, name: "B"}, "secret": {role: RolePassword, text: "hunter2"},
		"away": {role: RolePanel, hidden: true, children: []string{"c"}}, "c": {role: RoleLabel},
	}, "a", "b", "secret", "away")
	scripted(t, things, func(t *testing.T, s *script) {
		if got := s.objects(); len(got) != 4 || got["secret"].Length != 7 || s.wasAsked("secret.GetText") || s.wasAsked("c.GetState") {
			t.Errorf("got %v after asking %v", got, s.asked)
		}
		s.change(func() { things["a"].name = "A2" })
		s.emit("a", "PropertyChange", "accessible-name", "a")
		if got := s.objects(); got["a"].Name != "A2" || s.wasAsked("b.Name") || !s.wasAsked("b.GetExtents") {
			t.Errorf("got %q after asking %v", got["a"].Name, s.asked)
		}
	})
}

func TestAPathThatIsUsedAgainIsAnotherObject(t *testing.T) {
	things := windowOf(map[string]*thing{
		"told": {role: RolePanel, children: []string{"inner"}}, "inner": {role: RoleButton}, "untold": {role: RoleButton},
		"recast": {role: RoleButton}, "row": {role: RoleListItem, name: "Ann"}, "hides": {role: RoleButton},
	}, "told", "untold", "recast", "row", "hides")
	scripted(t, things, func(t *testing.T, s *script) {
		before, all := s.objects(), things["window"].children
		s.change(func() {
			things["window"].children, things["hides"].hidden = []string{"told", "recast", "row", "hides"}, true
		})
		s.emit("window", "ModelChanged", "", "window")
		if got := s.objects(); got["untold"] != nil || got["hides"] != nil {
			t.Errorf("got %v", got)
		}
		s.change(func() {
			things["window"].children, things["hides"].hidden, things["recast"].role, things["row"].name = all, false, RoleLabel, "Bob"
		})
		s.emit("window", "ChildrenChanged", "remove", "told")
		s.emit("recast", "PropertyChange", "accessible-role", "recast")
		s.emit("row", "PropertyChange", "accessible-name", "row")
		s.emit("hides", "StateChanged", "showing", "hides")
		after := s.objects()
		for id, o := range before {
			if same := after[id].Key == o.Key; same != (id == "window" || id == "hides") {
				t.Errorf("%s kept its key: %v", id, same)
			}
		}
	})
}

func TestWhatAProgramSendsIsBounded(t *testing.T) {
	things := windowOf(map[string]*thing{
		"loop": {role: RolePanel, children: []string{"window", "loop", "root", "long", "long", "missing"}},
		"long": {role: RoleText, text: strings.Repeat("x", 2*maxText), name: strings.Repeat("é", maxName)},
		"huge": {role: RoleLabel, name: strings.Repeat("x", maxMessage)}, "table": {role: RoleTable, cells: 1_000_000, top: 500_000},
	}, "loop", "long", "huge", "table", "deep0")
	for i := range 2 * maxDepth {
		things[fmt.Sprint("deep", i)] = &thing{role: RoleFiller, children: []string{fmt.Sprint("deep", i+1)}}
	}
	scripted(t, things, func(t *testing.T, s *script) {
		got := s.objects()
		if long := got["long"]; len(long.Text) != maxText+len("…") || len(long.Name) != maxName+len("…") || got["huge"].Name != "" {
			t.Errorf("texts of %d, %d and %d bytes", len(long.Text), len(long.Name), len(got["huge"].Name))
		}
		if last := got[fmt.Sprint("deep", maxDepth-2)]; last == nil || !last.Unread || last.Children != nil || got["loop"].Children != nil {
			t.Errorf("the chain ends in %+v, and the loop is %+v", last, got["loop"])
		}
		if table := got["table"]; got["cell500000"] == nil || got["cell500015"] == nil || len(table.Children) > 50 ||
			table.Skipped != 1_000_000-len(table.Children) || s.wasAsked("table.GetChildren") {
			t.Errorf("the table has %d cells, and skips %d", len(table.Children), table.Skipped)
		}
	})
}

func TestTooManyObjectsAreLeftUnread(t *testing.T) {
	w := &walk{pipeline: new(pipeline), mirror: &mirror{records: map[string]*record{}, pass: 1}, objects: maxObjects - 1}
	list := &record{children: []string{"/a", "/b"}}
	for _, path := range list.children {
		w.record(path).stale = 0
	}
	list.depth = 1
	if w.descend(list, setting{}); !list.unread || w.records["/a"].pass != 1 || w.records["/b"].pass != 0 {
		t.Errorf("%+v, with %+v", list, w.records["/b"])
	}
}

func TestAStormOfEventsIsNotKept(t *testing.T) {
	things := windowOf(map[string]*thing{"a": {role: RoleLabel, name: "A"}}, "a")
	scripted(t, things, func(t *testing.T, s *script) {
		p := s.objects()["a"].Program
		for i := range maxNews + 10 {
			p.note(&message{member: "TextChanged", path: fmt.Sprint("/storm", i)})
		}
		if len(p.news.of) > maxNews {
			t.Errorf("%d events are kept", len(p.news.of))
		}
		s.change(func() { things["a"].name = "A2" })
		s.emit("a", "PropertyChange", "accessible-name", "a")
		if got := s.objects()["a"].Name; got != "A2" {
			t.Errorf("the change in the storm is lost: %q", got)
		}
	})
}

func TestASilentProgramIsWaitedForOnce(t *testing.T) {
	things := windowOf(map[string]*thing{"a": {role: RoleLabel, name: "A"}}, "a")
	scripted(t, things, func(t *testing.T, s *script) {
		a := s.objects()["a"]
		s.change(func() { s.stopped[first] = nil })
		began := time.Now()
		for range 5 {
			if views := s.read(); !errors.Is(views[0].Err, ErrSilent) || views[1].Err != nil || len(views[1].Windows) != 1 {
				t.Errorf("got %+v", views)
			}
		}
		s.change(func() {
			if took := time.Since(began); took != patience || len(s.stopped[first]) != 1 {
				t.Errorf("five reads took %s and sent %d calls", took, len(s.stopped[first]))
			}
		})
		if _, err := a.Call(t.Context(), "Action.DoAction", int32(0)); !errors.Is(err, ErrSilent) || time.Since(began) != patience+callTime {
			t.Errorf("a call gave %v after %s", err, time.Since(began))
		}
		s.resume(first)
		synctest.Wait()
		if again := s.objects()["a"]; again.Key != a.Key {
			t.Errorf("%+v is now %+v", a, again)
		}
	})
}

func TestAProgramThatEndsInMidReadIsLeftOut(t *testing.T) {
	t.Parallel()
	for last, ended := 1, true; ended; last++ {
		synctest.Test(t, func(t *testing.T) {
			s := play(t, map[string]map[string]*thing{
				first: windowOf(map[string]*thing{"a": {role: RoleButton}}, "a"), second: windowOf(map[string]*thing{}),
			})
			calls, began := 0, time.Now()
			s.change(func() {
				s.onCall = func(program string) {
					if program == first {
						if calls++; calls == last {
							delete(s.programs, first)
						}
					}
				}
			})
			views := s.read()
			s.change(func() { ended = calls >= last })
			if ended && (len(views) != 1 || views[0].Err != nil || views[0].Program.name != second) || time.Since(began) > 0 || !ended && last < 20 {
				t.Errorf("ending at call %d gave %+v after %s", last, views, time.Since(began))
			}
		})
	}
}
