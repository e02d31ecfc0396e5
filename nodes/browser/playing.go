package browser

import (
	"context"
	"math"
	"time"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/screen"
)

// longestWatch leaves room, within a call's usual time, for finding the target.
const longestWatch = 20 * time.Second

type playingParams struct {
	Target  *screen.Target `json:"target" doc:"The player, or what holds it (default: the page)"`
	Timeout time.Duration  `json:"timeout" default:"2s" doc:"How long to wait for it to play"`
}

type playingResult struct {
	Playing    bool    `json:"playing" doc:"Whether its time advanced"`
	State      string  `json:"state" enum:"playing,stalled,paused,ended,failed,none"`
	Seconds    float64 `json:"seconds" doc:"Its position"`
	Fullscreen bool    `json:"fullscreen" doc:"Whether it, or what holds it, fills the screen"`
	Muted      bool    `json:"muted"`
	Truncated  bool    `json:"truncated" doc:"Set if none plays, but a frame could not be read"`
}

func (a *actions) playing(ctx context.Context, p playingParams) (r playingResult, err error) {
	if p.Timeout < 0 || p.Timeout > longestWatch {
		return r, node.Errorf(node.Invalid, "timeout: it must be from 0s to %s", longestWatch)
	}
	_, n, err := a.actor.Resolve(ctx, p.Target)
	if err != nil {
		return r, err
	}
	var id uitree.ID // The page may be replaced while it is watched.
	if p.Target != nil {
		id = n.ID
	}
	found, err := a.browser.Playback(ctx, id, p.Timeout)
	return playingResult{
		Playing: found.State == "playing", State: found.State, Seconds: math.Round(found.Seconds*1000) / 1000,
		Fullscreen: found.Fullscreen, Muted: found.Muted, Truncated: found.Partial,
	}, screen.Classify(err)
}
