package page

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"image/png"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/uitree"
)

// Screenshot pictures the view, at one pixel for each of the page's, so that a point in it can be clicked.
func (p *Page) Screenshot(ctx context.Context) (uitree.Picture, error) {
	picture, err := p.screenshot(ctx)
	return picture, refusal(err, 0)
}

func (p *Page) screenshot(ctx context.Context) (uitree.Picture, error) {
	top, err := p.top(ctx)
	if err == nil {
		err = top.prepare(ctx)
	}
	var clip map[string]float64
	if err == nil {
		err = top.ask(ctx, &clip, "camera")
	}
	if err != nil {
		return uitree.Picture{}, err
	}
	params := cdp.Params{"format": "png", "optimizeForSpeed": true}
	if clip["scale"] != 1 {
		// A clip is in the pixels that the page would have without the browser's zoom.
		var metrics struct{ CSSVisualViewport struct{ Zoom float64 } }
		if err := p.call(ctx, p.session, "Page.getLayoutMetrics", nil, &metrics); err != nil {
			return uitree.Picture{}, err
		}
		for _, key := range [...]string{"x", "y", "width", "height"} {
			clip[key] *= cmp.Or(metrics.CSSVisualViewport.Zoom, 1)
		}
		params["clip"] = clip
	}
	var reply struct{ Data []byte }
	if err := p.call(ctx, p.session, "Page.captureScreenshot", params, &reply); err != nil {
		return uitree.Picture{}, err
	}
	size, err := png.DecodeConfig(bytes.NewReader(reply.Data))
	return uitree.Picture{MIME: "image/png", Data: reply.Data, Width: size.Width, Height: size.Height}, err
}

// Fullscreen shows an element, or with 0 the document, on the whole screen, or ends that.
func (p *Page) Fullscreen(ctx context.Context, id uitree.ID, on bool) error {
	if root := p.view.latest().tree.Root(); id == 0 && root != nil {
		id = root.ID
	}
	return p.change(ctx, id, func(in *shown, local int) error {
		_, err := in.evaluate(ctx, in.world, in.invocation("fullscreen", []any{local, on}), cdp.Params{"userGesture": true, "awaitPromise": true})
		if exception, ok := errors.AsType[thrown](err); ok && exception != errStale {
			return uitree.Refuse(uitree.Declined, "the page may not go full screen: %v", exception)
		}
		return err
	})
}
