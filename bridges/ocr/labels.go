package ocr

import (
	"cmp"
	"image"
	"slices"
)

// Heights are in pixels.
const (
	leastText = 7
	mostText  = 120
	leastRoom = 13
	// maxPieces bounds the letters, or specks, on one ground.
	maxPieces = 30_000
)

// The contrasts, of 255, at which edges are looked for.
const (
	faintEdge  = 18
	strongEdge = 60
)

// label is a run of letters on one ground, in one row or wrapped into a few.
type label []image.Rectangle

func (l label) overlaps(other label) bool {
	return slices.ContainsFunc(l, func(row image.Rectangle) bool { return slices.ContainsFunc(other, row.Overlaps) })
}

// labelsIn finds what may be text. It looks for faint edges first, and then for strong
// ones alone, which frees text from a pattern behind it or a faint line that it touches.
// rivals are the rows that the strong edges make out where the faint ones have a label too.
func labelsIn(img *image.RGBA) (labels []label, rivals []image.Rectangle, err error) {
	var passes [2][]label
	for i, contrast := range [...]int{faintEdge, strongEdge} {
		ground, err := shapesOf(img, contrast)
		if err != nil {
			return nil, nil, err
		}
		var f finder
		if f.search(ground); f.busy || len(f.labels) > maxRows {
			return nil, nil, errBusy
		}
		passes[i] = f.labels
	}
	// What is much taller than the strong text in it was that text with its surroundings.
	labels = slices.DeleteFunc(passes[0], func(faint label) bool {
		var text image.Rectangle
		tallest := 0
		for _, strong := range passes[1] {
			if strong.overlaps(faint) && strong[0].Dx() > strong[0].Dy()/2 {
				text, tallest = text.Union(strong[0]), max(tallest, strong[0].Dy())
			}
		}
		return !text.Empty() && len(faint) == 1 && faint[0].Dy() > min(text.Dy()+max(4, text.Dy()/3), 3*tallest)
	})
	faint := labels
	for _, strong := range passes[1] {
		if !slices.ContainsFunc(faint, strong.overlaps) {
			labels = append(labels, strong)
		} else {
			rivals = append(rivals, strong...)
		}
	}
	slices.SortFunc(labels, func(a, b label) int { return cmp.Compare(a[0].Min.Y, b[0].Min.Y) })
	// Labels beside each other differ a little in height, and still go from left to right.
	for rest := labels; len(rest) > 0; {
		n := 1
		for n < len(rest) && level(rest[0][0], rest[n][0]) {
			n++
		}
		slices.SortFunc(rest[:n], func(a, b label) int { return cmp.Compare(a[0].Min.X, b[0].Min.X) })
		rest = rest[n:]
	}
	return labels, rivals, nil
}

type finder struct {
	labels []label
	busy   bool
}

// search finds the labels on one ground, and in the frames on it.
func (f *finder) search(ground *shape) {
	var rows []row
	for _, s := range ground.inside {
		if s.box.Dy() > mostText || s.spanned == 0 || isFrame(s) {
			f.enter(s)
		} else if s.box.Dy() >= leastText || s.box.Dx() < mostText/2 {
			rows = append(rows, row{s.box, []*shape{s}})
		}
	}
	if len(rows) > maxPieces {
		f.busy = true
		return
	}
	rows = gather(gather(gather(rows, alike), attached), alike)
	var parts []row
	for _, r := range rows {
		// Alone, a square with something in it is a key. Among letters it is one of them, such as 回.
		if !slices.ContainsFunc(r.shapes, func(s *shape) bool { return !slices.ContainsFunc(s.inside, isRoom) }) {
			for _, s := range r.shapes {
				f.enter(s)
			}
			continue
		}
		parts = append(parts, partIcons(r)...)
	}
	var found label
	for _, r := range gather(parts, alike) {
		if box := r.box; box.Dy() >= leastText && box.Dy() <= mostText && box.Dx() >= 3 && box.Dy() < 8*box.Dx() {
			found = append(found, box)
		}
	}
	// Letters that touch their frame are a part of it, and show only as a bite out of the ground.
	// "Print" must not pass for the whole of "Print preview", so the label then takes all the room.
	if len(found) == 1 && isRoomy(ground) && ground.box.Dy() < 2*found[0].Dy()+4 && ground.spanned-ground.solid() > leastText*leastText/2 {
		found[0] = found[0].Union(ground.box.Inset(2))
	}
	if wrapped(found, ground) {
		f.labels = append(f.labels, found)
		return
	}
	for _, box := range found {
		f.labels = append(f.labels, label{box})
	}
}

func (f *finder) enter(frame *shape) {
	for _, ground := range frame.inside {
		if len(ground.inside) > 0 {
			f.search(ground)
		}
	}
}

func wide(box image.Rectangle) bool { return 10*box.Dx() > 13*box.Dy() }

// isFrame reports whether edges are those of a button, a field or a table, and cannot be letters.
func isFrame(s *shape) bool {
	rooms := 0
	for _, ground := range s.inside {
		if isRoom(ground) {
			if rooms++; rooms > 2 || wide(ground.box) && ground.fullness() > 0.85 && wide(s.box) || s.box.Dy() > 2*ground.box.Dy() {
				return true
			}
		} else if len(ground.inside) > 0 && ground.box.Dx() > 3*ground.box.Dy() && isRoomy(ground) {
			return true
		}
	}
	return false
}

func isRoomy(ground *shape) bool { return ground.box.Dy() >= leastRoom && ground.fullness() > 0.85 }

// isRoom reports whether flat colour is the inside of a box or a disc with something written
// in it. The stroke of a large O is not: all that it holds is a plain hole.
func isRoom(ground *shape) bool {
	return ground.box.Dy() >= leastRoom && ground.fullness() > 0.74 && slices.ContainsFunc(ground.inside, func(s *shape) bool {
		hole := len(s.inside) == 1 && len(s.inside[0].inside) == 0 && s.fullness() > 0.74 && 2*s.inside[0].spanned > s.spanned
		return s.box.Dy() >= leastText && !hole
	})
}
