package browser

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/uitree"
)

// maxDownloads bounds those that run at once, and those that pages start between two gestures.
const maxDownloads = 20

// DownloadPolicy says what becomes of downloads.
type DownloadPolicy int

// The policies.
const (
	// SaveDownloads puts them into Options.Folder.
	SaveDownloads DownloadPolicy = iota
	// DenyDownloads stops them.
	DenyDownloads
	// LeaveDownloads leaves them to the settings of an attached browser.
	LeaveDownloads
)

// File is a finished download.
type File struct {
	Path string
	Size int64
}

type download struct {
	guid, name string
	// saving is set once the browser has done its part.
	saving bool
	// file or err is set when it is over.
	file *File
	err  error
}

func (d *download) running() bool { return d.file == nil && d.err == nil }

// takeDownloads has the browser write each download into the staging folder, under a name of its own making.
func (b *Browser) takeDownloads(ctx context.Context, l *link) error {
	params := cdp.Params{"behavior": "allowAndName", "downloadPath": b.o.Staging, "eventsEnabled": true}
	switch b.o.Downloads {
	case LeaveDownloads:
		l.noDownloads = "an attached browser keeps its downloads to itself, unless the node has a folder"
		return nil
	case DenyDownloads:
		l.noDownloads, params = "downloads are off", cdp.Params{"behavior": "deny"}
	}
	err := l.root.Call(ctx, "Browser.setDownloadBehavior", params, nil)
	if refused(err) {
		l.noDownloads, err = fmt.Sprintf("this browser does not hand over downloads (%v)", err), nil
	}
	return err
}

// MayDownload refuses if no download could succeed.
func (b *Browser) MayDownload(ctx context.Context) error {
	t, err := b.current(ctx)
	if err == nil && t.link.noDownloads != "" {
		err = uitree.Refuse(uitree.Declined, "%s", t.link.noDownloads)
	}
	return err
}

func (b *Browser) hearDownload(l *link, method string, params json.RawMessage) {
	var event struct {
		GUID, FrameID, SuggestedFilename, State string
		TotalBytes, ReceivedBytes               float64
	}
	if json.Unmarshal(params, &event) != nil || event.GUID != filepath.Base(event.GUID) || !filepath.IsLocal(event.GUID) {
		return
	}
	b.update(func() {
		d := l.downloads[event.GUID]
		switch {
		case method == "Browser.downloadWillBegin":
			d = &download{guid: event.GUID, name: safeName(event.SuggestedFilename)}
			if t := l.byTarget(event.FrameID); t != nil && t.blank && t != l.current {
				b.discard(t, errClosed)
			}
			if len(b.recent) >= maxDownloads || len(l.downloads) >= maxDownloads {
				b.fail(l, d, fmt.Errorf("the limit is %d at once, or between two actions", maxDownloads))
				return
			}
			l.downloads[d.guid], b.recent = d, append(b.recent, d)
		case d == nil:
			if event.State == "completed" { // It was too quick to be cancelled.
				b.workers.Go(func() { _ = os.Remove(filepath.Join(b.o.Staging, event.GUID)) })
			}
		case d.saving:
		case event.State == "completed":
			d.saving = true
			b.workers.Go(func() { b.save(l, d) })
		case max(event.TotalBytes, event.ReceivedBytes) > float64(b.o.Folder.MaxSize):
			b.fail(l, d, fmt.Errorf("it is over the size limit of %d bytes", b.o.Folder.MaxSize))
		case event.State == "canceled":
			b.fail(l, d, errors.New("it broke off, or the server refused it"))
		}
	})
}

// fail ends a download that the browser has not finished. The caller holds the lock.
func (b *Browser) fail(l *link, d *download, why error) {
	if d.saving {
		return
	}
	l.root.Start("Browser.cancelDownload", cdp.Params{"guid": d.guid})
	b.conclude(l, d, nil, why)
}

func (b *Browser) conclude(l *link, d *download, file *File, why error) {
	delete(l.downloads, d.guid)
	if why != nil {
		d.err = fmt.Errorf("%s was not downloaded: %w", d.name, why)
		b.note("%v", d.err)
		return
	}
	d.file = file
	b.note("downloaded %s (%d bytes)", filepath.Base(file.Path), file.Size)
}

// save moves a finished download into the folder.
func (b *Browser) save(l *link, d *download) {
	var saved File
	staged := filepath.Join(b.o.Staging, d.guid)
	file, err := os.Open(staged)
	if err == nil {
		saved.Path, saved.Size, err = b.o.Folder.Add(d.name, file)
		file.Close()
		_ = os.Remove(staged) // Close empties the staging folder in any case.
	} else if l.attached() {
		err = errors.New("the browser does not share this machine's files")
	}
	b.update(func() { b.conclude(l, d, &saved, err) })
}

// running returns a download of the latest gesture that is not over. The caller holds the lock.
func (b *Browser) running() *download {
	if i := slices.IndexFunc(b.recent, (*download).running); i >= 0 {
		return b.recent[i]
	}
	return nil
}

// ErrNoDownload means that a gesture was made, and no file came of it.
var ErrNoDownload = errors.New("no file was saved")

// Downloaded waits until the first download of the latest gesture is saved. That must begin within patience.
func (b *Browser) Downloaded(ctx context.Context, patience time.Duration) (File, error) {
	var d *download
	if !b.await(ctx, patience, func() bool {
		if len(b.recent) > 0 {
			d = b.recent[0]
		}
		return d != nil
	}) {
		return File{}, fmt.Errorf("%w: no download began in %v", ErrNoDownload, patience)
	}
	if !b.await(ctx, 24*time.Hour, func() bool { return !d.running() }) {
		return File{}, fmt.Errorf("%s is still downloading, and will be in the folder when it is done", d.name)
	}
	if d.err != nil {
		return File{}, fmt.Errorf("%w: %w", ErrNoDownload, d.err)
	}
	return *d.file, nil
}

// stage makes a new folder in the staging folder.
func (b *Browser) stage() (string, error) {
	dir := filepath.Join(b.o.Staging, rand.Text())
	return dir, os.Mkdir(dir, 0o700)
}
