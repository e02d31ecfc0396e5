package screen

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRefsNeverRepeat(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state", "refs.json")
	open := func() *counter {
		c, err := openCounter(path)
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	expect := func(c *counter, want string) {
		t.Helper()
		if id, err := c.next(); err != nil || id.Ref() != want {
			t.Errorf("got %s, %v; want %s", id.Ref(), err, want)
		}
	}
	expect(open(), "e1")
	restarted := open()
	expect(restarted, "f1")
	restarted.latest = math.MaxUint32
	expect(restarted, "g1")
	expect(open(), "h1")

	for _, text := range []string{"", "{}", `{"version":2,"next":0}`} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := openCounter(path); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
