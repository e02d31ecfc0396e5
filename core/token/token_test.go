package token

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/internal/home"
)

func newStore(t *testing.T) *Store { return Open(home.Home(t.TempDir())) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestOnlyAHashIsKept(t *testing.T) {
	s, scope := newStore(t), gate.Scope{ReadOnly: true, Globs: []string{"lamp.*"}}
	secret := must(s.Add(t.Context(), "厨房", scope))
	if text := string(must(os.ReadFile(s.File()))); strings.Contains(text, secret[len(prefix):]) {
		t.Errorf("the secret is in the file:\n%s", text)
	}
	if mode := must(os.Stat(s.File())).Mode(); mode != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the file has mode %v", mode)
	}
	tokens := must(Open(s.home).List())
	if found, ok := Match(tokens, secret); !ok || found.Caller() != "token:厨房" || found.Scope.String() != "read-only: lamp.*" {
		t.Errorf("the secret matches %+v, %v", found, ok)
	}
	for _, wrong := range []string{"", secret[:len(secret)-1], secret + "A", strings.ToLower(secret), tokens[0].SHA256, tokens[0].ID()} {
		if _, ok := Match(tokens, wrong); ok {
			t.Errorf("%q matches", wrong)
		}
	}
}

func TestANameAddedAgainIsAnotherToken(t *testing.T) {
	writer := newStore(t)
	reader := Open(writer.home)
	old := must(writer.Add(t.Context(), "ci", gate.Scope{}))
	before := must(reader.List())[0]
	if _, err := writer.Add(t.Context(), "ci", gate.Scope{}); err == nil || !strings.Contains(err.Error(), "token revoke ci") {
		t.Errorf("a second of one name: %v", err)
	}
	if err := writer.Revoke(t.Context(), "cii"); err == nil || !strings.Contains(err.Error(), `did you mean "ci"`) {
		t.Errorf("a misspelt name: %v", err)
	}
	if err := writer.Revoke(t.Context(), old); err == nil || strings.Contains(err.Error(), old[len(prefix):]) {
		t.Errorf("a secret in place of the name: %v", err)
	}
	must(0, writer.Revoke(t.Context(), "ci"))
	fresh := must(writer.Add(t.Context(), "ci", gate.Scope{}))
	tokens := must(reader.List())
	if _, ok := Match(tokens, old); ok {
		t.Error("the old secret still matches")
	}
	if now, ok := Match(tokens, fresh); !ok || now.ID() == before.ID() {
		t.Errorf("the new secret matches %+v, %v", now, ok)
	}
}

func TestBadNamesAndScopesSayHowToFixThem(t *testing.T) {
	s := newStore(t)
	refused := func(name string, globs []string, want string) {
		_, err := s.Add(t.Context(), name, gate.Scope{Globs: globs})
		if err == nil || catalog.Classify(err).Class != catalog.Invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("%q with %.80q: want %q, got %v", name, globs, want, err)
		}
	}
	for _, name := range []string{"", "-x", "a b", "a:b", "*", "a\x1b[2J", "\xff", strings.Repeat("x", maxName+1)} {
		refused(name, nil, "cannot name a token")
	}
	for glob, want := range map[string]string{
		"": "is empty", "lamp": "write 'lamp.*'", "sensor/reading": "write 'sensor.reading'", "lamp.[": "needs its ]",
		"a.*,b.*": "once for each", "a.* b.*": "once for each", strings.Repeat("*", maxGlob+1): "the limit is 256",
	} {
		refused("ci", []string{"led.set", glob}, want)
	}
	refused("ci", slices.Repeat([]string{"*"}, maxGlobs+1), "the limit is 64")
	if tokens := must(s.List()); len(tokens) != 0 {
		t.Errorf("stored: %v", tokens)
	}
}

