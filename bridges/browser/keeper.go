package browser

import (
	"context"
	"errors"
	"fmt"
	"time"

	"agentkit/bridges/browser/cdp"
)

const (
	// Restarts wait for no time, then firstPause, then twice as long each time up to maxPause.
	firstPause = 250 * time.Millisecond
	maxPause   = 30 * time.Second
	// calm is how long a browser must have run for the waits to start again from nothing.
	calm = time.Minute

	// A probe is hung when it has gone unanswered for this many rounds, which together last Options.Patience.
	// Rounds are counted, and not time, so that a pause of this process or the machine proves nothing.
	rounds = 5
	// A tab answers nothing while it waits for a server, so it gets this many times as long.
	navigationFactor = 4
)

// backoff spaces out restarts.
type backoff struct {
	pause time.Duration
	last  time.Time
}

func (k *backoff) wait(ctx context.Context) bool {
	if time.Since(k.last) > calm {
		k.pause = 0
	}
	ok := sleep(ctx, k.pause)
	k.pause, k.last = min(max(2*k.pause, firstPause), maxPause), time.Now()
	return ok && ctx.Err() == nil
}

// keep sees to it that there is a browser with a current tab, until Close.
func (b *Browser) keep(l *link) {
	var restarts backoff
	for {
		why := b.tend(l, &restarts)
		if !b.closedByPerson() && b.life.Err() == nil {
			b.update(func() {
				if l.attached() {
					b.alarm("the browser %s, so it was connected to again", why)
				} else {
					b.lose("the browser %s, so it was started again and its tabs are lost", why)
				}
			})
		}
		resume := b.disconnect(l)
		for l = nil; l == nil; {
			if !restarts.wait(b.life) {
				return
			}
			var err error
			if l, err = b.connect(b.life, resume); err != nil && b.life.Err() == nil {
				b.o.Log.Warn("the browser is not back yet", "error", err)
				b.update(func() { b.down = err })
			}
		}
		b.watchers.Signal()
	}
}

// tend looks after one link, and says how it ended.
func (b *Browser) tend(l *link, restarts *backoff) string {
	ticker := time.NewTicker(b.o.Patience / rounds)
	defer ticker.Stop()
	var browser, tab probe
	for {
		select {
		case <-b.life.Done():
			return ""
		case <-l.root.Conn().Done():
			return "went away"
		case <-ticker.C:
			if browser.silence(l.root, "Target.getTargets", nil) >= rounds {
				return "stopped answering"
			}
			b.examine(l, &tab)
		case <-b.wake:
			if err := b.restore(l, restarts); err != nil {
				return fmt.Sprintf("had no tab to go on with (%v)", err)
			}
		}
	}
}

// restore gives a link a current tab, if it has none.
func (b *Browser) restore(l *link, restarts *backoff) error {
	b.mu.Lock()
	needed := l.current == nil
	b.mu.Unlock()
	if !needed || b.closedByPerson() && l.lost() || !restarts.wait(b.life) {
		return nil
	}
	ctx, cancel := context.WithTimeout(b.life, setupTimeout)
	defer cancel()
	err := b.begin(ctx, l, "")
	b.update(func() {
		for _, target := range l.wrecks {
			l.root.Start("Target.closeTarget", cdp.Params{"targetId": target})
		}
		l.wrecks = nil
	})
	return err
}

// probe keeps one harmless command on its way to a session.
type probe struct {
	session cdp.Session
	call    *cdp.Call
	missed  int
}

// silence is called once a round, and returns for how many rounds the session has not answered.
func (p *probe) silence(s cdp.Session, method string, params any) int {
	if p.session == s {
		select {
		case <-p.call.Done():
		default:
			p.missed++
			return p.missed
		}
	}
	*p = probe{session: s, call: s.Start(method, params)}
	return 0
}

// examine deals with a current tab that has stopped answering.
func (b *Browser) examine(l *link, p *probe) {
	b.mu.Lock()
	t := l.current
	b.mu.Unlock()
	if t == nil {
		return
	}
	missed := p.silence(t.session, "Runtime.evaluate", cdp.Params{"expression": "0"})
	if missed == 0 {
		return
	}
	b.update(func() {
		switch {
		case l.find((*tab).inDialog) != nil: // It stops every tab that shares its process.
			p.missed = 0
		case t.navigating && missed < rounds*navigationFactor, missed < rounds:
		case t.navigating:
			t.session.Start("Page.stopLoading", nil)
			t.navigating, p.missed = false, 0
			b.alarm("tab %s got no page in %v, so its loading was stopped", t.id, b.o.Patience*navigationFactor)
		case l.attached(): // The tab is somebody's, and may hold their work.
			t.session.Start("Runtime.terminateExecution", nil)
			p.missed = 0
			b.alarm("tab %s stopped answering, so its running script was ended", t.id)
		default:
			b.broke(t, "stopped answering")
		}
	})
}

func (t *tab) inDialog() bool {
	if t.page == nil {
		return false
	}
	_, open := t.page.Dialog()
	return open
}

// broke gives up a tab that crashed or hung. The caller holds the lock.
func (b *Browser) broke(t *tab, how string) {
	l, fate := t.link, errors.New("the tab "+how)
	switch {
	case t.fate != nil || t.page == nil:
	case l.current != t:
		b.alarm("tab %s %s, and was closed", t.id, how)
		b.discard(t, fate)
	default:
		b.lose("tab %s %s, and was replaced", t.id, how)
		// Detaching fails the calls in flight. Closing must wait, since a browser quits with its last tab.
		l.root.Start("Target.detachFromTarget", cdp.Params{"sessionId": t.session.ID()})
		l.wrecks = append(l.wrecks, t.target)
		b.forget(l, t, fate)
		b.rouse()
	}
}
