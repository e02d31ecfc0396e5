package browser

import (
	"context"
	"slices"
	"time"

	"agentkit/bridges/browser/cdp"
)

// history is a tab's list of pages. Only it says whether a person or the page caused a navigation.
type history struct {
	CurrentIndex int
	Entries      []historyEntry
}

type historyEntry struct {
	ID                                int
	URL, UserTypedURL, TransitionType string
}

func (h history) current() historyEntry {
	if h.CurrentIndex < 0 || h.CurrentIndex >= len(h.Entries) {
		return historyEntry{}
	}
	return h.Entries[h.CurrentIndex]
}

func (h history) address() string { return h.current().URL }

func askHistory(t *tab) *cdp.Call { return t.session.Start("Page.getNavigationHistory", nil) }

// readHistory waits for a call, which may be nil. It asks again after a refusal, which comes while a tab changes its process.
func readHistory(ctx context.Context, t *tab, call *cdp.Call) (h history, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	for ; ; call = nil {
		if call == nil {
			call = askHistory(t)
		}
		if err := call.Wait(ctx, &h); !refused(err) || !sleep(ctx, 10*time.Millisecond) {
			return h, err == nil
		}
	}
}

// hearMove makes a step of a navigation that was the person's own doing, and not that of a gesture in the page.
// loaded says that the tab has a new document, and failed that this is an error page.
func (r *Recording) hearMove(f *followed, now history, loaded, failed bool) {
	entry, count, known := now.current(), r.script.count, f.known
	was := slices.IndexFunc(f.history.Entries, func(old historyEntry) bool { return old.ID == entry.ID })
	moved := was >= 0 && was != f.history.CurrentIndex
	switch {
	case moved && f.traversed.Sub(f.touched).Abs() < wentBackWithin:
	case moved && was < f.history.CurrentIndex && f.known && was >= f.first:
		r.enter(f)
		for range f.history.CurrentIndex - was {
			r.script.add("back", nil)
		}
		f.before = nil
	case moved, was >= 0 && loaded && !f.asked && entry.TransitionType == "reload":
		r.goTo(f, entry.URL, false)
	case loaded && f.asked || !loaded && was >= 0 || !isTyped(entry.TransitionType):
	case failed:
		r.script.warn(plainAddress(entry.URL) + " did not load, and was left out")
	case was < 0 || entry.URL != f.history.address() || !f.known:
		r.goTo(f, entry.UserTypedURL, true)
	}
	if f.leaving && r.script.count > count {
		r.script.add("dialog", map[string]any{"accept": true})
	}
	if loaded || moved || was < 0 {
		f.touched, f.leaving = time.Time{}, false
	}
	if f.history, f.asked = now, f.asked && !loaded; !known {
		f.first = now.CurrentIndex
	}
}

// isTyped reports whether a transition began in the browser's own controls: the address bar, a bookmark or a search.
func isTyped(transition string) bool {
	switch transition {
	case "typed", "address_bar", "auto_bookmark", "generated", "keyword", "keyword_generated":
		return true
	}
	return false
}
