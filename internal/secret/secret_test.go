package secret

import (
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain makes the property tests repeatable. Pass -rapid.seed=0 to try new cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func storeWith(t *testing.T, content string, mode os.FileMode) *Store {
	path := filepath.Join(t.TempDir(), "secrets")
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		t.Fatal(err)
	}
	return Open(path)
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	for _, content := range []string{
		"TOKEN=a=b #c", "\uFEFF# mine\r\n\r\n token = \"a=b #c\" \r\n", "export AGENTKIT_SECRET_TOKEN='a=b #c'\n",
		"\xff\xfeT\x00O\x00K\x00E\x00N\x00=\x00a\x00=\x00b\x00 \x00#\x00c\x00",
	} {
		if got, err := storeWith(t, content, 0o600).Lookup("token"); got != "a=b #c" {
			t.Errorf("%q gives %q, %v", content, got, err)
		}
	}
}

func TestFaultsNameTheFixAndNoSecret(t *testing.T) {
	for content, want := range map[string]string{
		"hunter2hunter2":       "secrets:1: write NAME=value",
		"A=hunter2\nA=hunter3": "secrets:2: A is set twice",
		"B=hunter2":            "set AGENTKIT_SECRET_A",
	} {
		if _, err := storeWith(t, content, 0o600).Lookup("A"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%q gives %v", content, err)
		}
	}
	if runtime.GOOS != "windows" {
		s := storeWith(t, "A=hunter2", 0o600)
		if err := os.Chmod(s.path, 0o640); err != nil {
			t.Fatal(err)
		}
		if _, err := s.Lookup("A"); err == nil || !strings.Contains(err.Error(), "chmod 600") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAReplacedSecretStaysMasked(t *testing.T) {
	s := storeWith(t, "PIN=1234", 0o600)
	if err := os.WriteFile(s.path, []byte("PIN=5678"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, _ = s.Lookup("PIN")
	if got := string(s.MaskJSON([]byte(`[1234,"5678",912345,{"1234":true}]`))); got != `["[secret PIN]","[secret PIN]",912345,{"[secret PIN]":true}]` {
		t.Errorf("got %s", got)
	}
}

func TestNoEncodingOfASecretSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const core = "QZQZQZQZQZQZ"
		value := rapid.StringN(0, 6, -1).Draw(t, "before") + core + rapid.StringN(0, 6, -1).Draw(t, "after")
		s := &Store{seen: map[string]string{}}
		s.remember(map[string]string{"X": value})
		asJSON, _ := json.Marshal(value)
		twice, _ := json.Marshal(string(asJSON))
		for _, form := range []string{value, url.QueryEscape(value), url.PathEscape(value), string(asJSON), string(twice), fmt.Sprintf("%q", value)} {
			if masked := s.Mask("a " + form + " b"); strings.Contains(masked, core) {
				t.Fatalf("%q became %q", form, masked)
			}
		}
		basic := base64.StdEncoding.EncodeToString([]byte(rapid.StringMatching(`[a-z]{0,5}:`).Draw(t, "user") + value))
		if !strings.Contains(s.Mask(basic), "[secret X]") || !json.Valid(s.MaskJSON(twice)) {
			t.Fatalf("%q became %q", basic, s.Mask(basic))
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("A=b\n# c\nBearer {{secret.A}} {{ secret.b }}")
	f.Fuzz(func(t *testing.T, text string) {
		saved, _ := parseFile(text)
		for name := range saved {
			if CheckName(name) != nil {
				t.Errorf("it took the name %q", name)
			}
		}
		if parsed := Parse(text); parsed != nil && strings.ReplaceAll(parsed.String(), " ", "") != strings.ReplaceAll(text, " ", "") {
			t.Errorf("%q came back as %q", text, parsed)
		}
	})
}

func TestASecretIsMaskedAsABrowserEncodesIt(t *testing.T) {
	s := Open("")
	s.remember(map[string]string{"X": "a b(9)~*!"})
	for _, form := range []string{"a+b%289%29%7E*%21", "a%20b(9)~*!"} {
		if masked := s.Mask("?pw=" + form); masked != "?pw=[secret X]" {
			t.Errorf("%s became %s", form, masked)
		}
	}
}

func TestAProvidersKeyIsMaskedButIsNoSecretToFillIn(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "sk-0123456789abcdef")
	s := Open("")
	if masked := s.Mask("key=sk-0123456789abcdef"); masked != "key=[secret OPENAI_API_KEY]" {
		t.Errorf("got %s", masked)
	}
	if value, err := s.Lookup("OPENAI_API_KEY"); err == nil {
		t.Errorf("it was given out: %s", value)
	}
}
