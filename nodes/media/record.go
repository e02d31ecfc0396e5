package media

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"agentkit/bridges/folder"
	"agentkit/bridges/media"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/files"
)

const (
	longestRecording = 24 * time.Hour
	// unfinished is a video's name until it is saved, and so that of one whose node was killed.
	unfinished = "unfinished.mp4"
	// maxUnfinished counts the one that is being recorded.
	maxUnfinished = 5
)

type recorder struct {
	displays displays
	folder   folder.Folder

	// turn is held for an action, for which the safe state cannot wait.
	turn sync.Mutex
	take atomic.Pointer[take]
}

// take is a recording that has not been saved.
type take struct {
	*media.Recording
	path string
}

func (t *take) running() bool {
	select {
	case <-t.Ended:
		return false
	default:
		return true
	}
}

type startParams struct {
	Limit time.Duration `json:"limit" default:"3m" doc:"When it ends by itself, from 1s to 24h"`
	FPS   int           `json:"fps" default:"15" min:"1" max:"60" doc:"Frames a second"`
}

func (r *recorder) start(ctx context.Context, p startParams) (none node.None, err error) {
	if p.Limit < time.Second || p.Limit > longestRecording {
		return none, node.Errorf(node.Invalid, "limit: it must be from 1s to 24h")
	}
	r.turn.Lock()
	defer r.turn.Unlock()
	old := r.take.Load()
	if old != nil && old.running() {
		return none, node.Errorf(node.Business, "there is a recording already; save it first, with stop_recording")
	}
	shot, err := r.displays.shot(ctx)
	if err != nil {
		return none, refusal(err)
	}
	shot.FPS, shot.Limit, shot.MaxSize = p.FPS, p.Limit, r.folder.MaxSize
	file, err := r.folder.Create(unfinished)
	if err != nil {
		return none, files.Classify(r.folder, unfinished, err)
	}
	recording, err := media.Record(ctx, shot, file)
	if err != nil {
		return none, node.Errorf(node.Business, "the recording did not begin: %w", errors.Join(err, os.Remove(file.Name())))
	}
	if r.take.Store(&take{recording, file.Name()}); old != nil {
		node.Log(ctx).Warn("the last recording was not saved, and stays as " + old.path)
	}
	if err := prune(file.Name()); err != nil {
		node.Log(ctx).Warn("old recordings that were not saved could not be removed: " + err.Error())
	}
	return none, nil
}

// prune removes the oldest videos that were never saved, beside the one that has just begun.
func prune(begun string) error {
	dir := filepath.Dir(begun)
	entries, err := os.ReadDir(dir)
	var left []fs.FileInfo
	for _, entry := range entries {
		if isUnfinished(entry.Name()) && entry.Type().IsRegular() && entry.Name() != filepath.Base(begun) {
			if info, err := entry.Info(); err == nil {
				left = append(left, info)
			}
		}
	}
	slices.SortFunc(left, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range left[min(len(left), maxUnfinished-1):] {
		err = errors.Join(err, os.Remove(filepath.Join(dir, old.Name())))
	}
	return err
}

func isUnfinished(name string) bool {
	return strings.HasPrefix(name, "unfinished") && regexp.MustCompile(`^unfinished( \(\d+\))?\.mp4$`).MatchString(name)
}

type finishParams struct {
	Name    string `json:"name" default:"recording.mp4" doc:"The file's name; one that is taken gets a number"`
	Discard bool   `json:"discard" doc:"Save nothing"`
}

type finishResult struct {
	files.Saved
	Notes     []string `json:"notes"`
	Seconds   float64  `json:"seconds" doc:"About how long it ran"`
	Truncated bool     `json:"truncated" doc:"Set if it had ended before this call; notes says why"`
}

// finish keeps a recording that it could not save, for another call.
func (r *recorder) finish(ctx context.Context, p finishParams) (result finishResult, err error) {
	r.turn.Lock()
	defer r.turn.Unlock()
	t := r.take.Load()
	if t == nil {
		return result, node.Errorf(node.Business, "there is no recording; start one with start_recording")
	}
	if err := files.CheckName(r.folder, p.Name); err != nil {
		return result, err
	} else if isUnfinished(p.Name) {
		return result, node.Errorf(node.Invalid, "name: videos of that name are removed in time; choose another")
	}
	length, early := t.Finish()
	result = finishResult{Notes: []string{}, Seconds: length.Round(100 * time.Millisecond).Seconds(), Truncated: early != nil}
	if early != nil {
		result.Notes = append(result.Notes, early.Error())
	}
	var saved fs.FileInfo
	var path string
	if p.Discard {
		err = os.Remove(t.path)
	} else if path, err = r.folder.Rename(filepath.Base(t.path), p.Name); err == nil {
		saved, err = os.Stat(path)
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		r.take.Store(nil)
	}
	if err != nil {
		return result, files.Classify(r.folder, filepath.Base(t.path), err)
	}
	if saved != nil {
		result.Saved, result.Notes = files.Report(ctx, path, saved.Size(), result.Notes)
	}
	return result, nil
}

func (r *recorder) cut(reason error) {
	if t := r.take.Load(); t != nil {
		t.Cut(reason)
	}
}
