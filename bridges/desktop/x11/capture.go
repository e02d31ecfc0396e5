package x11

import (
	"context"
	"fmt"
	"image"
	"math"
	"math/bits"
	"slices"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xinerama"
	"github.com/jezek/xgb/xproto"
)

const (
	// maxPixels is the largest screen that is captured: two 8K monitors.
	maxPixels = 8192 * 8192
	// stripPixels is how much of it one request fetches. Most screens are one strip, and so of one moment.
	stripPixels = 9 << 20
)

// Size returns the width and height of the screen as they are now.
func (d *Display) Size(ctx context.Context) (image.Point, error) {
	return get(ctx, d.link, func(context.Context) (image.Point, error) {
		whole, err := d.box(d.root)
		return whole.Size(), err
	})
}

// Measure is [Display.Size] for the display that env names, which unlike [Open] leaves its windows alone.
func Measure(ctx context.Context, env []string) (image.Point, error) {
	l, err := connect(ctx, env)
	if err != nil {
		return image.Point{}, err
	}
	defer l.close()
	l.listen(func(xgb.Event) {})
	return image.Pt(int(l.screen.WidthInPixels), int(l.screen.HeightInPixels)), nil
}

// box returns a window's place within its parent, its border included.
func (l *link) box(w xproto.Window) (image.Rectangle, error) {
	g, err := xproto.GetGeometry(l.x, xproto.Drawable(w)).Reply()
	if err != nil {
		return image.Rectangle{}, err
	}
	return outline(g), nil
}

func outline(g *xproto.GetGeometryReply) image.Rectangle {
	return rectangle(g.X, g.Y, g.Width+2*g.BorderWidth, g.Height+2*g.BorderWidth)
}

func rectangle(x, y int16, width, height uint16) image.Rectangle {
	return image.Rect(0, 0, int(width), int(height)).Add(image.Pt(int(x), int(y)))
}

// monitorOf returns the monitor that shows most of a box, or else the first.
func (l *link) monitorOf(box image.Rectangle) (image.Rectangle, error) {
	if l.extensions["XINERAMA"] == nil {
		return l.box(l.root)
	}
	reply, err := xinerama.QueryScreens(l.x).Reply()
	if err != nil || len(reply.ScreenInfo) == 0 {
		return l.box(l.root)
	}
	var best image.Rectangle
	most := -1
	for _, m := range reply.ScreenInfo {
		monitor := rectangle(m.XOrg, m.YOrg, m.Width, m.Height)
		if shown := monitor.Intersect(box); shown.Dx()*shown.Dy() > most {
			best, most = monitor, shown.Dx()*shown.Dy()
		}
	}
	return best, nil
}

// Capture pictures the whole screen, without the pointer.
func (d *Display) Capture(ctx context.Context) (*image.RGBA, error) {
	format, err := d.pixelFormat()
	if err != nil {
		return nil, err
	}
	return get(ctx, d.link, func(context.Context) (*image.RGBA, error) {
		whole, err := d.box(d.root)
		if err != nil {
			return nil, err
		}
		width, height := whole.Dx(), whole.Dy()
		if width*height > maxPixels {
			return nil, fmt.Errorf("the screen is %dx%d, and at most %d pixels can be captured", width, height, maxPixels)
		}
		picture := image.NewRGBA(whole)
		for top, rows := 0, stripPixels/width; top < height; top += rows {
			rows = min(rows, height-top)
			strip, err := xproto.GetImage(d.x, xproto.ImageFormatZPixmap, xproto.Drawable(d.root), 0, int16(top), uint16(width), uint16(rows), math.MaxUint32).Reply()
			if err != nil {
				return nil, fmt.Errorf("capture the screen: %w", err)
			}
			stride := len(strip.Data) / rows
			if stride < width*format.bytes {
				return nil, fmt.Errorf("capture the screen: the X server sent %d bytes for %dx%d pixels", len(strip.Data), width, rows)
			}
			for y := range rows {
				format.convert(picture.Pix[(top+y)*picture.Stride:][:4*width], strip.Data[y*stride:])
			}
		}
		return picture, nil
	})
}

type pixelFormat struct {
	bytes     int
	bigEndian bool
	// masks pick red, green and blue.
	masks [3]uint32
}

func (l *link) pixelFormat() (pixelFormat, error) {
	i := slices.IndexFunc(l.setup.PixmapFormats, func(f xproto.Format) bool { return f.Depth == l.screen.RootDepth })
	for _, depth := range l.screen.AllowedDepths {
		for _, v := range depth.Visuals {
			if v.VisualId == l.screen.RootVisual && i >= 0 && depth.Depth > 8 && min(v.RedMask, v.GreenMask, v.BlueMask) != 0 {
				return pixelFormat{
					bytes: int(l.setup.PixmapFormats[i].BitsPerPixel / 8), bigEndian: l.setup.ImageByteOrder == xproto.ImageOrderMSBFirst,
					masks: [3]uint32{v.RedMask, v.GreenMask, v.BlueMask},
				}, nil
			}
		}
	}
	return pixelFormat{}, fmt.Errorf("display %s has %d bits of colour, and a capture needs 15 or more", l.name, l.screen.RootDepth)
}

// convert fills a row of RGBA.
func (f pixelFormat) convert(to, from []byte) {
	if f == (pixelFormat{bytes: 4, masks: [3]uint32{0xff0000, 0xff00, 0xff}}) {
		for i := 0; i < len(to); i += 4 {
			wire.PutUint32(to[i:], bits.ReverseBytes32(wire.Uint32(from[i:]))>>8|0xff000000)
		}
		return
	}
	for ; len(to) > 0; to, from = to[4:], from[f.bytes:] {
		var pixel uint32
		for i, b := range from[:f.bytes] {
			if f.bigEndian {
				i = f.bytes - 1 - i
			}
			pixel |= uint32(b) << (8 * i)
		}
		for i, mask := range f.masks {
			shift := bits.TrailingZeros32(mask)
			to[i] = byte(pixel & mask >> shift * 255 / (mask >> shift))
		}
		to[3] = 0xff
	}
}
