package ui

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"agentkit/bridges/android/link"
	"agentkit/bridges/android/simphone"
	"agentkit/bridges/android/simphone/widget"
	"agentkit/bridges/uitree"
)

func note() *widget.View {
	return widget.Field("").With(func(v *widget.View) { v.Description, v.MultiLine = "Note", true })
}

func (r *rig) keyboards() string {
	out, err := link.CaptureLine(r.t.Context(), r.phone, "settings get secure default_input_method; ime list -s")
	r.ok(err)
	return out.Text()
}

func TestAnyASCIIIsTypedAsItIs(t *testing.T) {
	t.Parallel()
	field := note()
	r := start(t, withDumps, Options{}, field)
	parts := rapid.OneOf(rapid.StringMatching(`[ -~]`), rapid.SampledFrom([]string{"%", "s", "%s", " ", "\n", "'", "-", "$(id)"}))
	rapid.Check(t, func(rt *rapid.T) {
		text := strings.Join(rapid.SliceOfN(parts, 0, 12).Draw(rt, "parts"), "")
		var got string
		err := r.Type(t.Context(), r.find("Note").ID, text, false)
		if r.phone.Do(func() { got = field.Text }); err != nil || got != text {
			rt.Fatalf("typed %q, and got %q and %v", text, got, err)
		}
	})
	if ran := r.ran("id"); len(ran) > 0 {
		t.Error("the text was run")
	}
}

// logging keeps the lines that a phone's adbd would write into its log.
type logging struct {
	link.Link
	lines []string
}

func (l *logging) Run(ctx context.Context, c link.Command) (int, error) {
	l.lines = append(l.lines, c.Line)
	return l.Link.Run(ctx, c)
}

func TestTypedTextStaysOutOfThePhonesLog(t *testing.T) {
	t.Parallel()
	for _, o := range []simphone.Options{withPortal, {ADBKeyboard: true}} {
		field := note()
		r := start(t, o, Options{}, field)
		log := &logging{Link: r.phone}
		r.link = log
		for _, text := range []string{`hunter\ 'two' `, "hunter-zwölf"} {
			r.ok(r.Type(t.Context(), r.find("Note").ID, text, false))
			is(r, &field.Text, text)
		}
		for _, line := range log.lines {
			if strings.Contains(line, "hunter") || strings.Contains(line, base64.StdEncoding.EncodeToString([]byte("hunter"))) {
				t.Errorf("the log holds %q", line)
			}
		}
	}
}

func TestPiecesAreWholeAndShort(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(rapid.String().Draw(t, "text"), rapid.IntRange(1, 500).Draw(t, "times"))
		all := pieces(text)
		for _, piece := range all {
			if len(piece) > maxPiece || !utf8.ValidString(piece) {
				t.Fatalf("a piece is %q", piece)
			}
		}
		if strings.Join(all, "") != text {
			t.Fatal("the pieces are not the text")
		}
	})
}

func TestUnicodeWithNothingToTypeItLeavesTheFieldAlone(t *testing.T) {
	t.Parallel()
	r := start(t, withDumps, Options{}, note())
	r.refuses(r.Type(t.Context(), r.find("Note").ID, "Zoë", false), uitree.Malformed, "ADBKeyboard")
	r.untouched()
}

func TestTheUserGetsTheirKeyboardBack(t *testing.T) {
	t.Parallel()
	for _, o := range []simphone.Options{withPortal, {Portal: simphone.OldPortal}, {ADBKeyboard: true}} {
		field := note().With(func(v *widget.View) { v.Text = "old" })
		r := start(t, o, Options{}, field)
		own, text := r.keyboards(), strings.Repeat("张伟 🙂\n", 100)
		r.ok(r.Type(t.Context(), r.find("Note").ID, text, false))
		is(r, &field.Text, text)

		ctx, cancel := context.WithCancel(t.Context())
		r.instead("ime", func(c *simphone.Call, run func() int) int {
			if c.Argv[1] == "set" {
				defer cancel()
			}
			return run()
		})
		if err := r.Type(ctx, r.find("Note").ID, "é", false); err == nil {
			t.Error("it was typed after the call was cancelled")
		}
		if cancel(); r.keyboards() != own {
			t.Errorf("the keyboards were %q, and are %q", own, r.keyboards())
		}
	}
}

func TestAPortalErrorIsNotRetried(t *testing.T) {
	t.Parallel()
	field := note()
	r := start(t, withPortal, Options{}, field)
	r.instead("content", func(c *simphone.Call, run func() int) int {
		if status := run(); c.Argv[1] != "insert" {
			return status
		}
		_, _ = fmt.Fprintln(c.Stderr, "Error while accessing provider: input accepted via IME but could not be verified")
		return 1
	})
	id := r.find("Note").ID
	r.ok(r.Type(t.Context(), id, "é", true))
	if held, err := r.Held(t.Context(), id); held != "é" || err != nil || len(r.ran("content", "insert")) != 1 {
		t.Errorf("got %q and %v, by %q", held, err, r.ran("content", "insert"))
	}
}

func TestNothingIsTypedWhereATapLedElsewhere(t *testing.T) {
	t.Parallel()
	field := note()
	r := start(t, withDumps, Options{}, field)
	r.phone.Do(func() { field.OnClick = func() { r.activity.Dialog("Search", "", widget.Button("Close", nil)) } })
	r.refuses(r.Type(t.Context(), r.find("Note").ID, "secret", false), uitree.Declined, "nothing was typed")
	if sent := r.ran("input"); len(sent) != 1 {
		t.Errorf("the phone got %q", sent)
	}
}

func TestNothingIsTypedWhileAnotherAppHasTheKeyboard(t *testing.T) {
	t.Parallel()
	field := note()
	r := start(t, withDumps, Options{}, field)
	r.ok(r.Focus(t.Context(), r.find("Note").ID))
	r.rewrite(strings.NewReplacer("package="+app, "package=com.example.other").Replace, "dumpsys")
	r.refuses(r.Type(t.Context(), r.find("Note").ID, "secret", false), uitree.Unready, "does not have the keyboard")
	is(r, &field.Text, "")
}

func TestOnlyWhatThePhoneCannotShowIsExcused(t *testing.T) {
	t.Parallel()
	old, secret := showing{dump: true, hintless: true}, showing{password: true}
	for _, test := range []struct {
		showing
		before, text string
		add          bool
		after        string
		ok           bool
	}{
		{old, "milk", "", false, "Note", true},
		{old, "milk", "", false, "mi", false},
		{showing{}, "milk", "", false, "Note", false},
		{old, "Note", "x", true, "x", true},
		{showing{}, "milk", "x", true, "x", false},
		{old, "", "a🙂", false, "a..", true},
		{old, "", "a🙂", false, "a", false},
		{showing{}, "", "a🙂", false, "a..", false},
		{secret, "", "abc", false, "•••", true},
		{secret, "", "abc", false, "••c", true},
		{secret, "", "abc", false, "••", false},
		{secret, "••", "abc", true, "•••••", true},
		{secret, "••", "abc", true, "•••", false},
		{secret, "", "12345678", false, "Password", false},
		{secret, "", "abc", false, "", false},
		{showing{password: true, hintless: true}, "", "", false, "•••", false},
		{showing{password: true, hidden: true}, "", "abc", false, "", true},
	} {
		if _, note, ok := test.excuse(test.before, test.text, test.add, test.after); ok != test.ok || ok == (note == "") {
			t.Errorf("%+v: got %t, %q", test, ok, note)
		}
	}
}
