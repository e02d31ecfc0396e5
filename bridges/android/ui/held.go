package ui

import (
	"context"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"agentkit/bridges/android/views"
	"agentkit/bridges/uitree"
)

const (
	// bulletsLevel is the first API level that shows even the bullets of a password.
	bulletsLevel = 26
	// longestPassword is how much is deleted from a password that cannot be seen.
	longestPassword = 128
)

// Held returns what a field shows, less a hint that is known as one. A password is bullets.
func (s *Screen) Held(ctx context.Context, field uitree.ID) (string, error) {
	if locked(s, func() bool { return s.latest == nil || !s.latest.began.After(s.acted) }) {
		if _, err := s.look(ctx); err != nil {
			return "", err
		}
	}
	_, _, view, err := s.element(field)
	if err == nil && view.Password {
		_, err = s.level(ctx) // for Excuse
	}
	text, _ := view.Content()
	return text, err
}

// Excuse knows the ways in which a phone shows a field otherwise than it was typed.
func (s *Screen) Excuse(field uitree.ID, before, text string, add bool, after string) (value, note string, ok bool) {
	_, _, view, err := s.element(field)
	if err != nil {
		return "", "", false
	}
	shown := showing{
		password: view.Password, dump: view.Detail != views.Full,
		hidden: view.Password && locked(s, func() bool { return 0 < s.api && s.api < bulletsLevel }),
		// Older dumps have no hints, and give that of an empty field as its text.
		hintless: view.Detail < views.Hinted && view.Hint == "", hint: view.Hint,
	}
	return shown.excuse(before, text, add, after)
}

// showing is how one field is shown.
type showing struct {
	password, hidden, dump, hintless bool
	hint                             string
}

func (h showing) excuse(before, text string, add bool, after string) (value, note string, ok bool) {
	if !add && text == "" {
		// What is left of the old text is no hint.
		if !h.hintless || h.password && masked(after) || after != before && strings.Contains(before, after) {
			return "", "", false
		}
		return "", "what the field shows now is taken for its hint", true
	}
	if h.password {
		return h.excusePassword(before, text, add, after)
	}
	want := text
	if add {
		want = before + text
	}
	switch {
	case h.dump && after == dotted(want):
		return want, "uiautomator shows an emoji as two dots, so only its place was checked", true
	case add && h.hintless && (after == text || after == dotted(text)):
		return text, "what the field showed before is taken for its hint", true
	case after == "" && want == h.hint:
		return want, "the text is the field's own hint, so the two cannot be told apart", true
	}
	return "", "", false
}

func (h showing) excusePassword(before, text string, add bool, after string) (value, note string, ok bool) {
	if h.hidden && !masked(after) {
		return "", "this version of Android shows nothing of a password, so it was not read back", true
	}
	kept := 0
	if add && masked(before) {
		kept = utf8.RuneCountInString(before)
	}
	// A view has a bullet for each UTF-16 unit, and a page one for each character.
	typed := utf8.RuneCountInString(after) - kept
	if !masked(after) || typed != len(utf16.Encode([]rune(text))) && typed != utf8.RuneCountInString(text) {
		return "", "", false
	}
	return "", "a phone shows a password only as bullets, so only its length was checked", true
}

// masked reports whether a text is bullets, of which the last may still show as typed.
func masked(text string) bool {
	return text != "" && utf8.RuneCountInString(strings.TrimLeft(text, "•●*·∙")) <= 1
}

// dotted returns a text as older versions of uiautomator write it.
func dotted(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r > 0xffff {
			b.WriteString("..")
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
