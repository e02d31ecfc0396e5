package atspi

import (
	"context"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/godbus/dbus/v5"
)

// scrollAnywhere asks ScrollTo for the least move that shows an object.
const scrollAnywhere = uint32(6)

// Do performs the action of a name. It and the other methods that change something fail with
// [ErrUnsent] or [ErrRefused] if nothing was done. After any other error, that is not known.
func (o *Object) Do(ctx context.Context, action string) error {
	i := slices.Index(o.Actions, action)
	if i < 0 {
		return ErrRefused
	}
	return o.act(ctx, prefix+"Action.DoAction", int32(i))
}

// GrabFocus asks for the keyboard.
func (o *Object) GrabFocus(ctx context.Context) error {
	return o.act(ctx, prefix+"Component.GrabFocus")
}

// ScrollTo asks that the object be brought into view.
func (o *Object) ScrollTo(ctx context.Context) error {
	return o.act(ctx, prefix+"Component.ScrollTo", scrollAnywhere)
}

// SetText replaces all the text.
func (o *Object) SetText(ctx context.Context, text string) error {
	return o.act(ctx, prefix+"EditableText.SetTextContents", text)
}

// InsertText adds text at an offset.
func (o *Object) InsertText(ctx context.Context, at int32, text string) error {
	o.Program.mu.Lock()
	toolkit := o.Program.last.Toolkit
	o.Program.mu.Unlock()
	length := len(text)
	if strings.EqualFold(toolkit, "Qt") { // It would pad the text to its number of bytes.
		length = len(utf16.Encode([]rune(text)))
	}
	return o.act(ctx, prefix+"EditableText.InsertText", at, text, int32(length))
}

// SetCaret moves the caret, which ends any selection.
func (o *Object) SetCaret(ctx context.Context, at int32) error {
	return o.act(ctx, prefix+"Text.SetCaretOffset", at)
}

// SetValue sets the number of a slider, a spin button or a scroll bar. Some toolkits ignore it and say nothing.
func (o *Object) SetValue(ctx context.Context, value float64) error {
	return o.act(ctx, properties+".Set", prefix+"Value", "CurrentValue", dbus.MakeVariant(value))
}

// Select adds a child to the selection, or makes it the selection where there can be only one.
func (o *Object) Select(ctx context.Context, child *Object) error {
	if !o.Interfaces.Has(HasSelection) {
		return ErrRefused
	}
	reply, err := child.Call(ctx, "Accessible.GetIndexInParent")
	if err != nil {
		return unsent(err)
	} else if len(reply) != 1 || arg[int32](reply, 0) < 0 {
		return ErrRefused
	}
	defer child.Touch()
	return o.act(ctx, prefix+"Selection.SelectChild", arg[int32](reply, 0))
}

// ClearSelection leaves no child selected.
func (o *Object) ClearSelection(ctx context.Context) error {
	return o.act(ctx, prefix+"Selection.ClearSelection")
}

// ReadStates asks for the states that the object has now.
func (o *Object) ReadStates(ctx context.Context) (States, error) {
	reply, err := o.Call(ctx, "Accessible.GetState")
	return statesOf(arg[[]uint32](reply, 0)), err
}

// ReadLength asks for the offset of the end of its text.
func (o *Object) ReadLength(ctx context.Context) (length int32, err error) {
	err = o.Get(ctx, "Text", "CharacterCount", &length)
	return length, err
}

// ReadText asks for all its text. That of a password is bullets in most programs.
func (o *Object) ReadText(ctx context.Context) (string, error) {
	length, err := o.ReadLength(ctx)
	if err != nil || length <= 0 {
		return "", err
	}
	reply, err := o.Call(ctx, "Text.GetText", int32(0), length)
	if text := arg[string](reply, 0); text != "" || o.Role != RolePassword {
		return text, err
	}
	return strings.Repeat("•", min(int(length), maxText)), err // Qt tells only the length.
}

// ReadValue asks for its number.
func (o *Object) ReadValue(ctx context.Context) (value float64, err error) {
	err = o.Get(ctx, "Value", "CurrentValue", &value)
	return value, err
}

// ReadLineHeight asks for the height of its first character, in the program's pixels.
func (o *Object) ReadLineHeight(ctx context.Context) (int, error) {
	reply, err := o.Call(ctx, "Text.GetCharacterExtents", int32(0), onScreen)
	return int(arg[int32](reply, 3)), err
}
