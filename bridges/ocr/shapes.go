package ocr

import (
	"errors"
	"image"
)

// maxRuns bounds the work and the memory for a picture that is all noise.
const maxRuns = 1_500_000

var errBusy = errors.New("the picture has too much detail to read")

// shape is a connected patch of edges, such as a letter or a border, or of the flat colour
// between edges. The two kinds lie inside each other in turn, whatever their colours are.
type shape struct {
	box    image.Rectangle
	inside []*shape
	// spanned counts the pixels between the ends of each row, and so takes in the holes.
	spanned int
	area    int
	// rowEnd is where the latest row that was counted ends.
	rowEnd int
}

// fullness is 1 for a rectangle, 0.79 for a disc, and less for most letters.
func (s *shape) fullness() float64 { return float64(s.spanned) / float64(s.box.Dx()*s.box.Dy()) }

// solid counts the pixels of a shape and of all in it.
func (s *shape) solid() int {
	total := s.area
	for _, inner := range s.inside {
		total += inner.solid()
	}
	return total
}

// stretch is a run of one row that is all edge or all flat.
type stretch struct {
	x0, x1, y int32
	// leader leads, in steps, to the first run of the same shape.
	leader int32
	edge   bool
}

// shapesOf returns the flat ground that surrounds an image, with all in it. An edge is
// where a colour differs from that to its left or above by more than contrast.
func shapesOf(img *image.RGBA, contrast int) (*shape, error) {
	runs := []stretch{{}} // the first is the ground
	lead := func(i int32) int32 {
		for runs[i].leader != i {
			runs[i].leader = runs[runs[i].leader].leader
			i = runs[i].leader
		}
		return i
	}
	width, above := img.Rect.Dx(), 1
	edges := make([]bool, width)
	for y := range img.Rect.Dy() {
		markEdges(edges, img, y, contrast)
		first := len(runs)
		for x, end := 0, 0; x < width; x = end {
			for end < width && edges[end] == edges[x] {
				end++
			}
			r := stretch{int32(x), int32(end), int32(y), int32(len(runs)), edges[x]}
			runs = append(runs, r)
			// Edges touch at corners too, so that flat colour does not leak through a slanting line.
			var reach int32
			if r.edge {
				reach = 1
			}
			for above < first && runs[above].x1 < r.x0 {
				above++
			}
			for i := above; i < first && runs[i].x0 < r.x1+reach; i++ {
				if runs[i].edge == r.edge && runs[i].x1 > r.x0-reach {
					a, b := lead(int32(i)), lead(r.leader)
					runs[max(a, b)].leader = min(a, b)
				}
			}
		}
		if above = first; len(runs) > maxRuns {
			return nil, errBusy
		}
	}

	shapes := make([]*shape, len(runs))
	shapes[0] = &shape{box: img.Rect}
	for i := int32(1); int(i) < len(runs); i++ {
		r := runs[i]
		box := image.Rect(int(r.x0), int(r.y), int(r.x1), int(r.y)+1).Add(img.Rect.Min)
		s := shapes[lead(i)]
		if s == nil {
			// What is to the left of a shape's first pixel surrounds it.
			around := shapes[0]
			if r.x0 > 0 {
				around = shapes[lead(i-1)]
			}
			s = &shape{}
			shapes[i] = s
			if r.x0 == 0 && !r.edge {
				around = &shape{box: img.Rect} // stands for the picture's rim
				shapes[0].inside = append(shapes[0].inside, around)
			}
			around.inside = append(around.inside, s)
		}
		if s.box.Max.Y != box.Max.Y || s.box.Empty() {
			s.rowEnd = box.Min.X
		}
		s.area += box.Dx()
		s.spanned += box.Max.X - s.rowEnd
		s.box, s.rowEnd = s.box.Union(box), box.Max.X
	}
	return shapes[0], nil
}

func markEdges(edges []bool, img *image.RGBA, y, contrast int) {
	row, above := img.Pix[y*img.Stride:], img.Pix[max(y-1, 0)*img.Stride:]
	for x := range edges {
		pixel := row[4*x:]
		edges[x] = distance(pixel, row[4*max(x-1, 0):]) > contrast || distance(pixel, above[4*x:]) > contrast
	}
}

// distance says how far apart two colours are, from 0 to 255. Green counts most, as it does to
// the eye, which keeps the coloured fringes of smoothed letters faint.
func distance(a, b []uint8) int {
	apart := func(i int) int { return int(max(a[i], b[i]) - min(a[i], b[i])) }
	return (5*apart(0) + 9*apart(1) + 2*apart(2)) / 16
}
