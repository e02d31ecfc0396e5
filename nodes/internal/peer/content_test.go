package peer

import (
	"strings"
	"testing"
)

func TestTextIsNeverCutWithinAWord(t *testing.T) {
	for text, want := range map[string]string{
		"one two":             "one two",
		"one two\nthree four": "one two",
		"a\nbcd efg secret":   "a\nbcd efg",
		`{"key":"secret-1"}`:  `{"key":`,
		"一二。三四五":              "一二",
		"onelongsecretword":   "",
	} {
		if got := clip(text, 13); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestNothingFollowsACut(t *testing.T) {
	c := NewContent()
	for range maxText {
		c.AddText("a")
	}
	if c.AddText("late"); !c.Truncated || len(c.Text) > maxText || !strings.HasSuffix(c.Text, "a\na") {
		t.Errorf("got %d bytes, truncated %v", len(c.Text), c.Truncated)
	}
}
