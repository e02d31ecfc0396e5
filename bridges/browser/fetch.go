package browser

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/uitree"
)

// Download begins to download an address, with the browser's cookies, even if a tab would
// show it. It uses a tab of its own, so the current page never knows. See [Browser.Downloaded].
func (b *Browser) Download(ctx context.Context, address string) error {
	address, err := b.check(address)
	if err != nil {
		return err
	}
	if !strings.HasPrefix(strings.ToLower(address), "http") {
		return uitree.Refuse(uitree.Malformed, "only http and https addresses are downloaded")
	}
	from, err := b.current(ctx)
	if err != nil {
		return err
	}
	t, err := b.create(ctx, from.link, true)
	if err != nil {
		return err
	}
	defer b.update(func() { b.discard(t, errClosed) })
	b.update(func() { t.asked, b.recent = true, nil })
	t.session.Listen(func(method string, params json.RawMessage) {
		var r pausedRequest
		if method == "Fetch.requestPaused" && json.Unmarshal(params, &r) == nil && r.answered() {
			b.update(func() { attach(t, r) })
		}
	})
	t.session.Start("Fetch.enable", cdp.Params{"patterns": []cdp.Params{{"resourceType": "Document", "requestStage": "Response"}}})
	err = t.session.Call(ctx, "Page.navigate", cdp.Params{"url": address}, nil)
	if refused(err) {
		return uitree.Refuse(uitree.Malformed, "%v", err)
	}
	var began bool
	var blocked error
	b.await(ctx, tabTimeout, func() bool {
		began, blocked = len(b.recent) > 0, t.blocked
		return began || blocked != nil
	})
	if began || blocked != nil {
		return blocked
	}
	return err
}

// attach turns a response into a download, or stops one that is an error. The caller holds the lock.
func attach(t *tab, r pausedRequest) {
	params := cdp.Params{"requestId": r.RequestID}
	switch status := r.ResponseStatusCode; {
	case t.blocked != nil: // The fence has stopped a redirect.
	case status == 0:
		t.blocked = uitree.Refuse(uitree.Unavailable, "the address could not be fetched (%s)", r.ResponseErrorReason)
	case status >= 400 || status == 204 || status == 205:
		t.blocked = uitree.Refuse(uitree.Declined, "the server answered with status %d, and no file", status)
	case status >= 300:
		t.session.Start("Fetch.continueRequest", params)
		return
	default:
		params["responseCode"], params["responseHeaders"] = status, asAttachment(r.ResponseHeaders)
		t.session.Start("Fetch.continueResponse", params)
		return
	}
	params["errorReason"] = "Aborted"
	t.session.Start("Fetch.failRequest", params)
}

// asAttachment returns headers that say to save the body, under the name that they gave it, if any.
func asAttachment(headers []header) []header {
	disposition := header{"Content-Disposition", "attachment"}
	headers = slices.DeleteFunc(headers, func(h header) bool {
		if !strings.EqualFold(h.Name, disposition.Name) {
			return false
		}
		if _, details, ok := strings.Cut(h.Value, ";"); ok {
			disposition.Value = "attachment;" + details
		}
		return true
	})
	return append(headers, disposition)
}
