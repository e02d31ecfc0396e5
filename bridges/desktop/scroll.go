package desktop

import (
	"cmp"
	"context"
	"math"
	"time"

	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/desktop/x11"
	"agentkit/bridges/uitree"
)

const (
	// maxTurns bounds how often the wheel is turned for one move.
	maxTurns = 8
	// rowsPerNotch is Qt's default.
	rowsPerNotch = 3
)

// track is one of the two ways in which an area scrolls.
type track struct {
	area   *element
	across bool
}

// bar is nil for an area that is not measured.
func (t track) bar() *atspi.Object {
	if t.across {
		return t.area.bars.across
	}
	return t.area.bars.down
}

// along returns the coordinate of a point that the track changes.
func (t track) along(x, y float64) float64 {
	if t.across {
		return x
	}
	return y
}

// most is 0 if the area does not scroll this way.
func (t track) most() float64 { return t.along(t.area.node.Scroll.MaxX, t.area.node.Scroll.MaxY) }

// Scroll sets an area's scroll bar, or turns the wheel if there is none that heeds that.
func (s *Screen) Scroll(ctx context.Context, area uitree.ID, by uitree.Point) error {
	e, err := s.workable(area)
	if err != nil {
		return err
	}
	t := track{cmp.Or(e.list, e), by.X != 0}
	if e.node.Scroll == nil || t.most() == 0 {
		return uitree.Refuse(uitree.Unready, "%s does not scroll that way", e)
	}
	method, err := s.move(ctx, t, t.along(by.X, by.Y))
	return s.made(e.window, method, err)
}

// move scrolls by some pixels or as far as it goes, and says how.
func (s *Screen) move(ctx context.Context, t track, pixels float64) (method string, err error) {
	bar, scale := t.bar(), t.area.window.scale
	if bar == nil {
		notches := math.Abs(pixels) / (rowsPerNotch * max(t.rowSize(ctx), 1) * scale)
		return byInput, s.turnWheel(ctx, t, math.Copysign(max(math.Round(notches), 1), pixels))
	}
	units := math.Copysign(math.Ceil(math.Abs(pixels)/t.stride(ctx)/scale), pixels)
	to := min(max(bar.Now+units, bar.Min), bar.Min+t.most()/scale)
	if math.Abs(to-bar.Now) < 0.5 {
		return byAction, nil
	}
	if err := bar.SetValue(ctx, to); err != nil && !declined(err) {
		return byAction, acted(t.area, err)
	}
	if now, err := bar.ReadValue(ctx); err != nil || now != bar.Now {
		return byAction, err
	}
	return byInput, s.wheelTo(ctx, t, to)
}

// stride returns how many of the program's pixels are one unit of the bar. Qt counts the lines of a plain text.
func (t track) stride(ctx context.Context) float64 {
	var step float64
	if !t.area.window.qt() || t.bar().Get(ctx, "Value", "MinimumIncrement", &step) != nil || step > 1 {
		return 1
	}
	return max(t.rowSize(ctx), 1)
}

// rowSize returns the size along the track of a row or a line, in the program's pixels, or 0.
func (t track) rowSize(ctx context.Context) float64 {
	for _, item := range t.area.object.Children {
		if role := item.Role; (role == atspi.RoleTableCell || role == atspi.RoleListItem || role == atspi.RoleTreeItem) && !item.Extents.Empty() {
			return t.along(float64(item.Extents.Dx()), float64(item.Extents.Dy()))
		}
	}
	if t.across || !t.area.has(atspi.HasText) {
		return 0
	}
	height, _ := t.area.object.ReadLineHeight(ctx)
	return float64(height)
}

// turnWheel turns the wheel over the bar, where there is one. Over the content it might work a slider.
func (s *Screen) turnWheel(ctx context.Context, t track, notches float64) error {
	x, err := s.display(t.area, t.area.String()+" has no scroll bar that can be set, so scrolling it")
	if err != nil {
		return err
	}
	if t.area, err = s.raise(ctx, t.area); err != nil {
		return err
	}
	place := t.area.visible
	if bar := t.bar(); bar != nil {
		if over := t.area.window.pixels(bar.Extents).Intersect(place); !over.Empty() {
			place = over
		}
	}
	if place.Empty() {
		return uitree.Refuse(uitree.Unready, "%s is out of view", t.area)
	}
	by := uitree.Point{Y: min(max(notches, -x11.MaxNotches), x11.MaxNotches)}
	if t.across {
		by.X, by.Y = by.Y, 0
	}
	return x.Wheel(ctx, t.area.surface.ID, pixel(place.Center()), pixel(by))
}

// wheelTo turns the wheel until a bar is as near to a value as notches go. The first notch tells how far one goes.
func (s *Screen) wheelTo(ctx context.Context, t track, to float64) (err error) {
	bar := t.bar()
	now, notches := bar.Now, math.Copysign(1, to-bar.Now)
	for turn := 0; turn < maxTurns && notches != 0; turn++ {
		if err := s.turnWheel(ctx, t, notches); err != nil && turn == 0 {
			return err
		} else if err != nil {
			return halfway(t.area.String()+" was scrolled a part of the way", err)
		}
		was := now
		if now, err = s.restingValue(ctx, t.area.window, bar); err != nil || now == was {
			return err
		}
		left := (to - now) / math.Abs((now-was)/notches)
		if notches = math.Round(left); to == bar.Min || to >= bar.Min+t.most()/t.area.window.scale {
			notches = cmp.Or(notches, math.Copysign(math.Ceil(math.Abs(left)), left)) // An end is reached exactly.
		}
	}
	return nil
}

// restingValue waits for a bar that glides to stop.
func (s *Screen) restingValue(ctx context.Context, w *window, bar *atspi.Object) (now float64, err error) {
	if err := s.catchUp(ctx, w); err != nil {
		return 0, err
	}
	for was, limit := math.NaN(), time.Now().Add(settleLimit); ; was = now {
		if now, err = bar.ReadValue(ctx); err != nil || now == was || time.Now().After(limit) {
			return now, err
		}
		pause(ctx, time.Now().Add(stillTime))
	}
}
