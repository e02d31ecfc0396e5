package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"agentkit/bench/internal/gauge"
)

// visit is what one tool's turn at one page measured. Times are milliseconds, and medians but for the first.
type visit struct {
	firstLook, snapshot, clickThenSee float64
	// Only the first tool has these two.
	clickByRef, clickByLocator float64
	// bytes is the size of the largest snapshot.
	bytes int
}

// visit loads a page afresh, looks at it and clicks its button. It leaves the browser on a blank page.
func (r *race) visit(ctx context.Context, t tool, d driver, p page) (v visit, err error) {
	var view string
	v.firstLook, view, err = timeView(ctx, p.sizeText(), func() (string, error) {
		if err := d.load(ctx, r.site+p.path); err != nil {
			return "", err
		}
		return d.look(ctx)
	})
	if err != nil {
		return v, err
	}
	v.bytes = len(view)
	v.snapshot, err = r.medianOf(func() (took float64, err error) {
		took, view, err = timeView(ctx, refreshedText(0), func() (string, error) { return d.look(ctx) })
		v.bytes = max(v.bytes, len(view))
		return took, err
	})
	if err != nil {
		return v, err
	}

	// Each click takes its ref from the latest snapshot, and must show a count that no earlier one did.
	clicks := 0
	timeClick := func(click func(ref, want string) (string, error)) (float64, error) {
		return r.medianOf(func() (float64, error) {
			ref, err := t.refreshRef(view)
			if err != nil {
				return 0, err
			}
			clicks++
			want := refreshedText(clicks)
			took, _, err := timeView(ctx, want, func() (string, error) { return click(ref, want) })
			return took, err
		})
	}
	v.clickThenSee, err = timeClick(func(ref, want string) (_ string, err error) {
		view, err = clickUntilSeen(ctx, d, ref, want)
		v.bytes = max(v.bytes, len(view))
		return view, err
	})
	if err != nil {
		return v, fmt.Errorf("click, then see: %w", err)
	}
	if b, ok := d.(browserNode); ok && t.name == r.tools[0].name {
		v.clickByRef, err = timeClick(func(ref, _ string) (string, error) { return b.click(ctx, arguments{"ref": ref}) })
		if err != nil {
			return v, fmt.Errorf("click by ref: %w", err)
		}
		v.clickByLocator, err = timeClick(func(_, _ string) (string, error) { return b.click(ctx, arguments{"role": "button", "name": "Refresh"}) })
		if err != nil {
			return v, fmt.Errorf("click by locator: %w", err)
		}
	}
	return v, d.load(ctx, r.site+blankPath)
}

// clickUntilSeen looks again while a tool's snapshot is from before the click took effect.
func clickUntilSeen(ctx context.Context, d driver, ref, want string) (string, error) {
	view, err := d.clickAndLook(ctx, ref)
	for began := time.Now(); err == nil && !strings.Contains(view, want) && time.Since(began) < grace; {
		view, err = d.look(ctx)
	}
	return view, err
}

func (r *race) medianOf(measure func() (float64, error)) (float64, error) {
	samples := make([]float64, r.repeats)
	for i := range samples {
		var err error
		if samples[i], err = measure(); err != nil {
			return 0, err
		}
	}
	return gauge.Median(samples), nil
}
