package adb

import (
	"context"
	"io"
	"time"

	"agentkit/dataflow/node"
	"agentkit/nodes/internal/screen"
)

type startRecordingParams struct {
	Limit time.Duration `json:"limit" default:"3m" doc:"When it ends by itself, from 1s to 3m"`
}

func (a *actions) startRecording(ctx context.Context, p startRecordingParams) (_ node.None, err error) {
	switch {
	case a.allowed.limits():
		return node.None{}, node.Errorf(node.Denied, "a video shows whichever app is in front, so a node with apps makes none")
	case a.recording != nil:
		return node.None{}, node.Errorf(node.Business, "there is a recording already; save it first, with stop_recording")
	}
	a.recording, err = a.phone.Record(ctx, p.Limit, a.folder.MaxSize)
	return node.None{}, screen.Classify(err)
}

type stopRecordingParams struct {
	Name    string `json:"name" default:"recording.mp4" doc:"The file's name; one that is taken gets a number"`
	Discard bool   `json:"discard" doc:"Save nothing"`
}

type stopRecordingResult struct {
	savedResult
	Seconds   float64 `json:"seconds" doc:"About how long it ran"`
	Truncated bool    `json:"truncated" doc:"Set if it had ended before this call; notes says why"`
}

// stopRecording keeps a recording that it could not save, for another call.
func (a *actions) stopRecording(ctx context.Context, p stopRecordingParams) (r stopRecordingResult, err error) {
	if a.recording == nil {
		return r, node.Errorf(node.Business, "there is no recording; start one with start_recording")
	}
	var length time.Duration
	var early string
	if r.Notes = []string{}; !p.Discard {
		r.savedResult, err = a.save(ctx, p.Name, func(video io.Writer) (err error) {
			length, early, err = a.recording.Save(ctx, video)
			return err
		})
		if err != nil {
			return r, node.Errorf(node.ClassOf(err), "%w; the recording is kept until it is saved, or dropped with discard", err)
		}
	}
	if r.Seconds, r.Truncated = length.Round(100*time.Millisecond).Seconds(), early != ""; r.Truncated {
		r.Notes = append(r.Notes, early)
	}
	if err := a.recording.Discard(ctx); err != nil {
		r.Notes = append(r.Notes, "the video stays on the phone until the next recording: "+err.Error())
	}
	a.recording = nil
	return r, nil
}
