package x11

import (
	"context"
	"image"
)

// WindowAt shows the tests the check that comes before real input.
func (d *Display) WindowAt(ctx context.Context, at image.Point) (Window, error) {
	return get(ctx, d.link, func(context.Context) (Window, error) { return d.windowAt(at) })
}
