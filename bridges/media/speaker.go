package media

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"agentkit/internal/ffmpeg"
	"agentkit/internal/process"
)

const (
	// MaxSounds bounds the sounds that play or wait.
	MaxSounds = 16
	// LongestSound is when a sound is cut off.
	LongestSound = time.Hour
)

var (
	// ErrBusy means that [MaxSounds] are there already.
	ErrBusy = fmt.Errorf("%d sounds are playing or waiting, which is the limit", MaxSounds)

	errStopped = errors.New("stopped")
)

// A Source is something to play: [Speech] or a [File].
type Source interface {
	// open connects it to ffmpeg, and returns the options that read it.
	open(ctx context.Context, player *command) (input []string, err error)
	close()
}

// Speaker plays sounds one after another. It is safe for concurrent use.
type Speaker struct {
	Output Output

	mu sync.Mutex
	// queue has the sound whose turn it is first.
	queue []*Sound
}

// Sound is one source on its way through a speaker.
type Sound struct {
	// Begun is closed once the output has taken samples, and Ended once it has no more to take.
	Begun, Ended chan struct{}

	source Source
	turn   chan struct{}
	cancel context.CancelCauseFunc

	mu      sync.Mutex
	outcome Outcome
}

// Outcome is how far a sound has got.
type Outcome struct {
	Played time.Duration
	// Stopped says that it was cut short.
	Stopped bool
	// File is what a [Simulated] output wrote.
	File string
	Err  error
}

// Outcome is final once the sound has ended.
func (s *Sound) Outcome() Outcome {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.outcome
}

func (s *Sound) note(change func(*Outcome)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.outcome)
}

// Stop ends the sound, or takes it out of the queue. It does not wait.
func (s *Sound) Stop() { s.cancel(errStopped) }

// Play adds a sound to the queue.
func (s *Speaker) Play(source Source) (*Sound, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) >= MaxSounds {
		source.close()
		return nil, ErrBusy
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	sound := &Sound{Begun: make(chan struct{}), Ended: make(chan struct{}), source: source, turn: make(chan struct{}), cancel: cancel}
	if s.queue = append(s.queue, sound); len(s.queue) == 1 {
		close(sound.turn)
	}
	go func() {
		defer s.retire(sound)
		var err error
		select {
		case <-sound.turn:
			err = sound.play(ctx, s.Output)
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		sound.note(func(o *Outcome) {
			if o.Stopped = errors.Is(err, errStopped); !o.Stopped {
				o.Err = err
			}
		})
	}()
	return sound, nil
}

func (s *Speaker) retire(sound *Sound) {
	sound.Stop()
	sound.source.close()
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(s.queue, sound)
	if s.queue = slices.Delete(s.queue, i, i+1); i == 0 && len(s.queue) > 0 {
		close(s.queue[0].turn)
	}
	close(sound.Ended)
}

// Has reports whether an equal source plays or waits.
func (s *Speaker) Has(source Source) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.queue, func(sound *Sound) bool { return sound.source == source })
}

// State says whether a sound has begun and not ended, and how many have yet to begin.
func (s *Speaker) State() (playing bool, waiting int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) > 0 && s.queue[0].Outcome().Played > 0 {
		return true, len(s.queue) - 1
	}
	return false, len(s.queue)
}

// Silence stops every sound, and waits until they have ended or ctx has.
func (s *Speaker) Silence(ctx context.Context) {
	s.mu.Lock()
	sounds := slices.Clone(s.queue)
	for _, sound := range sounds {
		sound.Stop()
	}
	s.mu.Unlock()
	for _, sound := range sounds {
		select {
		case <-sound.Ended:
		case <-ctx.Done():
		}
	}
}

func (s *Sound) play(ctx context.Context, output Output) error {
	if err := NeedLinux("sound"); err != nil {
		return err
	}
	stuck := time.AfterFunc(patience, func() { s.cancel(fmt.Errorf("the sound got no further for %s: check the sound card", patience)) })
	defer stuck.Stop()
	before, after, file, err := output.next()
	if err != nil {
		return err
	}
	player, err := newFFmpeg(ctx, append(before, "-progress", "pipe:1")...)
	if err != nil {
		return err
	}
	input, err := s.source.open(ctx, player)
	if err != nil {
		return err
	}
	player.Args = slices.Concat(player.Args, input, []string{"-map", "0:a:0"}, after)
	var played time.Duration
	player.Stdout = &process.Lines{Hear: func(line string) {
		done, _ := ffmpeg.Progress(line)
		if done <= played {
			return
		}
		stuck.Reset(patience)
		s.note(func(o *Outcome) { o.Played, o.File = done, file })
		if played == 0 {
			close(s.Begun)
		}
		if played = done; done > LongestSound {
			s.Stop()
		}
	}}
	if err = player.run(); err == nil && played == 0 {
		return errors.New("it holds no sound")
	}
	return err
}