func TestWritersAtOnceLoseNothing(t *testing.T) {
	first := newStore(t)
	must(first.Add(t.Context(), "doomed", gate.Scope{}))
	want := []string{"a", "b", "c", "d", "e", "f"}
	var writers sync.WaitGroup
	for _, name := range want {
		writers.Go(func() { must(Open(first.home).Add(t.Context(), name, gate.Scope{})) })
	}
	writers.Go(func() { must(0, Open(first.home).Revoke(t.Context(), "doomed")) })
	writers.Wait()
	if got := slices.Sorted(slices.Values(Names(must(first.List())))); !slices.Equal(got, want) {
		t.Errorf("left: %v", got)
	}
}

func TestTheNumberOfTokensIsBounded(t *testing.T) {
	s, full := newStore(t), document{Version: version}
	for i := range maxTokens {
		full.Tokens = append(full.Tokens, Token{Name: fmt.Sprint(i), SHA256: hash(fmt.Sprint(i))})
	}
	must(0, os.WriteFile(s.File(), must(json.Marshal(full)), 0o600))
	if _, err := s.Add(t.Context(), "more", gate.Scope{}); err == nil || !strings.Contains(err.Error(), "256 tokens") {
		t.Errorf("one more: %v", err)
	}
}

// released is a file as the first release wrote it, for the secret "akt_test".
const released = `{"version":1,"tokens":[{"name":"ci","scope":{"read_only":true,"globs":["a.*"]},"created":"2026-01-01T00:00:00Z","sha256":"3da836fb90972ff87d79e9b761875e976cf794a3d6ded40ad5ce853f37894e2b"}]}`

func TestAFileThatCannotBeReadHoldsNoTokenAndIsLeftAlone(t *testing.T) {
	s := newStore(t)
	must(0, os.WriteFile(s.File(), []byte(released), 0o600))
	if found, _ := Match(must(s.List()), "akt_test"); found.Scope.String() != "read-only: a.*" {
		t.Fatalf("the released format gives %+v", found)
	}
	for text, want := range map[string]string{
		"": "is damaged", "{}": "no version", "null": "no version", released[:60]: "is damaged", released + "}": "is damaged",
		`{"version":2,"tokens":{}}`:                                "use the newer AgentKit",
		strings.Replace(released, "read_only", "readonly", 1):      "readonly",
		strings.Replace(released, `"sha256":"`, `"sha256":"00`, 1): "no valid hash",
		strings.Replace(released, "a.*", "", 1):                    "is empty",
	} {
		must(0, os.WriteFile(s.File(), []byte(text), 0o600))
		tokens, listErr := s.List()
		_, addErr := s.Add(t.Context(), "new", gate.Scope{})
		for _, err := range []error{listErr, addErr, s.Revoke(t.Context(), "ci")} {
			if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), s.File()) {
				t.Errorf("%q: want %q, got %v", text, want, err)
			}
		}
		if after := string(must(os.ReadFile(s.File()))); after != text || len(tokens) > 0 {
			t.Errorf("%q became %q, and gave %v", text, after, tokens)
		}
	}
}

func TestWhatIsAcceptedIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[a-zé厨*.\[\]\\"/-]{1,8}`))
		token := Token{Name: text.Draw(t, "name"), Scope: gate.Scope{Globs: rapid.SliceOfN(text, 0, 2).Draw(t, "globs")}, SHA256: hash("")}
		valid := checkName(token.Name) == nil && CheckScope(token.Scope) == nil
		read, err := parse(must(json.Marshal(document{Version: version, Tokens: []Token{token}})))
		if valid != (err == nil) || valid && (read[0].Name != token.Name || !slices.Equal(read[0].Scope.Globs, token.Scope.Globs)) {
			t.Fatalf("valid is %v, and it is read as %+v, %v", valid, read, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(released))
	f.Fuzz(func(t *testing.T, text []byte) {
		tokens, err := parse(text)
		if _, ok := Match(tokens, ""); ok || err != nil && len(tokens) > 0 {
			t.Errorf("gave %v, %v", tokens, err)
		}
	})
}
