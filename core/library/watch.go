package library

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"

	"agentkit/dataflow/logs"
)

const (
	// quiet is how long the folder must rest before it is read, as a save has several steps.
	quiet = 100 * time.Millisecond
	// maxDelay bounds that wait in a folder that never rests.
	maxDelay = time.Second
	// pollEvery is how often a folder is read that the system will not watch.
	pollEvery = 2 * time.Second
)

// watcher reloads a folder when its skill files change.
type watcher struct {
	dir    string
	log    func(level, message string)
	reload func()
	// notify is nil where the system offers no notifications.
	notify *fsnotify.Watcher
	warned bool
}

// watch calls reload before it returns, and after each change in dir until stop.
func watch(dir string, log func(level, message string), reload func()) (stop func()) {
	w := &watcher{dir: filepath.Clean(dir), log: log, reload: reload}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	wake := w.refresh()
	go func() {
		defer close(stopped)
		w.loop(wake, stopping)
		if w.notify != nil {
			_ = w.notify.Close() // Nothing is left to do about a failure.
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

func (w *watcher) loop(wake <-chan time.Time, stopping <-chan struct{}) {
	var latest time.Time
	for {
		var events <-chan fsnotify.Event
		var failures <-chan error
		if w.notify != nil {
			events, failures = w.notify.Events, w.notify.Errors
		}
		select {
		case <-stopping:
			return
		case <-wake:
			wake, latest = w.refresh(), time.Time{}
			continue
		case event := <-events:
			if name := filepath.Clean(event.Name); name != w.dir && !isSkillFile(filepath.Base(name)) {
				continue
			}
		case err := <-failures:
			w.log(logs.Debug, fmt.Sprintf("reading %s again, as changes may have gone unseen: %v", w.dir, err))
		}
		if latest.IsZero() {
			latest = time.Now().Add(maxDelay)
		}
		wake = time.After(min(quiet, time.Until(latest)))
	}
}

// refresh watches and then reloads, so that no change falls between the two. It
// returns when to do so again without being told, which is never if watching works.
func (w *watcher) refresh() <-chan time.Time {
	err := w.subscribe()
	w.reload()
	if err == nil {
		return nil
	}
	if !w.warned {
		w.warned = true
		w.log(logs.Warn, fmt.Sprintf("cannot watch %s, so it is read every %v: %v", w.dir, pollEvery, err))
	}
	return time.After(pollEvery)
}

// subscribe starts afresh, as any of the folders may have been replaced. It watches
// the parent for the folder's coming and going, and wherever a linked file really is.
func (w *watcher) subscribe() error {
	if w.notify != nil {
		_ = w.notify.Close() // A new one takes its place either way.
	}
	var err error
	if w.notify, err = fsnotify.NewWatcher(); err != nil {
		return err
	}
	failures := []error{w.notify.Add(filepath.Dir(w.dir))}
	if err := w.notify.Add(w.dir); !errors.Is(err, fs.ErrNotExist) {
		failures = append(failures, err)
	}
	entries, _ := os.ReadDir(w.dir) // The scan reports a folder that cannot be read.
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 || !isSkillFile(entry.Name()) {
			continue
		}
		if target, err := filepath.EvalSymlinks(filepath.Join(w.dir, entry.Name())); err == nil {
			failures = append(failures, w.notify.Add(filepath.Dir(target)))
		}
	}
	return errors.Join(failures...)
}
