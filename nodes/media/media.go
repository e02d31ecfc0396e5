// Package media is the node kind that speaks, plays sounds, records the screen and keeps it awake.
package media

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"time"

	"agentkit/bridges/folder"
	"agentkit/bridges/media"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/files"
	"agentkit/nodes/internal/size"
)

const (
	largestFile = 16 << 30
	// silenceTime is within the second that a halt gives a node.
	silenceTime = 500 * time.Millisecond
)

type config struct {
	Device   string `json:"device" default:"default" doc:"The ALSA device that plays, such as plughw:1,0"`
	Language string `json:"language" doc:"What text is spoken in, such as en-us or zh (default: Mandarin if it has Chinese characters, else English)"`
	Desktop  string `json:"desktop" doc:"The desktop node whose display is recorded and kept awake (default: the session's display)"`
	Session  *bool  `json:"session" format:"unconfined" doc:"Allow other displays than a virtual one (default: on, but off on a board)"`
	Folder   string `json:"folder" format:"folder" doc:"Where sounds come from and videos go (default: in the node's state folder)"`
	MaxSize  string `json:"max_size" default:"512MiB" doc:"The largest such file"`
}

// declare checks the config, and returns the folder as far as the config settles it.
func (c config) declare(d *node.Decl) folder.Folder {
	if err := media.Device(c.Device).Check(); err != nil {
		d.Reject("device", err)
	}
	if err := media.CheckLanguage(c.Language); err != nil {
		d.Reject("language", err)
	}
	if strings.HasPrefix(c.Folder, "~") {
		d.Reject("folder", errors.New("write ${HOME} in place of ~"))
	}
	return folder.Folder{Path: c.Folder, MaxSize: size.Limit(d, c.MaxSize, largestFile)}
}

// Kind declares the node. No action is served in turn with the input, whose messages would go stale meanwhile.
var Kind = node.Define("media", "Speaks, plays sounds, records the screen and keeps it awake.", func(d *node.Decl, c config) node.Opener {
	place := c.declare(d)
	failsafe := node.Failsafe(d)
	text := node.Commands[node.Value](d, "text", "A text to speak, unless it is being spoken or waits already.")
	speak := node.Action[speakParams, soundResult](d, "speak", node.Act, "Speaks a text.").Concurrent().Timeout(media.LongestSound)
	play := node.Action[playParams, soundResult](d, "play", node.Act, "Plays a sound file.").Concurrent().Timeout(media.LongestSound)
	stop := node.Action[node.None, node.None](d, "stop", node.Act, "Ends the sound, and drops those that wait.").Concurrent().Repeatable()
	playing := node.Action[node.None, playingResult](d, "playing", node.Read, "Says whether a sound or speech is playing.").Concurrent()
	start := node.Action[startParams, node.None](d, "start_recording", node.Act, "Starts a video of the screen.").Concurrent()
	finish := node.Action[finishParams, finishResult](d, "stop_recording", node.Act, "Ends the video, and saves it in the node's folder.").Concurrent()
	keep := node.Action[awakeParams, awakeResult](d, "keep_awake", node.Act, "Keeps the display from blanking for a time.").Concurrent().Repeatable()

	return func(ctx context.Context) (io.Closer, error) {
		place := files.Place(place, node.StateDir(ctx), node.Protected(ctx))
		screen := displays{desktop: c.Desktop, session: c.Session == nil || *c.Session}
		p := &parts{
			sounds:   sounds{speaker: media.Speaker{Output: media.Device(c.Device)}, folder: place, language: c.Language},
			recorder: recorder{displays: screen, folder: place},
			waker:    waker{displays: screen},
		}
		if dir := node.SimDir(ctx); dir != "" {
			p.speaker.Output = media.Simulated(filepath.Join(dir, "speaker", node.ID(ctx)))
		}
		failsafe.Do(p.rest)
		text.On(func(ctx context.Context, v node.Value) error {
			err := p.announce(ctx, v)
			if err != nil {
				text.Drop()
			}
			return err
		})
		speak.Serve(p.speak)
		play.Serve(p.play)
		stop.Serve(p.stop)
		playing.Serve(p.playing)
		start.Serve(p.start)
		finish.Serve(p.finish)
		keep.Serve(p.keep)
		return p, nil
	}
})

// parts is all that goes on after an action has returned.
type parts struct {
	sounds
	recorder
	waker
}

// rest is the safe state. A video is kept, since that of a failed run is the one most wanted.
func (p *parts) rest() error {
	ctx, cancel := context.WithTimeout(context.Background(), silenceTime)
	defer cancel()
	p.cut(errors.New("a halt, a failed run or the end of an input ended it"))
	p.speaker.Silence(ctx)
	p.hold(nil, 0)
	return nil
}

// Close waits for a video's last fragment.
func (p *parts) Close() error {
	err := p.rest()
	if t := p.take.Load(); t != nil {
		<-t.Ended
	}
	return err
}

// refusal gives an error of the bridge its class. None leaves in doubt what was done.
func refusal(err error) error {
	switch {
	case err == nil || node.ClassOf(err) != 0:
		return err
	case errors.Is(err, media.ErrUnsupported):
		return node.Errorf(node.Fatal, "%w", err)
	case errors.Is(err, media.ErrBusy):
		return node.Errorf(node.Transient, "%w", err)
	}
	return node.Errorf(node.Business, "%w", err)
}
