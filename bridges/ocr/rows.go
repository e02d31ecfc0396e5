package ocr

import (
	"cmp"
	"image"
	"slices"
)

// row is some shapes that stand together.
type row struct {
	box    image.Rectangle
	shapes []*shape
}

// gather joins rows until no two belong together.
func gather(rows []row, together func(a, b image.Rectangle) bool) []row {
	for before := 0; before != len(rows); {
		before = len(rows)
		slices.SortFunc(rows, func(a, b row) int {
			return cmp.Or(cmp.Compare(a.box.Min.Y, b.box.Min.Y), cmp.Compare(a.box.Min.X, b.box.Min.X))
		})
		for i := range rows {
			a := &rows[i]
			for j := i + 1; a.shapes != nil && j < len(rows) && rows[j].box.Min.Y <= a.box.Max.Y+mostText/12; j++ {
				if b := &rows[j]; b.shapes != nil && together(a.box, b.box) {
					a.box, a.shapes, b.shapes = a.box.Union(b.box), append(a.shapes, b.shapes...), nil
				}
			}
		}
		rows = slices.DeleteFunc(rows, func(r row) bool { return r.shapes == nil })
	}
	return rows
}

// gaps returns the room between two boxes on each axis, which is negative where they overlap.
func gaps(a, b image.Rectangle) (x, y int) {
	return max(a.Min.X, b.Min.X) - min(a.Max.X, b.Max.X), max(a.Min.Y, b.Min.Y) - min(a.Max.Y, b.Max.Y)
}

func level(a, b image.Rectangle) bool {
	_, y := gaps(a, b)
	return -2*y >= min(a.Dy(), b.Dy())
}

// alike reports whether two boxes are letters or words of one line, with at most a space between.
func alike(a, b image.Rectangle) bool {
	x, _ := gaps(a, b)
	tall := max(a.Dy(), b.Dy())
	return level(a, b) && 10*tall <= 21*min(a.Dy(), b.Dy()) && 10*x <= 11*tall
}

// attached reports whether the lower of two boxes is a dot, an accent, a stroke or punctuation of the other.
func attached(a, b image.Rectangle) bool {
	if a.Dy() < b.Dy() {
		a, b = b, a
	}
	x, y := gaps(a, b)
	if level(a, b) {
		return b.In(a) || 3*a.Dx() >= a.Dy() && 2*b.Dx() <= 3*a.Dy() && 10*x <= 7*a.Dy()
	}
	return x < 0 && 5*y <= a.Dy() && 5*b.Dy() <= 2*a.Dy() && b.Dx() <= 2*a.Dy()
}

// partIcons cuts a row at each tick box or radio button, which would be read as a letter
// and join the labels on both sides.
func partIcons(r row) (parts []row) {
	slices.SortFunc(r.shapes, func(a, b *shape) int { return cmp.Compare(a.box.Min.X, b.box.Min.X) })
	var part row
	for i, s := range r.shapes {
		size, space := s.box.Size(), s.box.Dy()/4
		square := size.Y >= 12 && size.X >= size.Y-size.Y/14 && size.X <= size.Y+1 && s.fullness() > 0.74
		apart := i+1 < len(r.shapes) && r.shapes[i+1].box.Min.X-s.box.Max.X >= space && (part.shapes == nil || s.box.Min.X-part.box.Max.X >= 2*space)
		if !square || !apart {
			part = row{part.box.Union(s.box), append(part.shapes, s)}
		} else if part.shapes != nil {
			parts, part = append(parts, part), row{}
		}
	}
	return append(parts, part)
}

// wrapped reports whether all that is on a ground is one label in two or three centred rows, as on a narrow button.
func wrapped(rows label, ground *shape) bool {
	if len(rows) < 2 || len(rows) > 3 {
		return false
	}
	slices.SortFunc(rows, func(a, b image.Rectangle) int { return cmp.Compare(a.Min.Y, b.Min.Y) })
	for i, b := range rows[1:] {
		a := rows[i]
		tall, askew := max(a.Dy(), b.Dy()), b.Min.X+b.Max.X-ground.box.Min.X-ground.box.Max.X
		if x, y := gaps(a, b); x >= 0 || y < 0 || y > tall || max(askew, -askew) > tall {
			return false
		}
	}
	return true
}
