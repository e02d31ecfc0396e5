package picture

import (
	"cmp"
	"image"
	"image/color"
	"slices"

	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"
)

// Mark is a box to point out, and a short ASCII tag for it.
type Mark struct {
	Box image.Rectangle
	Tag string
}

// inks are dark enough for white letters. A box and its tag share one, and neighbours differ.
var inks = [...]color.RGBA{{200, 0, 40, 255}, {0, 80, 220, 255}, {0, 120, 40, 255}, {140, 0, 180, 255}, {170, 80, 0, 255}, {0, 110, 130, 255}}

// DrawMarks outlines boxes and puts a tag at each. No tag hides another, so a mark whose
// tag has no room is left out. It returns where each tag is, which is empty for those.
func DrawMarks(img *image.RGBA, marks []Mark) []image.Rectangle {
	// A large picture is scaled down before a model sees it.
	zoom := 1 + max(img.Rect.Dx(), img.Rect.Dy())/1400
	tags := placeTags(marks, img.Rect, zoom)
	for i, m := range marks {
		if b := m.Box; !tags[i].Empty() {
			w := zoom + 1
			for _, edge := range [...]image.Rectangle{
				image.Rect(b.Min.X, b.Min.Y, b.Max.X, b.Min.Y+w), image.Rect(b.Min.X, b.Max.Y-w, b.Max.X, b.Max.Y),
				image.Rect(b.Min.X, b.Min.Y, b.Min.X+w, b.Max.Y), image.Rect(b.Max.X-w, b.Min.Y, b.Max.X, b.Max.Y),
			} {
				fill(img, edge, inks[i%len(inks)])
			}
		}
	}
	for i, m := range marks {
		if !tags[i].Empty() {
			tag := image.NewRGBA(image.Rectangle{Max: tagSize(m.Tag)})
			fill(tag, tag.Rect, inks[i%len(inks)])
			(&font.Drawer{Dst: tag, Src: image.White, Face: basicfont.Face7x13, Dot: fixed.P(2, basicfont.Face7x13.Ascent)}).DrawString(m.Tag)
			draw.NearestNeighbor.Scale(img, tags[i], tag, tag.Rect, draw.Src, nil)
		}
	}
	return tags
}

func tagSize(tag string) image.Point {
	return image.Pt(len(tag)*basicfont.Face7x13.Advance+3, basicfont.Face7x13.Height)
}

// placeTags gives each tag the place at its box where it hides the least of any box.
func placeTags(marks []Mark, frame image.Rectangle, zoom int) []image.Rectangle {
	tags := make([]image.Rectangle, len(marks))
	for i, m := range marks {
		b, size := m.Box, tagSize(m.Tag).Mul(zoom)
		var free []image.Rectangle
		for _, corner := range [...]image.Point{
			{b.Min.X, b.Min.Y - size.Y}, {b.Max.X - size.X, b.Min.Y - size.Y}, {b.Min.X - size.X, b.Min.Y}, {b.Max.X, b.Min.Y},
			{b.Min.X, b.Max.Y}, {b.Max.X - size.X, b.Max.Y},
			{b.Max.X - size.X, b.Min.Y}, b.Min, b.Max.Sub(size), {b.Min.X, b.Max.Y - size.Y},
		} {
			if at := (image.Rectangle{corner, corner.Add(size)}); at.In(frame) && !slices.ContainsFunc(tags[:i], at.Inset(-1).Overlaps) {
				free = append(free, at)
			}
		}
		cost := func(at image.Rectangle) (cost int) {
			for j, other := range marks {
				hidden := at.Intersect(other.Box).Size()
				if j == i {
					cost += hidden.X * hidden.Y
				} else if !b.In(other.Box) {
					cost += 4 * hidden.X * hidden.Y // there it would seem to be the other's
				}
			}
			return cost
		}
		// A box with room to spare takes its tag inside, where it hides none of the text around.
		if inside := (image.Rectangle{image.Pt(b.Max.X-size.X, b.Min.Y), image.Pt(b.Max.X, b.Min.Y+size.Y)}); b.Dx() > 5*size.X && inside.In(b) &&
			slices.Contains(free, inside) && cost(inside) == size.X*size.Y {
			tags[i] = inside
		} else if free != nil {
			tags[i] = slices.MinFunc(free, func(a, b image.Rectangle) int { return cmp.Compare(cost(a), cost(b)) })
		}
	}
	return tags
}
