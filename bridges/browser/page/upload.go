package page

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/uitree"
)

// chooserPatience is how long a click may take to open a file chooser.
const chooserPatience = 3 * time.Second

// Upload gives files to a file input, or clicks an element and answers the file chooser that it opens.
func (p *Page) Upload(ctx context.Context, at uitree.Spot, paths []string) error {
	return p.change(ctx, at.ID, func(in *shown, local int) error {
		var takes string
		if err := in.ask(ctx, &takes, "takesFiles", local); err != nil {
			return refusal(err, at.ID)
		}
		if takes == "" {
			return p.uploadByClick(ctx, in, at, paths)
		}
		if takes == "one" && len(paths) > 1 {
			return uitree.Refuse(uitree.Malformed, "%s takes one file", p.view.latest().tree.Describe(at.ID))
		}
		element, release, err := in.element(ctx, local)
		if err != nil {
			return refusal(err, at.ID)
		}
		defer release()
		return p.call(ctx, in.session, "DOM.setFileInputFiles", cdp.Params{"objectId": element, "files": paths}, nil)
	})
}

func (p *Page) uploadByClick(ctx context.Context, in *shown, at uitree.Spot, paths []string) error {
	type chooser struct {
		BackendNodeID int
		Mode          string
	}
	opened := make(chan chooser, 1)
	defer in.session.Listen(func(method string, params json.RawMessage) {
		if method == "Page.fileChooserOpened" && len(opened) == 0 {
			opened <- decode[chooser](params)
		}
	})()
	const intercept = "Page.setInterceptFileChooserDialog"
	defer in.session.Start(intercept, cdp.Params{"enabled": false})
	if err := p.call(ctx, in.session, intercept, cdp.Params{"enabled": true}, nil); err != nil {
		return refusal(err, at.ID)
	}
	if err := p.Click(ctx, at, uitree.Tap{}); err != nil {
		return err
	}
	select {
	case c := <-opened:
		if c.Mode == "selectSingle" && len(paths) > 1 {
			return errors.New("the element was clicked, but its file chooser takes one file")
		}
		return p.call(ctx, in.session, "DOM.setFileInputFiles", cdp.Params{"backendNodeId": c.BackendNodeID, "files": paths}, nil)
	case <-time.After(chooserPatience):
		return errors.New("the element was clicked, but opened no file chooser")
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
