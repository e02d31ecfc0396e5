package media

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"agentkit/bridges/folder"
	"agentkit/bridges/media"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/files"
	"agentkit/nodes/internal/scalar"
)

type sounds struct {
	speaker  media.Speaker
	folder   folder.Folder
	language string
}

type waiting struct {
	Wait bool `json:"wait" default:"true" doc:"Return when it has ended, and not as soon as it has begun"`
}

type speakParams struct {
	Text     string `json:"text" required:"true" doc:"What to say, in at most 2000 characters"`
	Language string `json:"language" doc:"Such as en-us or zh (default: the node's)"`
	waiting
}

type playParams struct {
	File string `json:"file" required:"true" doc:"A path below the node's folder"`
	waiting
}

type soundResult struct {
	Seconds   float64 `json:"seconds" doc:"About how much has been played"`
	Stopped   bool    `json:"stopped" doc:"Set if it was cut short"`
	Simulated string  `json:"simulated,omitempty" doc:"Under --sim, the WAV file that took the place of a speaker"`
}

type playingResult struct {
	Playing bool `json:"playing"`
	Waiting int  `json:"waiting" doc:"How many sounds have yet to begin"`
}

func (s *sounds) speak(ctx context.Context, p speakParams) (soundResult, error) {
	source, err := media.Speech(p.Text, cmp.Or(p.Language, s.language))
	if err != nil {
		return soundResult{}, node.Errorf(node.Invalid, "%w", err)
	}
	return s.perform(ctx, source, p.Wait)
}

func (s *sounds) play(ctx context.Context, p playParams) (r soundResult, err error) {
	if strings.Contains(p.File, "://") {
		return r, node.Errorf(node.Invalid, "file: it takes no address; put the sound in %s", s.folder.Path)
	}
	path, err := s.folder.Lend(p.File)
	if err != nil {
		return r, files.Classify(s.folder, p.File, err)
	}
	file, err := os.Open(path)
	if err != nil {
		return r, files.Classify(s.folder, p.File, err)
	}
	if r, err = s.perform(ctx, media.File(file), p.Wait); err != nil {
		err = fmt.Errorf("play %.300s: %w", p.File, err)
	}
	return r, err
}

func (s *sounds) perform(ctx context.Context, source media.Source, wait bool) (soundResult, error) {
	sound, err := s.speaker.Play(source)
	if err != nil {
		return soundResult{}, refusal(err)
	}
	enough := sound.Begun
	if wait {
		enough = nil
	}
	select {
	case <-enough:
		go logFailure(ctx, sound)
	case <-sound.Ended:
	case <-ctx.Done():
		sound.Stop()
		<-sound.Ended
		return soundResult{}, context.Cause(ctx)
	}
	o := sound.Outcome()
	return soundResult{Seconds: o.Played.Round(10 * time.Millisecond).Seconds(), Stopped: o.Stopped, Simulated: o.File}, refusal(o.Err)
}

// announce serves the input. A rule repeats itself with every reading, which must not build up a backlog.
func (s *sounds) announce(ctx context.Context, v node.Value) error {
	view, err := v.MarshalJSON()
	text := scalar.Text(view)
	if err != nil || strings.TrimSpace(text) == "" {
		return err
	}
	source, err := media.Speech(text, s.language)
	if err != nil || s.speaker.Has(source) {
		return err
	}
	sound, err := s.speaker.Play(source)
	if err == nil {
		go logFailure(ctx, sound)
	}
	return err
}

// logFailure follows a sound that no caller waits for.
func logFailure(ctx context.Context, sound *media.Sound) {
	<-sound.Ended
	if err := sound.Outcome().Err; err != nil {
		node.Log(ctx).Error("a sound was not played: " + err.Error())
	}
}

func (s *sounds) stop(ctx context.Context, _ node.None) (node.None, error) {
	s.speaker.Silence(ctx)
	return node.None{}, ctx.Err()
}

func (s *sounds) playing(context.Context, node.None) (r playingResult, _ error) {
	r.Playing, r.Waiting = s.speaker.State()
	return r, nil
}
