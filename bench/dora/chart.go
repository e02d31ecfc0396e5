package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// The chart has a panel for each language and kind of send. These are pixels.
const (
	panelWidth, panelHeight = 380.0, 230.0
	// A panel's labels lie to its left and below it, and its title above.
	panelLeft, panelTop, panelBelow, panelRight = 62.0, 34.0, 28.0, 18.0
	// inset keeps the first and last sizes off a panel's edges.
	inset        = 20.0
	legendHeight = 62.0
)

// strokes differ by dash and marker as well as by colour. A marker is a path from its centre.
var strokes = map[system]struct{ colour, dashes, marker string }{
	dora:   {"#d55e00", "none", "m-4-4h8v8h-8z"},
	usual:  {"#0072b2", "none", "m0-5l5 9h-10z"},
	direct: {"#009e73", "none", "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z"},
	bare:   {"#6e7781", "5 4", "m0-4l4 4l-4 4l-4-4z"},
}

type canvas struct{ strings.Builder }

func (c *canvas) draw(format string, args ...any) { fmt.Fprintf(&c.Builder, format+"\n", args...) }

func (c *canvas) text(x, y float64, attributes, text string) {
	c.draw(`<text x="%.1f" y="%.1f" %s>%s</text>`, x, y, attributes, text)
}

// series draws a line through points, with markers at some.
func (c *canvas) series(s system, points, marked [][2]float64) {
	look := strokes[s]
	at := func(p [2]float64) string { return fmt.Sprintf("%.1f,%.1f", p[0], p[1]) }
	c.draw(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2" stroke-dasharray="%s"/>`, strings.Join(each(points, at), " "), look.colour, look.dashes)
	c.draw(`<path d="%s" fill="%s"/>`, strings.Join(each(marked, func(p [2]float64) string { return "M" + at(p) + look.marker }), ""), look.colour)
}

// chart draws median latency against size. It has its own background, to be legible on any page.
func (r *results) chart() string {
	const cellWidth, cellHeight = panelLeft + panelWidth + panelRight, panelTop + panelHeight + panelBelow
	width, height := cellWidth*float64(len(r.sends)), legendHeight+cellHeight*float64(len(r.languages))+6
	var c canvas
	c.draw(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %[1]g %[2]g" width="%[1]g" height="%[2]g" font-family="sans-serif" font-size="12" fill="#1f2328">`, width, height)
	c.draw(`<rect width="%g" height="%g" rx="8" fill="#fff"/>`, width, height)
	c.text(panelLeft, 26, `font-size="16" font-weight="bold"`, "Median latency by message size (lower is better; the scale is logarithmic)")
	for i, s := range r.systems {
		x, y := panelLeft+170*float64(i), legendHeight-12
		c.series(s, [][2]float64{{x, y}, {x + 32, y}}, [][2]float64{{x + 16, y}})
		c.text(x+40, y+4, `font-size="13"`, s.title())
	}
	for row, l := range r.languages {
		for column, how := range r.sends {
			c.draw(`<g transform="translate(%g %g)">`, cellWidth*float64(column)+panelLeft, legendHeight+cellHeight*float64(row)+panelTop)
			r.panel(&c, l, how)
			c.draw(`</g>`)
		}
	}
	c.draw(`</svg>`)
	return c.String()
}

// decades are the powers of ten between which every median lies, in µs.
func (r *results) decades() (low, high float64) {
	var powers []float64
	for e := range r.turns {
		if e.measure == latency {
			powers = append(powers, math.Log10(r.sum(e).median()))
		}
	}
	return math.Floor(slices.Min(powers)), math.Floor(slices.Max(powers)) + 1
}

func (r *results) panel(c *canvas, l language, how send) {
	low, high := r.decades()
	x := func(i int) float64 { return inset + (panelWidth-2*inset)*float64(i)/float64(max(1, len(r.sizes)-1)) }
	y := func(micros float64) float64 { return panelHeight * (high - math.Log10(micros)) / (high - low) }
	c.text(0, -10, `font-size="13" font-weight="bold"`, l.title()+", "+string(how))
	for power := low; power <= high; power++ {
		micros := math.Pow(10, power)
		label := fmt.Sprintf("%g µs", micros)
		if micros >= 1000 {
			label = fmt.Sprintf("%g ms", micros/1000)
		}
		c.draw(`<path d="M0 %.1fh%g" stroke="#c8d1da"/>`, y(micros), panelWidth)
		if power < high {
			c.draw(`<path d="M0 %.1fh%[3]gM0 %.1[2]fh%[3]g" stroke="#eef1f4"/>`, y(2*micros), y(5*micros), panelWidth)
		}
		c.text(-6, y(micros)+4, `text-anchor="end"`, label)
	}
	for i, size := range r.sizes {
		c.text(x(i), panelHeight+18, `text-anchor="middle"`, sizeText(size))
	}
	for _, s := range slices.Backward(r.systems) {
		var points [][2]float64
		for i, size := range r.sizes {
			points = append(points, [2]float64{x(i), y(r.sum(timed(l, s, how, size)).median())})
		}
		c.series(s, points, points)
	}
}
