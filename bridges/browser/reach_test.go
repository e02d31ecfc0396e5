package browser

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"agentkit/bridges/web"
)

func hosts(t testing.TB, texts ...string) (list []web.Host) {
	for _, text := range texts {
		host, err := web.ParseHost(text)
		if err != nil {
			t.Fatal(err)
		}
		list = append(list, host)
	}
	return list
}

// These addresses are only parsed.
func TestCheck(t *testing.T) {
	reach := Reach{Hosts: hosts(t, "shop.test", "*.cdn.test", "[::1]:8080"), Files: true}
	for address, allowed := range map[string]bool{
		"https://shop.test/100%":        true,
		"HTTP://SHOP.test.:81?q":        true,
		"https://a.cdn.test#x":          true,
		"http://[::1]:8080/":            true,
		"file:///page.html#top":         true,
		"about:blank":                   true,
		"http://[::1]:8081/":            false,
		"https://cdn.test/":             false,
		"https://shop.test.other.test/": false,
		"https://shop.test@other.test/": false,
		`https://other.test\@shop.test`: false,
		"https://other.test#@shop.test": false,
		"https:other.test":              false,
		"https:///other.test":           false,
		"file://other.test/share":       false,
		"file:///proc/self/environ":     false,
		"file:///x/../dev/stdin":        false,
		"java\nscript:1":                false,
		"":                              false,
	} {
		if _, err := reach.Check(address); (err == nil) != allowed {
			t.Errorf("%q: got %v", address, err)
		}
	}
}

func FuzzCheck(f *testing.F) {
	f.Add("https://shop.test/a?b#c")
	f.Add("https://user:word@other.test\\x")
	reach := Reach{Hosts: hosts(f, "shop.test")}
	f.Fuzz(func(t *testing.T, address string) {
		got, err := reach.Check(address)
		lower := strings.ToLower(got)
		if err == nil && got != blankPage && (!strings.HasPrefix(lower, "http") || !strings.Contains(lower, "shop.test")) {
			t.Fatalf("%q passed", address)
		}
	})
}

func TestSafeName(t *testing.T) {
	for name, want := range map[string]string{
		"账单 5.pdf": "账单 5.pdf", "../../.profile": "_.._.profile", ".bashrc": "bashrc", "..": "download",
		"nul.txt": "_nul.txt", "a\u202etxt.exe": "a_txt.exe", "-rf": "rf",
		strings.Repeat("长", 200) + ".csv": strings.Repeat("长", 60) + ".csv",
	} {
		if got := safeName(name); got != want {
			t.Errorf("%q: got %q; want %q", name, got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		got := safeName(rapid.OneOf(rapid.String(), rapid.StringMatching(`[./\\ a长]{0,400}`)).Draw(t, "name"))
		if got != filepath.Base(got) || !filepath.IsLocal(got) || got[0] == '.' || len(got) > 240 || !utf8.ValidString(got) {
			t.Fatalf("got %q", got)
		}
	})
}
