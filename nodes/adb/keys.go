package adb

import (
	"context"

	"agentkit/dataflow/node"
	"agentkit/nodes/internal/screen"
)

type systemKeyParams struct {
	Key string `json:"key" required:"true" enum:"home,back,recents,menu,wake,sleep,unlock,notifications,quick_settings,close_shade,volume_up,volume_down,mute,play,pause,next,previous" doc:"unlock opens only a lock screen that asks for no PIN"`
}

func (a *actions) systemKey(ctx context.Context, p systemKeyParams) (screen.Result, error) {
	r, err := a.actor.Act(ctx, func(ctx context.Context) error {
		if p.Key == "back" {
			return a.screen.Back(ctx)
		}
		if err := a.mayPress(ctx, p.Key); err != nil {
			return err
		}
		return a.phone.SystemKey(ctx, p.Key)
	})
	if err != nil || !r.Truncated {
		return r, err
	}
	// Some keys are meant to leave no screen to look at. That is then their outcome, and no lack of evidence.
	front, err := a.phone.Front(ctx)
	switch {
	case err != nil:
		return r, nil
	case front.Asleep:
		r.Changes = "the phone is asleep"
	case front.Locked:
		r.Changes = "the phone is locked"
	case front.Package != "" && !a.allowed.has(front.Package):
		r.Changes = "the app in front is not among this node's"
	default:
		return r, nil
	}
	r.Truncated, r.Notes = false, []string{}
	return r, nil
}

// mayPress keeps the keys that go to an app, and not to the system, within the node's apps.
func (a *actions) mayPress(ctx context.Context, key string) error {
	if !a.allowed.limits() {
		return nil
	}
	switch key {
	case "play", "pause", "next", "previous":
		return node.Errorf(node.Denied, "%s goes to whichever app played last, so a node with apps does not press it", key)
	case "menu":
		front, err := a.phone.Front(ctx)
		if err == nil && !a.allowed.has(front.Package) {
			return node.Errorf(node.Denied, "menu goes to the app in front, which is not among this node's apps")
		}
		return err
	}
	return nil
}
