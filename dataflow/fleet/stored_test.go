package fleet

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentkit/internal/home"
)

func TestAStandingIsReadWholeOrNotAtAll(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Make[Standing]().Draw(t, "standing")
		text, _ := encode(want)
		if got, err := decode[Standing](text); err != nil || *got != want {
			t.Fatalf("read %v, %v", got, err)
		}
		if got, err := decode[Standing](text[:rapid.IntRange(0, len(text)-1).Draw(t, "cut")]); err == nil {
			t.Fatalf("read %v from a part of the file", got)
		}
		text[rapid.IntRange(0, len(text)-1).Draw(t, "byte")] ^= 1 << rapid.IntRange(0, 7).Draw(t, "bit")
		if got, err := decode[Standing](text); err == nil && *got != want {
			t.Fatalf("read %v from %s", got, text)
		}
	})
}

func TestAStandingThatCannotBeReadIsAHaltAndIsKept(t *testing.T) {
	for text, want := range map[string]string{"": "is damaged", `{"version":1}`: "is damaged", `{"version":2,"content":[]}`: "has format 2"} {
		state := home.Home(t.TempDir())
		if standing, err := LoadStanding(state); err != nil || standing.Halted {
			t.Fatalf("no file gives %v, %v", standing, err)
		}
		if err := home.WriteFile(standingFile(state), []byte(text)); err != nil {
			t.Fatal(err)
		}
		if standing, err := LoadStanding(state); err == nil || !strings.Contains(err.Error(), want) || !standing.Halted {
			t.Errorf("%q gives %v, %v", text, standing, err)
		}
		if err := (Standing{Halts: 3}).Save(state); err != nil {
			t.Fatal(err)
		}
		kept, err := os.ReadFile(standingFile(state) + ".unread")
		if standing, _ := LoadStanding(state); err != nil || string(kept) != text || standing != (Standing{Halts: 3}) {
			t.Errorf("%q leaves %q, %v and %v", text, kept, err, standing)
		}
	}
}

func FuzzStored(f *testing.F) {
	f.Add([]byte(`{"halts":2,"running":{"pi":"a"},"owed":{"pi":null}}`))
	f.Add([]byte(`{"part":{"version":1,"root":{},"nodes":[{"entry":null}]}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if whole, err := encode(json.RawMessage(text)); err == nil {
			text = whole
		}
		if found, err := decode[ledger](text); err == nil {
			if usable := found.clone(); usable.Running == nil || usable.Owed == nil {
				t.Errorf("read %v", usable)
			}
		}
		if found, err := decode[Assignment](text); err == nil && found.Part != nil {
			again, _ := encode(found)
			if copied, err := decode[Assignment](again); err != nil || copied.Part.Digest() != found.Part.Digest() {
				t.Errorf("storing it again changes the part: %v", err)
			}
		}
	})
}
