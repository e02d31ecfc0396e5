package main

import (
	"encoding/xml"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// invented fills the whole plan with figures that meet every goal in both languages.
func invented() *results {
	r := &results{plan: fullPlan(), turns: map[entry][]outcome{}, footprints: map[side][]footprint{}, machine: "Invented."}
	for _, race := range r.races() {
		for _, e := range race {
			r.set(e, map[system]float64{dora: 100, usual: 50, direct: 25, bare: 20}[e.system])
		}
	}
	for _, l := range r.languages {
		r.footprints[side{l, dora}] = []footprint{{110, 65, 40}}
		r.footprints[side{l, usual}] = []footprint{{50, 30, 10}}
	}
	r.launcher = footprint{10, 5, 3}
	return r
}

// set makes each of an entry's messages take so long. One round is disturbed, which no median may show.
func (r *results) set(e entry, micros float64) {
	o := outcome{sent: 1e6 / micros, handled: 1e6 / micros, took: time.Second, cpu: time.Second / 10, micros: []float64{micros}}
	disturbed := o
	disturbed.micros = []float64{micros + 900}
	r.turns[e] = []outcome{o, disturbed, o}
}

func TestEachGoalIsJudged(t *testing.T) {
	if got := invented().goalTable().String(); strings.Count(got, ": met") != 22 || strings.Contains(got, "MISSED") {
		t.Fatalf("all 11 goals should be met twice:\n%s", got)
	}
	for want, spoil := range map[string]func(*results){
		"borrowed: median ≤ 0.8 × dora's at every size | 0.25 × at worst: met | 1.50 × at worst: **MISSED** at 8 B, 40 MiB |": func(r *results) {
			r.set(timed(python, direct, borrowed, 8), 150)
			r.set(timed(python, direct, borrowed, 4<<10), 80)
			r.set(timed(python, direct, borrowed, 40<<20), 81)
		},
		"the bare socket's | 1.30 ×: **MISSED** | 1.25 ×: met |": func(r *results) { r.set(timed(compiled, direct, copied, small), 26.01) },
		"of a core | 10%: met | 107%: **MISSED** |":              func(r *results) { r.turns[timed(python, direct, copied, small)][0].cpu = 3 * time.Second },
		"that at 64 B | 1.60 ×: **MISSED** | 1.00 ×: met |":      func(r *results) { r.set(growthEntry(compiled, large), 80) },
		"Default, 64 B, queue of 10,000: throughput ≥ 2 × dora's | 1.25 ×: **MISSED** | 2.00 ×: met |": func(r *results) {
			r.set(r.flooded(compiled, usual, flood{small, deepQueue}), 80)
		},
		"start-up ≤ 0.5 × dora's | 0.54 ×: **MISSED** | 0.50 ×: met |": func(r *results) { r.footprints[side{compiled, usual}][0].millis = 54 },
		"memory ≤ 0.5 × dora's | 0.50 ×: met | 0.75 ×: **MISSED** |":   func(r *results) { r.footprints[side{python, usual}][0].total = 45 },
	} {
		r := invented()
		spoil(r)
		if got := r.goalTable().String(); !strings.Contains(got, want) || strings.Count(got, "MISSED") != 1 {
			t.Errorf("want one miss, in %q:\n%s", want, got)
		}
	}
}

func TestTablesShowLossesAndDrops(t *testing.T) {
	r := invented()
	r.set(timed(compiled, usual, copied, large), 2000)
	for i := range 3 {
		r.turns[r.flooded(python, direct, flood{small, usualQueue})][i].handled = 5000
	}
	for _, want := range []string{
		"| 4 MiB, copied | 100 / 982 / 10 | 2,000 / 2,882 / 200 | 25 / 907 / 2.5 | 20 / 902 / 2.0 | **20.00** | 0.25 |",
		"64 B, queue of 10 | 10,000 / 10 | 20,000 / 5.0 | 5,000 / 20; 88% dropped | 50,000 / 2.0 | 2.00 | **0.50** |",
		"| Python against Python: dora | 110 | 65 | 40 |",
	} {
		if got := r.markdown(); !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestChartPlotsEveryMedianOnALogarithmicScale(t *testing.T) {
	r := invented()
	r.set(timed(python, dora, borrowed, 40<<20), 1000)
	var chart struct {
		Panels []struct {
			Lines []struct {
				Points string `xml:"points,attr"`
			} `xml:"polyline"`
		} `xml:"g"`
	}
	if err := xml.Unmarshal([]byte(r.chart()), &chart); err != nil || len(chart.Panels) != 4 || len(chart.Panels[3].Lines) != 4 {
		t.Fatalf("%v: %+v", err, chart)
	}
	// The scale runs from 10 µs to 10 ms, and dora is drawn last.
	points := strings.Fields(chart.Panels[3].Lines[3].Points)
	for i, share := range map[int]float64{0: 2.0 / 3, 6: 1.0 / 3} {
		var x, y float64
		if _, err := fmt.Sscanf(points[i], "%f,%f", &x, &y); err != nil || x <= 0 || x >= panelWidth || math.Abs(y-share*panelHeight) > 0.1 {
			t.Errorf("point %d of %v: %v", i, points, err)
		}
	}
}

func TestPublishingReplacesOnlyTheFigures(t *testing.T) {
	page, err := os.ReadFile(filepath.Join("../..", pageFile))
	module := t.TempDir()
	path := filepath.Join(module, pageFile)
	if err != nil || os.Mkdir(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, page, 0o600) != nil {
		t.Fatal("cannot copy the page", err)
	}
	r := invented()
	for range 2 {
		if err := r.publish(module); err != nil {
			t.Fatal(err)
		}
	}
	written, _ := os.ReadFile(path)
	chart, _ := os.ReadFile(filepath.Join(module, chartFile))
	before, _, _ := strings.Cut(string(page), figuresBegin)
	_, after, _ := strings.Cut(string(page), figuresEnd)
	got := string(written)
	if !strings.HasPrefix(got, before) || !strings.HasSuffix(got, after) || strings.Count(got, "### Goals") != 1 || !strings.Contains(got, r.markdown()) || string(chart) != r.chart() {
		t.Errorf("got:\n%s", got)
	}
	if err := os.WriteFile(path, []byte(before), 0o600); err != nil || r.publish(module) == nil {
		t.Error("a page with no place for figures was accepted", err)
	}
}
