package desktop

import (
	"context"

	"agentkit/bridges/picture"
	"agentkit/bridges/uitree"
)

// Screenshot pictures the whole desktop.
func (s *Screen) Screenshot(ctx context.Context) (uitree.Picture, error) {
	x, err := s.X11("a screenshot")
	if err != nil {
		return uitree.Picture{}, err
	}
	pixels, err := x.Capture(ctx)
	if err != nil {
		return uitree.Picture{}, unseen(err)
	}
	return picture.Encode(pixels)
}
