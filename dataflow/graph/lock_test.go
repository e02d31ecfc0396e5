package graph

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	pb "agentkit/proto/agentkit/v1"
)

type lockedConfig struct {
	Env      map[string]string `json:"env" format:"environment"`
	Accepted []byte            `json:"accepted" format:"locked"`
}

// lockedKinds has a kind whose summary is its entry in the lock.
func lockedKinds() Kinds {
	return Kinds{"tools": kind(func(_ *pb.Setup, c lockedConfig) *pb.Description { return &pb.Description{Summary: string(c.Accepted)} })}
}

const lockedFlow = "nodes: [{id: a, kind: tools, deploy: {machine: pi}}]\n"

func loadLocked(t *testing.T, flow, lock string) (*Flow, Problems) {
	t.Helper()
	dir := t.TempDir()
	if lock != "" {
		write(t, dir, "room.lock", lock)
	}
	return Load(write(t, dir, "room.yml", flow), lockedKinds())
}

func TestALockedEntryReachesItsNodeOnABoard(t *testing.T) {
	entry := `["{{secret.MAIL}}","` + strings.Repeat("x", maxConfig) + `"]`
	load := func(lock string) *Flow {
		t.Helper()
		f, problems := loadLocked(t, lockedFlow, lock)
		if problems != nil {
			t.Fatal(problems)
		}
		return f
	}
	f := load(`{"version":1,"nodes":{"a":` + entry + `}}`)
	board, err := FromPart(sent(t, f, "pi"), lockedKinds(), Site{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	if n := board.Nodes[0]; n.Declared.GetSummary() != entry || strings.Contains(n.Setup.GetConfig(), "secret.") {
		t.Errorf("the board has %.80s", n.Setup.GetConfig())
	}
	resaved := load("\ufeff{\r\n\"version\": 1,\r\n\"nodes\": {\"b\": 1, \"a\": " + strings.Replace(entry, ",", ",\r\n ", 1) + "}}\r\n")
	changed := load(`{"version":1,"nodes":{"a":[]}}`)
	if config := f.Nodes[0].Setup.GetConfig(); config != resaved.Nodes[0].Setup.GetConfig() || config == changed.Nodes[0].Setup.GetConfig() {
		t.Error("a node must change when its entry does, and only then")
	}
}

func TestProblemsWithALock(t *testing.T) {
	for _, c := range []struct{ flow, lock, want string }{
		{lockedFlow, "", "offers no tool until you accept some, with `agentkit tools accept a -f "},
		{lockedFlow, "{\r\n\"version\": 1,\r\n<<<<<<< HEAD\r\n", "room.lock is damaged: line 3: invalid character '<'"},
		{lockedFlow, "\ufeff", "room.lock is damaged: line 1: unexpected end"},
		{lockedFlow, `{"nodes":{}}`, `room.lock is damaged: it needs "version": 1`},
		{lockedFlow, `{"version":2,"nodes":[]}`, "has format 2"},
		{lockedFlow, `{"version":1,"nodes":{"a":"` + strings.Repeat("x", maxLockEntry) + `"}}`, "may take 512 KiB"},
		{"nodes: [{id: a, kind: tools, config: {accepted: W10=}}]", `{"version":1,"nodes":{"a":1}}`, "remove the key"},
		{"nodes: [{id: a, kind: tools, config: {env: {APP_A: b, LD_PRELOAD: x}}, deploy: {machine: pi}}]", `{"version":1,"nodes":{"a":1}}`, "LD_PRELOAD: a variable can change which code runs"},
	} {
		if _, problems := loadLocked(t, c.flow, c.lock); len(problems) != 1 || !strings.Contains(fmt.Sprint(problems), c.want) {
			t.Errorf("got %v, want %s", problems, c.want)
		}
	}
}

func FuzzLock(f *testing.F) {
	f.Add(`{"version":1,"nodes":{"a":{"tools":[{"name":"<b>"}]}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		dir := t.TempDir()
		lock, err := ReadLock(write(t, dir, "in.lock", text))
		if err != nil {
			return
		}
		if err := lock.Write(filepath.Join(dir, "out.lock")); err != nil {
			t.Fatal(err)
		}
		again, err := ReadLock(filepath.Join(dir, "out.lock"))
		if err != nil {
			t.Fatal(err)
		}
		before, _ := json.Marshal(lock)
		if after, _ := json.Marshal(again); string(before) != string(after) {
			t.Errorf("%s came back as %s", before, after)
		}
	})
}
