package history

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"agentkit/bridges/timeseries"
	"agentkit/dataflow/node"
)

// maxPoints keeps a result small enough for a chart, the journal or a model.
const maxPoints = 1000

type queryParams struct {
	Series string `json:"series" required:"true" doc:"A series such as air.celsius, or an input that has only one"`
	span
	Every time.Duration `json:"every" doc:"Give one point for each such period (default: each reading, or the shortest period that gives at most 1000 points)"`
}

type queryResult struct {
	Series string        `json:"series" doc:"The full name"`
	Count  int           `json:"count" doc:"How many readings there are"`
	Min    *float64      `json:"min" doc:"The lowest reading, or null if there are none"`
	Max    *float64      `json:"max" doc:"The highest"`
	Mean   *float64      `json:"mean" doc:"Their mean"`
	Last   *float64      `json:"last" doc:"The latest"`
	Every  time.Duration `json:"every" doc:"The period of a point; 0s if each is one reading"`
	Points []point       `json:"points" doc:"Oldest first. A period with no readings has no point"`
	caveat
}

type point struct {
	Time  time.Time `json:"time" doc:"When the reading was taken, or the period began"`
	Value float64   `json:"value" doc:"The reading, or the period's mean"`
	Min   float64   `json:"min" doc:"The period's lowest"`
	Max   float64   `json:"max" doc:"The period's highest"`
	count int
}

func pointOf(r timeseries.Reading) point { return point{r.Time, r.Value, r.Value, r.Value, 1} }

// merge takes in other's readings. The mean is weighed and not summed, which could overflow.
func (p *point) merge(other point) {
	if p.count == 0 {
		p.Value, p.Min, p.Max = other.Value, other.Min, other.Max
	}
	p.count += other.count
	p.Min, p.Max = min(p.Min, other.Min), max(p.Max, other.Max)
	share := float64(other.count) / float64(p.count)
	p.Value = max(p.Min, min(p.Max, p.Value*(1-share)+other.Value*share))
}

// chart gathers points by period, and lengthens the period as they become too many.
type chart struct {
	every  time.Duration
	points map[int64]*point
}

// longer gives the next period, which is a multiple of the last, so that whole points merge.
func longer(every time.Duration) time.Duration {
	const second, minute, hour = time.Second, time.Minute, time.Hour
	for _, step := range [...]time.Duration{second, 5 * second, 15 * second, minute, 5 * minute, 15 * minute, hour, 6 * hour, 24 * hour} {
		if step > every {
			return step
		}
	}
	return 2 * every
}

func (c *chart) add(p point) {
	key := int64(len(c.points))
	if c.every > 0 {
		p.Time = p.Time.Truncate(c.every)
		key = p.Time.UnixMilli()
	}
	if c.points[key] == nil {
		c.points[key] = &point{Time: p.Time}
	}
	c.points[key].merge(p)
}

func (c *chart) coarsen() {
	points := c.sorted()
	c.every, c.points = longer(c.every), map[int64]*point{}
	for _, p := range points {
		c.add(p)
	}
}

func (c *chart) sorted() []point {
	points := make([]point, 0, len(c.points))
	for _, key := range slices.Sorted(maps.Keys(c.points)) {
		points = append(points, *c.points[key])
	}
	slices.SortStableFunc(points, func(a, b point) int { return a.Time.Compare(b.Time) })
	return points
}

func (a archive) query(ctx context.Context, p queryParams) (result queryResult, err error) {
	selection, err := a.selection(p.span)
	if err != nil {
		return result, err
	}
	if result.Series, err = a.oneSeries(ctx, selection, p.Series); err != nil {
		return result, err
	}
	selection.Series = func(name string) bool { return name == result.Series }
	c, all := chart{every: p.Every, points: map[int64]*point{}}, point{}
	result.caveat, err = a.scan(ctx, selection, func(r timeseries.Reading) error {
		all.merge(pointOf(r))
		result.Last = &r.Value
		for c.add(pointOf(r)); len(c.points) > maxPoints; c.coarsen() {
			if p.Every > 0 {
				return node.Errorf(node.Invalid, "every=%s gives more than %d points: lengthen it, leave it out, or use export", p.Every, maxPoints)
			}
		}
		return nil
	})
	if result.Count, result.Every, result.Points = all.count, c.every, c.sorted(); all.count > 0 {
		result.Min, result.Max, result.Mean = &all.Min, &all.Max, &all.Value
	}
	return result, err
}

func (a archive) oneSeries(ctx context.Context, selection timeseries.Selection, name string) (string, error) {
	known, _, err := a.names(ctx, selection)
	if err != nil || slices.Contains(known, name) {
		return name, err
	}
	switch found := slices.DeleteFunc(slices.Clone(known), func(series string) bool { return !covers(name, series) }); len(found) {
	case 0:
		// An input that was silent has no readings, which is an answer and not a mistake.
		input, _, _ := strings.Cut(name, ".")
		if slices.Contains(a.inputs, input) && !slices.ContainsFunc(known, func(series string) bool { return covers(input, series) }) {
			return name, nil
		}
		return "", noSeries(name, known)
	case 1:
		return found[0], nil
	default:
		return "", node.Errorf(node.Invalid, "%.40q has several series; name one, such as %s or %s", name, found[0], found[1])
	}
}
