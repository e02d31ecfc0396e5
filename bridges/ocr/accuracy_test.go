package ocr

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"image"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agentkit/bridges/picture"
)

var (
	screens = flag.String("screens", "testdata", "a folder that testdata/render.py has filled")
	misses  = flag.Bool("misses", false, "log each label that was not hit")
)

// truth is what the toolkit that drew a screen says is on it.
type truth struct {
	Labels []drawn
	Absent []string
}

type drawn struct {
	Text, Kind string
	Box        [4]int
}

func (d drawn) box() image.Rectangle { return image.Rect(d.Box[0], d.Box[1], d.Box[2], d.Box[3]) }

// tally counts, for labels that are there once, twice and not at all, how each search ended.
type tally map[string]int

func (c tally) score(t *testing.T, name string, lines []Line, known truth) {
	places := map[string][]drawn{}
	for _, text := range known.Absent {
		places[text] = nil
	}
	for _, d := range known.Labels {
		places[d.Text] = append(places[d.Text], d)
	}
	for text, at := range places {
		m, err := One(lines, Query{Text: text})
		outcome := "WRONG"
		switch {
		case errors.Is(err, ErrMissing):
			outcome = "missing"
		case errors.Is(err, ErrWeak):
			outcome = "weak"
		case errors.Is(err, ErrAmbiguous):
			outcome = "ambiguous"
		case len(at) == 1 && m.Box.Min.Add(m.Box.Max).Div(2).In(at[0].box()):
			outcome = "hit"
		case len(at) == 2 && (m.Box.Overlaps(at[0].box()) || m.Box.Overlaps(at[1].box())):
			outcome = "ONE OF THEM"
		}
		group := [...]string{"absent", "once", "twice"}[len(at)]
		c[group]++
		c[group+": "+outcome]++
		if outcome == "WRONG" || outcome == "ONE OF THEM" || *misses && len(at) == 1 && outcome != "hit" {
			var there []string
			for _, l := range lines {
				if slices.ContainsFunc(at, func(d drawn) bool { return d.box().Overlaps(l.Box()) }) || l.Box().Overlaps(m.Box) {
					there = append(there, fmt.Sprintf("%q %.0f", l.Text(), spell(l).confidence()))
				}
			}
			t.Logf("%s: %q %v is %s; read there: %s; found: %s", name, text, at, outcome, there, listed(Find(lines, Query{Text: text})))
		}
	}
}

// TestAccuracy looks for every label of some screens, and for similar ones that are not on them.
func TestAccuracy(t *testing.T) {
	needTesseract(t)
	files, _ := filepath.Glob(filepath.Join(*screens, "*.png"))
	if len(files) == 0 {
		t.Fatalf("%s has no screens", *screens)
	}
	tallies := map[string]tally{"english": {}, "chinese": {}}
	began := time.Now()
	for _, file := range files {
		var known truth
		if err := json.Unmarshal(read(t, strings.TrimSuffix(file, "png")+"json"), &known); err != nil {
			t.Fatal(err)
		}
		img, err := picture.Decode(read(t, file))
		if err != nil {
			t.Fatal(err)
		}
		lines, err := Read(t.Context(), img, Options{Languages: LanguagesFor(strings.Join(known.Absent, ""))})
		if err != nil {
			t.Fatal(err)
		}
		name := filepath.Base(file)
		tallies[strings.Split(name, "-")[1]].score(t, name, lines, known)
	}
	t.Logf("%d screens, %v each", len(files), time.Since(began)/time.Duration(len(files)))
	for language, c := range tallies {
		var counts []string
		for _, key := range slices.Sorted(maps.Keys(c)) {
			counts = append(counts, fmt.Sprint(key, " ", c[key]))
		}
		t.Logf("%s: %s", language, strings.Join(counts, ", "))
		if wrong := c["once: WRONG"] + c["twice: WRONG"] + c["absent: WRONG"] + c["twice: ONE OF THEM"]; wrong > 0 || c["once: hit"] < c["once"]*8/10 {
			t.Errorf("%s: %d wrong hits, and %d right ones of %d; want none, and four in five", language, wrong, c["once: hit"], c["once"])
		}
	}
}

// A label that is missed lets its copy elsewhere pass for the only one.
func TestHardLabelsAreAtLeastSuspected(t *testing.T) {
	needTesseract(t)
	for name, text := range map[string]string{"dark": "Print preview", "touching": "立即支付", "striped": "取消订单"} {
		img, err := picture.Decode(read(t, "testdata/hard/"+name+".png"))
		if err != nil {
			t.Fatal(err)
		}
		if lines, err := Read(t.Context(), img, Options{Languages: LanguagesFor(text)}); err != nil || Find(lines, Query{Text: text}) == nil {
			t.Errorf("%s: %q is not in %v: %v", name, text, lines, err)
		}
	}
}

func read(t *testing.T, file string) []byte {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func needTesseract(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs tesseract")
	}
	if err := Check(t.Context(), english, chinese); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}
