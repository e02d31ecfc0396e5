package desktop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"agentkit/bridges/desktop/x11"
	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/screen"
)

// haltChord checks halt_key, and returns the zero chord if there is none.
func (c config) haltChord() (chord uitree.Chord, err error) {
	if c.HaltKey == "" {
		return chord, nil
	}
	if c.Display == virtualDisplay {
		return chord, errors.New("no keyboard reaches a virtual display: put halt_key on another desktop node, with read_only: true and the session's display")
	}
	if chord, err = screen.ParseChord(c.HaltKey); err != nil {
		mistake, _, _ := strings.Cut(err.Error(), "; use type") // which is advice for press
		return chord, fmt.Errorf("%s; write it as in Control+Alt+Escape", mistake)
	}
	functionKey := chord.Key[0] == 'F' && utf8.RuneCountInString(chord.Key) > 1
	switch {
	case slices.Contains([]string{"Control", "Alt", "Shift", "Meta"}, chord.Key):
		return chord, errors.New("it needs a key after its modifiers, as in Control+Alt+Escape")
	case !chord.Control && !chord.Alt && !chord.Meta && !functionKey:
		return chord, errors.New("no other program would get this key: add Control, Alt or Meta, as in Control+Alt+Escape, or take one of F1 to F12")
	}
	return chord, nil
}

// armHaltKey halts the flow at each press, whatever the actions are doing. If the key can no longer be heard, the node fails.
func (a *actions) armHaltKey(ctx context.Context, c config) error {
	chord, err := c.haltChord()
	if c.HaltKey == "" || err != nil {
		return err
	}
	switch a.haltKey, err = x11.GrabKey(ctx, a.env, chord); {
	case errors.Is(err, x11.ErrWayland):
		return node.Errorf(node.Fatal, "halt_key needs X11, and %v: leave it out, and give `agentkit halt` a shortcut in the desktop's keyboard settings", err)
	case errors.Is(err, x11.ErrKeyTaken):
		return fmt.Errorf("halt_key %s: %w; choose another", c.HaltKey, err)
	case err != nil:
		return fmt.Errorf("halt_key %s: %w", c.HaltKey, err)
	}
	node.Go(ctx, func(ctx context.Context) error {
		for {
			if err := a.haltKey.Wait(ctx); ctx.Err() != nil {
				return nil
			} else if err != nil {
				return fmt.Errorf("halt_key %s no longer works: %w", c.HaltKey, err)
			}
			if err := node.Halt(ctx, c.HaltKey+" was pressed"); err != nil && ctx.Err() == nil {
				node.Log(ctx).Error("halt_key was pressed", "error", err)
			}
		}
	})
	return nil
}
