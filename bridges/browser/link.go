package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/browser/chromium"
	"agentkit/bridges/uitree"
)

// setupTimeout bounds all that is asked of a browser before its first tab can be used.
const setupTimeout = 30 * time.Second

// link is one connection to a browser. A restart makes a new one.
type link struct {
	root cdp.Session
	// process is nil for a browser that was attached to.
	process *chromium.Process
	reach   Reach

	tabs []*tab
	// current is nil while the keeper finds another.
	current *tab
	// wrecks holds the targets that are to be closed once it has.
	wrecks []string
	// noDownloads says why files cannot be downloaded, if they cannot.
	noDownloads string
	downloads   map[string]*download
}

func (l *link) attached() bool { return l.process == nil }

func (l *link) lost() bool {
	select {
	case <-l.root.Conn().Done():
		return true
	default:
		return false
	}
}

func (l *link) find(match func(*tab) bool) *tab {
	if i := slices.IndexFunc(l.tabs, match); i >= 0 {
		return l.tabs[i]
	}
	return nil
}

func (l *link) byTarget(id string) *tab { return l.find(func(t *tab) bool { return t.target == id }) }

// connect makes b.link, with a current tab: the target named by resume, if that is still there.
func (b *Browser) connect(ctx context.Context, resume string) (*link, error) {
	l := &link{reach: b.o.Reach, downloads: map[string]*download{}}
	if b.o.Connect != "" {
		conn, err := cdp.Dial(ctx, b.o.Connect)
		if err != nil {
			return nil, uitree.Refuse(uitree.Unavailable, "connect: %v; start the browser with --remote-debugging-port and a --user-data-dir of its own", err)
		}
		l.root = conn.Session("")
	} else {
		launch := b.o.Launch
		launch.Flags = slices.Concat(launch.Flags, l.reach.flags())
		process, err := chromium.Start(ctx, launch)
		if err != nil {
			return nil, err
		}
		l.process, l.root = process, process.Conn.Session("")
		l.reach.Protected = append(slices.Clip(l.reach.Protected), process.Scratch())
	}
	l.root.Listen(func(method string, params json.RawMessage) { b.hear(l, method, params) })

	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	if err := b.setUp(ctx, l, resume); err != nil {
		b.disconnect(l)
		return nil, err
	}
	b.update(func() { b.link, b.down = l, nil })
	return l, nil
}

func (b *Browser) setUp(ctx context.Context, l *link, resume string) error {
	if fence := l.reach.fence(); fence != nil {
		if err := l.root.Call(ctx, "Fetch.enable", fence, nil); err != nil {
			return fmt.Errorf("this browser cannot hold its pages to allow and allow_file: %w", err)
		}
	}
	if err := b.takeDownloads(ctx, l); err != nil {
		return err
	}
	// A new tab waits until it has been set up. Those that are open are attached before the reply.
	err := l.root.Call(ctx, "Target.setAutoAttach", cdp.Params{
		"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": []cdp.Params{{"type": "page"}},
	}, nil)
	if refused(err) {
		// An old WebView can only tell of its pages, which hear then attaches to.
		err = l.root.Call(ctx, "Target.setDiscoverTargets", cdp.Params{"discover": true}, nil)
		if err == nil {
			// The reply to this follows those to the attachments that discovery has set off.
			err = l.root.Call(ctx, "Target.getTargets", nil, nil)
		}
	}
	if err != nil {
		return fmt.Errorf("%w; connect takes the address of a browser, and not that of one page", err)
	}
	if !l.attached() {
		b.await(ctx, setupTimeout, func() bool { return len(l.tabs) > 0 || l.lost() })
	}
	return b.begin(ctx, l, resume)
}

// refused reports whether the browser is there, and said no.
func refused(err error) bool {
	var refusal *cdp.Error
	return errors.As(err, &refusal) && !errors.Is(err, cdp.ErrGone)
}

// disconnect ends a link, and the browser if it is ours. It returns the target that was current.
func (b *Browser) disconnect(l *link) (target string) {
	b.update(func() {
		if l.current != nil {
			target = l.current.target
		}
		b.link, l.current = nil, nil
		for _, t := range slices.Clone(l.tabs) {
			b.forget(l, t, errors.New("the browser went away"))
		}
	})
	if l.attached() {
		l.root.Conn().Close()
	} else if err := l.process.Close(); err != nil {
		b.o.Log.Warn("the browser's temporary files are left until its next start", "error", err)
	}
	b.update(func() {
		for _, d := range l.downloads {
			b.fail(l, d, errors.New("the browser went away"))
		}
	})
	return target
}

// targetInfo is what the browser says of a tab, frame or worker.
type targetInfo struct {
	TargetID, Type, Subtype, URL, Title, OpenerID string
}

// hear takes the browser's own events.
func (b *Browser) hear(l *link, method string, params json.RawMessage) {
	var event struct {
		SessionID          string
		TargetInfo         targetInfo
		WaitingForDebugger bool
	}
	switch method {
	case "Fetch.requestPaused":
		b.vet(l, l.root, params)
	case "Browser.downloadWillBegin", "Browser.downloadProgress":
		b.hearDownload(l, method, params)
	case "Target.targetCreated":
		if json.Unmarshal(params, &event) == nil && event.TargetInfo.isTab() {
			l.root.Start("Target.attachToTarget", cdp.Params{"targetId": event.TargetInfo.TargetID, "flatten": true})
		}
	case "Target.attachedToTarget":
		if json.Unmarshal(params, &event) == nil {
			b.update(func() { b.adopt(l, l.root.Conn().Session(event.SessionID), event.TargetInfo, event.WaitingForDebugger) })
		}
	case "Target.detachedFromTarget":
		if json.Unmarshal(params, &event) == nil {
			b.update(func() {
				if t := l.find(func(t *tab) bool { return t.session.ID() == event.SessionID }); t != nil {
					b.closed(l, t)
				}
			})
		}
	}
}
