package page

import (
	"context"
	"errors"
	"strings"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/uitree"
)

// Navigate asks for an address, and returns the HTTP status of its answer, or 0 where
// there is none. It checks no scheme or host. Settle then waits for the page to load.
func (p *Page) Navigate(ctx context.Context, address string) (status int, err error) {
	if p.openDialog() != nil {
		return 0, refusal(errDialog, 0)
	}
	p.traffic.begin()
	var reply struct {
		LoaderID, ErrorText string
		IsDownload          bool
	}
	err = p.call(ctx, p.session, "Page.navigate", cdp.Params{"url": address}, &reply)
	switch refused, ok := errors.AsType[*cdp.Error](err); {
	case errors.Is(err, errDialog), err == nil && reply.IsDownload:
		return 0, nil
	case ok && !errors.Is(err, cdp.ErrGone):
		return 0, uitree.Refuse(uitree.Malformed, "%s: %s", brief(address), refused.Message)
	case err != nil:
		// Until it is stopped, the browser holds back every other call to the tab.
		p.session.Start("Page.stopLoading", nil)
		return 0, err
	case strings.Contains(reply.ErrorText, "ERR_BLOCKED_BY_CLIENT"):
		return 0, uitree.Refuse(uitree.Forbidden, "%s is, or leads to, an address that is not allowed", brief(address))
	case reply.ErrorText != "":
		return 0, uitree.Refuse(uitree.Unavailable, "%s could not be loaded: %s", brief(address), reply.ErrorText)
	case reply.LoaderID == "": // only the fragment changed
		return 0, nil
	}
	// The reply comes before the new document, and any call to the page after it.
	if err := p.call(ctx, p.session, "Page.getFrameTree", nil, nil); err != nil && !errors.Is(err, errDialog) {
		return 0, err
	}
	status, _ = p.traffic.outcome()
	return status, nil
}

// Back goes to the previous page of the tab's history.
func (p *Page) Back(ctx context.Context) error {
	var history struct {
		CurrentIndex int
		Entries      []struct {
			ID  int
			URL string
		}
	}
	if err := p.call(ctx, p.session, "Page.getNavigationHistory", nil, &history); err != nil {
		return refusal(err, 0)
	}
	i := history.CurrentIndex - 1
	if i < 0 || i == 0 && history.Entries[0].URL == "about:blank" {
		return uitree.Refuse(uitree.Declined, "there is no earlier page in this tab")
	}
	p.traffic.expect(p.mainFrame())
	return made(p.call(ctx, p.session, "Page.navigateToHistoryEntry", cdp.Params{"entryId": history.Entries[i].ID}, nil))
}

// Arrive makes the next Settle wait for a new tab's first page.
func (p *Page) Arrive() {
	if _, loaded := p.traffic.outcome(); !loaded {
		p.traffic.expect(p.mainFrame())
	}
}

func (p *Page) mainFrame() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.frames.main
}

// made is for the error of a gesture that was sent. One that opened a dialog gets no reply until that closes.
func made(err error) error {
	if errors.Is(err, errDialog) {
		return nil
	}
	return err
}
