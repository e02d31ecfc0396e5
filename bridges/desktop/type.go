package desktop

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/uitree"
)

// Type sets a field's number or its text through the program, and types real keys where that cannot be done.
func (s *Screen) Type(ctx context.Context, field uitree.ID, text string, add bool) error {
	e, err := s.workable(field)
	if err != nil {
		return err
	}
	s.hands.numbered = 0
	number, notNumber := strconv.ParseFloat(strings.TrimSpace(text), 64)
	switch {
	case e.node.Role == "slider" && (notNumber != nil || add):
		return uitree.Refuse(uitree.Malformed, "%s takes a number, in place of the one that it has", e)
	case e.node.Range != nil && notNumber == nil && !add:
		return s.setNumber(ctx, e, number)
	case e.node.Role == "terminal" || !e.has(atspi.HasEditableText):
		return s.typeByKeys(ctx, e, text, add)
	}
	if err := s.offerKeyboard(ctx, e); err != nil {
		return err
	}
	if err := setText(ctx, e.object, text, add); !declined(err) {
		return s.made(e.window, byAction, acted(e, err))
	}
	return s.typeByKeys(ctx, e, text, add)
}

// offerKeyboard focuses a field that can be filled without it, so that a key may follow.
func (s *Screen) offerKeyboard(ctx context.Context, e *element) error {
	err := s.Focus(ctx, e.node.ID)
	if refusal, ok := errors.AsType[*uitree.Refusal](err); ok && s.x == nil && (refusal.Cause == uitree.Malformed || refusal.Cause == uitree.Unready) {
		return nil // No key can follow here.
	}
	return err
}

func setText(ctx context.Context, o *atspi.Object, text string, add bool) error {
	end, err := o.ReadLength(ctx)
	if err != nil {
		return errors.Join(err, atspi.ErrUnsent)
	}
	if add {
		err = o.InsertText(ctx, end, text)
	} else {
		err = o.SetText(ctx, text)
	}
	if err != nil {
		return err
	}
	// The text is in whatever becomes of this, and the field may have gone with it.
	if end, err := o.ReadLength(ctx); err == nil {
		_ = o.SetCaret(ctx, end)
	}
	return nil
}

func (s *Screen) setNumber(ctx context.Context, e *element, number float64) error {
	if r := e.node.Range; !(r.Min <= number && number <= r.Max) {
		return uitree.Refuse(uitree.Malformed, "%s takes a number from %g to %g", e, r.Min, r.Max)
	}
	// A slider need not take the keyboard, and a click would move it.
	if e.node.Role != "slider" {
		if err := s.offerKeyboard(ctx, e); err != nil {
			return err
		}
	}
	s.hands.numbered = e.node.ID
	return s.made(e.window, byAction, acted(e, e.object.SetValue(ctx, number)))
}

func (s *Screen) typeByKeys(ctx context.Context, e *element, text string, add bool) error {
	deed := e.String() + " cannot be given a text, so typing into it"
	if _, err := s.display(e, deed); err != nil {
		return err
	}
	if err := s.Focus(ctx, e.node.ID); err != nil {
		return err
	}
	e, x, err := s.keyboard(ctx, e.node.ID, deed)
	if err != nil {
		return err
	}
	var keys []uitree.Chord
	switch {
	case e.node.Role == "terminal":
	case add:
		keys = []uitree.Chord{{Key: "End", Control: e.node.Role == "multilineTextInput"}}
	case text == "":
		keys = []uitree.Chord{{Key: "a", Control: true}, {Key: "Backspace"}}
	default:
		keys = []uitree.Chord{{Key: "a", Control: true}}
	}
	for i, key := range keys {
		if err := s.made(e.window, byInput, x.Press(ctx, e.window.x.ID, key)); err != nil && i == 0 {
			return err
		} else if err != nil {
			return halfway("the text of "+e.String()+" was selected", err)
		}
	}
	// The keys before this have changed no text, so a refusal may stand.
	return s.made(e.window, byInput, x.TypeText(ctx, e.window.x.ID, text))
}

// Held asks the program for a field's text or number. Most show a password as bullets.
func (s *Screen) Held(ctx context.Context, field uitree.ID) (string, error) {
	e, err := s.element(field)
	if err != nil {
		return "", err
	}
	if s.hands.worked != nil {
		if err := s.catchUp(ctx, s.hands.worked); err != nil {
			return "", err
		}
	}
	switch {
	case e.has(atspi.HasValue) && (field == s.hands.numbered || !e.has(atspi.HasText)):
		number, err := e.object.ReadValue(ctx)
		// Steps of a tenth add up to such numbers as 0.30000000000000004.
		number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'g', 15, 64), 64)
		return strconv.FormatFloat(number, 'f', -1, 64), err
	case e.has(atspi.HasText):
		return e.object.ReadText(ctx)
	}
	return "", uitree.Refuse(uitree.Malformed, "the program does not say what %s holds", e)
}

// Excuse takes as many bullets as there are characters for a password.
func (s *Screen) Excuse(field uitree.ID, before, text string, add bool, after string) (value, note string, ok bool) {
	if e, err := s.element(field); err != nil || e.node.Role != "passwordInput" || !masks(before, text, add, after) {
		return "", "", false
	}
	return "", "the program shows a password only as bullets, so only its length was checked", true
}

// masks reports whether after is bullets for what a field should hold. Qt has one for each UTF-16 unit.
func masks(before, text string, add bool, after string) bool {
	bullet, _ := utf8.DecodeRuneInString(after)
	if !strings.ContainsRune("•●*·∙⦁⚫✱", bullet) || strings.Trim(after, string(bullet)) != "" {
		return false
	}
	typed := utf8.RuneCountInString(after)
	if add {
		typed -= utf8.RuneCountInString(before)
	}
	return typed == utf8.RuneCountInString(text) || typed == len(utf16.Encode([]rune(text)))
}
