package desktop

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/desktop/virtual"
	"agentkit/dataflow/node"
	pb "agentkit/proto/agentkit/v1"
)

func describe(config string) *pb.Description {
	return Kind.Describe(&pb.Setup{Id: "desk", Config: config})
}

func TestMistakesInTheConfig(t *testing.T) {
	for config, want := range map[string]string{
		`{"display":"virtul"}`:                    `"virtul" is neither virtual nor an X display`,
		`{"display":"example.com:0"}`:             `nor an X display of this machine`,
		`{"size":"800x600"}`:                      `only a virtual display takes one`,
		`{"display":"virtual","size":"800"}`:      `"800" is not a size such as 1280x800`,
		`{"display":"virtual","size":"9000x600"}`: `from 64 to 8192`,
		`{"apps":{"a":[]}}`:                       `a names no program`,
		`{"apps":{"a\nb":["x"]}}`:                 `no name for an app`,
		`{"apps":{"a":["x --y"]}}`:                `put a comma`,
		`{"apps":{"a":["~/x"]}}`:                  `write ${HOME}`,
		`{"apps":{"a":["x","{{secret.PIN}}"]}}`:   `takes no secret`,
	} {
		if got := describe(config).GetProblems(); len(got) != 1 || !strings.Contains(got[0].GetMessage(), want) {
			t.Errorf("%s: got %v, want %q", config, got, want)
		}
	}
}

func TestClaims(t *testing.T) {
	for config, want := range map[string]string{
		`{}`:                                "the session's display",
		`{"display":":01.0"}`:               "display :1",
		`{"display":":1","read_only":true}`: "",
		`{"display":"virtual","apps":{"计算器":["x"]}}`: "",
	} {
		if d := describe(config); strings.Join(d.GetClaims(), ",") != want || len(d.GetProblems()) > 0 {
			t.Errorf("%s: got %q, %v; want %q", config, d.GetClaims(), d.GetProblems(), want)
		}
	}
	for session, want := range map[string]string{":1.0": "true true", ":0": "false false", "": "true false"} {
		for _, pair := range [][2]string{{sessionClaim, "display :1"}, {"display :1", sessionClaim}} {
			if reason, certain := Overlap(pair[0], pair[1], session); fmt.Sprint(reason != "", certain) != want {
				t.Errorf("%q in a session on %q: got %q, %v", pair, session, reason, certain)
			}
		}
	}
	if reason, _ := Overlap("display :0", "display :1", ""); reason != "" {
		t.Errorf("two displays overlap: %s", reason)
	}
}

func TestReadOnlyOffersOnlyReads(t *testing.T) {
	var names []string
	for _, action := range describe(`{"read_only":true,"apps":{"a":["x"]}}`).GetActions() {
		if names = append(names, action.GetName()); action.GetRisk() != pb.Risk_RISK_READ {
			t.Errorf("it offers %s", action.GetName())
		}
	}
	if !slices.Contains(names, "windows") || !slices.Contains(names, "info") {
		t.Errorf("it offers only %v", names)
	}
}

func TestOtherSystemsAreNotSupported(t *testing.T) {
	for system, name := range map[string]string{"windows": "Windows", "darwin": "macOS", "freebsd": "freebsd"} {
		if err := supported(system); node.ClassOf(err) != node.Fatal || !strings.Contains(err.Error(), "not supported on "+name) {
			t.Errorf("%s: got %v", system, err)
		}
	}
	if err := supported("linux"); err != nil {
		t.Error(err)
	}
}

func TestWhichDisplayIsMeant(t *testing.T) {
	if _, err := sessionEnv([]string{"DISPLAY="}, ""); err == nil || !strings.Contains(err.Error(), "display: virtual") {
		t.Errorf("with no session: got %v", err)
	}
	wayland := []string{"DISPLAY=:0", "WAYLAND_DISPLAY=wayland-0"}
	// Naming XWayland's display does not make it a whole desktop.
	for display, want := range map[string]string{"": ":0 wayland-0", ":0.0": ":0 wayland-0", ":7": ":7 "} {
		env, err := sessionEnv(wayland, display)
		if got := atspi.Getenv(env, "DISPLAY") + " " + atspi.Getenv(env, "WAYLAND_DISPLAY"); err != nil || got != want {
			t.Errorf("%q: got %q, %v; want %q", display, got, err, want)
		}
	}
}

func TestASizeIsTakenOnlyWithinItsBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, h := rapid.IntRange(-10, 9000).Draw(t, "w"), rapid.IntRange(-10, 9000).Draw(t, "h")
		width, height, err := parseSize(fmt.Sprintf("%dx%d", w, h))
		if fits := min(w, h) >= virtual.MinSide && max(w, h) <= virtual.MaxSide; fits != (err == nil) || fits && (width != w || height != h) {
			t.Fatalf("got %d, %d, %v", width, height, err)
		}
	})
}
