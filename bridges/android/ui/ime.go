package ui

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentkit/bridges/android/link"
	"agentkit/bridges/android/portal"
	"agentkit/bridges/uitree"
)

const (
	adbKeyboard = "com.android.adbkeyboard/.AdbIME"
	// bindLimit bounds the wait for Android to start an input method, and bindRest is for it to meet the field.
	bindLimit = 3 * time.Second
	bindRest  = 200 * time.Millisecond
	// restoreLimit is the time for giving the user's keyboard back, even after a call was cancelled.
	restoreLimit = 5 * time.Second
)

// inputMethod is an app that puts any text into the focused field.
type inputMethod struct {
	name string
	// id is the keyboard to switch to. It is "" for a Portal that lists none.
	id      string
	command func(text string, replace bool) string
}

// Unicode says what types text beyond ASCII: "portal", "adbkeyboard", or "" for nothing.
func (s *Screen) Unicode(ctx context.Context) (string, error) {
	method, err := s.findMethod(ctx)
	if method == nil {
		return "", err
	}
	return method.name, nil
}

// methodFor returns nil if a text is to be typed with keys. A line break is better
// not: an app may take the Enter key for Send.
func (s *Screen) methodFor(ctx context.Context, text string) (*inputMethod, error) {
	keyed := !strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' })
	if keyed && len(text) < longText && !strings.Contains(text, "\n") {
		return nil, nil
	}
	method, err := s.findMethod(ctx)
	if err == nil && method == nil && !keyed {
		err = uitree.Refuse(uitree.Malformed, `adb alone types only ASCII; install the Droidrun Portal ("agentkit devices setup APK") or ADBKeyboard on the phone`)
	}
	return method, err
}

func (s *Screen) findMethod(ctx context.Context) (*inputMethod, error) {
	out, err := link.Capture(ctx, s.link, "ime", "list", "-a", "-s")
	if err != nil {
		return nil, err
	}
	installed := strings.Fields(string(out.Stdout))
	client, err := portal.Find(ctx, s.link)
	switch {
	case err != nil:
		return nil, err
	case client != nil:
		method := &inputMethod{name: viaPortal, command: client.InputCommand}
		if i := slices.IndexFunc(installed, func(id string) bool { return strings.HasPrefix(id, client.Package()+"/") }); i >= 0 {
			method.id = installed[i]
		}
		return method, nil
	case slices.Contains(installed, adbKeyboard):
		return &inputMethod{name: viaADBKeyboard, id: adbKeyboard, command: broadcast}, nil
	}
	return nil, nil
}

// broadcast names the package, so that no other app can listen in.
func broadcast(text string, replace bool) string {
	pkg, _, _ := strings.Cut(adbKeyboard, "/")
	line := link.Quote("am", "broadcast", "-a", "ADB_INPUT_B64", "-p", pkg, "--es", "msg", base64.StdEncoding.EncodeToString([]byte(text)))
	if replace {
		line = link.Quote("am", "broadcast", "-a", "ADB_CLEAR_TEXT", "-p", pkg) + "; " + line
	}
	return line
}

// commit sends each piece of a text once, whatever the answer: only reading back tells what was typed.
func (g *gesture) commit(ctx context.Context, l link.Link, method *inputMethod, focus uitree.ID, text string, replace bool) error {
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer func() {
		if err := g.restoreKeyboard(ctx); err != nil {
			g.note(err.Error())
		}
	}()
	if err := g.switchKeyboard(ctx, method.id); err != nil {
		return err
	}
	for i, piece := range pieces(text) {
		if err := g.hasKeys(ctx, focus); err != nil {
			return err
		}
		if _, err := g.send(ctx, l, method.command(piece, replace && i == 0)); err != nil {
			return err
		}
	}
	return nil
}

// switchKeyboard makes id the input method, and keeps the way back.
func (s *Screen) switchKeyboard(ctx context.Context, id string) error {
	if id == "" {
		return nil
	}
	out, err := link.Capture(ctx, s.link, "settings", "get", "secure", "default_input_method")
	own := out.Text()
	if err != nil || own == id {
		return err
	}
	if out, err = link.Capture(ctx, s.link, "ime", "list", "-s"); err != nil {
		return err
	}
	var back []string
	if strings.Contains(own, "/") && !strings.HasPrefix(own, "-") {
		back = append(back, link.Quote("ime", "set", own))
	}
	if !slices.Contains(strings.Fields(out.Text()), id) {
		back = append(back, link.Quote("ime", "disable", id))
	}
	s.mu.Lock()
	s.owed = cmp.Or(s.owed, strings.Join(back, "; "))
	s.mu.Unlock()
	if out, err = link.CaptureLine(ctx, s.link, link.Quote("ime", "enable", id)+"; "+link.Quote("ime", "set", id)); err != nil {
		return err
	} else if out.Status != 0 || strings.Contains(out.Text(), "Exception") {
		return uitree.Refuse(uitree.Declined, "nothing was typed, since the phone does not let adb switch to the keyboard %s; choose it by hand", id)
	}
	return s.awaitKeyboard(ctx, id)
}

// awaitKeyboard waits while the phone says that an input method is still starting.
func (s *Screen) awaitKeyboard(ctx context.Context, id string) error {
	for began := time.Now(); time.Since(began) < bindLimit; {
		out, err := link.Capture(ctx, s.link, "dumpsys", "input_method")
		if err != nil {
			return err
		}
		words := strings.Fields(string(out.Stdout))
		if !slices.Contains(words, "mBoundToMethod=false") && (slices.Contains(words, "mCurId="+id) || !strings.Contains(out.Text(), "mCurId=")) {
			break
		}
		if err := rest(ctx, stillTime); err != nil {
			return err
		}
	}
	return rest(ctx, bindRest)
}

// restoreKeyboard gives the user their own keyboard back, if that is owed. If it fails, it stays owed.
func (s *Screen) restoreKeyboard(ctx context.Context) error {
	line := locked(s, func() string { return s.owed })
	if line == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), restoreLimit)
	defer cancel()
	if _, err := link.CaptureLine(ctx, s.link, line); err != nil {
		return fmt.Errorf("the phone's own keyboard is not yet switched back on: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.owed = ""
	return nil
}
