package ui

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"image"
	"strings"

	"agentkit/bridges/android/link"
	"agentkit/bridges/picture"
	"agentkit/bridges/uitree"
)

const (
	// pngStart is the signature and the head of the first chunk, after which come the width and the height.
	pngStart = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"
	pngEnd   = "IEND\xaeB`\x82"
)

// Screenshot pictures the screen as it is turned. An app can have its windows come out black.
func (s *Screen) Screenshot(ctx context.Context) (uitree.Picture, error) {
	before, err := s.front(ctx)
	if err != nil {
		return uitree.Picture{}, err
	}
	out, err := link.Capture(ctx, s.link, "screencap", "-p")
	if err != nil {
		return uitree.Picture{}, err
	}
	if s.options.Allows != nil {
		if after, err := s.front(ctx); err != nil {
			return uitree.Picture{}, err
		} else if after.Package == "" || after.ID != before.ID {
			return uitree.Picture{}, uitree.Refuse(uitree.Unavailable, "the window in front is changing, so the picture may show an app that is not allowed")
		}
	}
	taken, err := pictureOf(out)
	if err != nil {
		return uitree.Picture{}, err
	}
	return s.inTreePixels(ctx, taken, image.Pt(int(before.Screen.X1), int(before.Screen.Y1)))
}

// inTreePixels undoes a size override. Views and touches go by that size, but some phones
// picture their panel, on which the display is scaled to fit and centred.
func (s *Screen) inTreePixels(ctx context.Context, taken uitree.Picture, display image.Point) (uitree.Picture, error) {
	size := image.Pt(taken.Width, taken.Height)
	if display == (image.Point{}) || upright(size) == upright(display) {
		return taken, nil
	}
	out, err := link.Capture(ctx, s.link, "wm", "size")
	if err != nil {
		return uitree.Picture{}, err
	}
	var panel, override image.Point
	_, _ = fmt.Sscanf(strings.Join(strings.Fields(out.Text()), " "), "Physical size: %dx%d Override size: %dx%d", &panel.X, &panel.Y, &override.X, &override.Y)
	if upright(panel) != upright(size) || min(override.X, override.Y) <= 0 {
		return taken, nil
	}
	if size != panel { // it is turned
		override.X, override.Y = override.Y, override.X
	}
	img, err := picture.Decode(taken.Data)
	if err == nil {
		img, err = picture.Fill(img, override)
	}
	if err != nil {
		return uitree.Picture{}, fmt.Errorf("scaling the screenshot to the size that wm size has set: %w", err)
	}
	return picture.Encode(img)
}

func upright(size image.Point) image.Point { return image.Pt(min(size.X, size.Y), max(size.X, size.Y)) }

// pictureOf skips the warnings that screencap prints around the image.
func pictureOf(out link.Output) (uitree.Picture, error) {
	start, end := bytes.Index(out.Stdout, []byte(pngStart)), bytes.LastIndex(out.Stdout, []byte(pngEnd))
	if start < 0 {
		return uitree.Picture{}, fmt.Errorf("screencap gave no picture, as when an app forbids it: %.200q", out.Text())
	} else if end < start+len(pngStart)+8 {
		return uitree.Picture{}, fmt.Errorf("screencap's picture ends early, after %d bytes", len(out.Stdout)-start)
	}
	data := out.Stdout[start : end+len(pngEnd)]
	size := data[len(pngStart):]
	return uitree.Picture{MIME: "image/png", Data: data, Width: int(binary.BigEndian.Uint32(size)), Height: int(binary.BigEndian.Uint32(size[4:]))}, nil
}
